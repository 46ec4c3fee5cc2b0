// Branches and loops. Their bodies are graphs of their own, which the given functions fill in. A
// body cannot use the values around it: pass those as `arguments`, and use the ones handed in.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

using BranchBody =
    std::function<std::vector<Value>(Graph& graph, std::span<const Value> arguments)>;

/// The results of the body that `condition`, a single boolean, chooses at run time. The bodies'
/// results must agree in number, type and rank. Sizes that differ become new symbols.
std::vector<Value> branch(Value condition, const std::vector<Value>& arguments,
                          const BranchBody& if_true, const BranchBody& if_false);

/// What a loop's body is handed.
struct LoopState {
  Graph& graph;
  Value iteration;  ///< An i64 scalar, from 0.
  std::span<const Value> carried;
  std::span<const Value> arguments;
  std::span<const Value> items{};  ///< In `for_each`, this iteration's part of each sequence.
};

/// What a loop's body gives.
struct LoopStep {
  std::vector<Value> carried{};    ///< For the next iteration, in the same types and ranks.
  std::vector<Value> collected{};  ///< To be stacked along a new first axis.
  Value proceed{};                 ///< A single boolean. Left out, it is true.
};

/// If a carried size turns out to change, this is called again, with a new symbol for that size.
using LoopBody = std::function<LoopStep(const LoopState&)>;

/// Runs `body` at most `limit` times, for as long as it says to proceed, and not at all if
/// `condition` is given and false. The results are the last carried values, then the collected.
std::vector<Value> loop(Value limit, const std::vector<Value>& carried,
                        const std::vector<Value>& arguments, const LoopBody& body,
                        Value condition = {});

/// Runs `body` once for each position along the first axis, which the `sequences` share. It cannot
/// stop early. The results are as those of `loop`.
std::vector<Value> for_each(std::vector<Value> sequences, const std::vector<Value>& carried,
                            const std::vector<Value>& arguments, const LoopBody& body);

}  // namespace tenon
