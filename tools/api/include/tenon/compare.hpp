// Holding compiled code against the interpreter, and finding the cause where they differ.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tenon/compile.hpp>
#include <tenon/difference.hpp>

namespace tenon {

struct CompareOptions {
  CompileOptions compile{};
  Tolerance tolerance{};
  /// Outputs that were recorded elsewhere, by name. Compiled code must agree with these too.
  Tensors recorded{};
  /// For testing the comparison itself: alters each program before it runs.
  std::function<Program(const Program&)> tamper{};
};

struct OutputComparison : Difference {
  std::string name;
  TensorType type;
  /// Compiled code against the recorded tensor, if there is one.
  std::optional<Difference> recorded{};
};

/// One step of the program. Each Difference is that of the worst tensor that it leaves in memory.
struct StepComparison {
  StepDescription step;
  /// Against the interpreter on the very inputs that the step got: the error that it makes. It is
  /// empty for a step that leaves only a working copy, which is then checked with its reader.
  std::optional<Difference> own{};
  /// Against the interpreter on the graph's inputs: that error, and all that it inherits.
  std::optional<Difference> total{};
  /// An earlier step whose result this one has changed while it was still needed.
  std::optional<int> overwritten_step{};
};

struct Fault {
  enum class Kind : std::uint8_t {
    rewrite,   ///< After `pass`, the interpreter itself gives other outputs.
    kernel,    ///< `step` is wrong on its own inputs.
    overlap,   ///< `step` overwrites a tensor that is still needed.
    rounding,  ///< No step is wrong, but the graph has magnified their rounding by `step`.
  };

  Kind kind;
  std::string pass{};
  std::string rule{};  ///< Empty if the pass is at fault without any rule.
  std::optional<int> step{};
  /// The user's nodes that the step, or the rule's match, stands for.
  std::vector<std::string> nodes{};
};

/// Where the NaN in an output comes from.
struct NanSource {
  std::string place;              ///< As in "node 'Div_3' (divide)" or "input 'x'".
  bool is_in_interpreter = true;  ///< If not, only compiled code has it.
};

/// Compiled code, held against the interpreter.
struct Comparison {
  std::vector<OutputComparison> outputs;  ///< In the graph's order.
  std::vector<StepComparison> steps;      ///< In the program's order.
  /// The first thing wrong. A wrong step is reported even if the outputs happen to hide it.
  std::optional<Fault> fault;
  std::optional<NanSource> nan_source;

  std::chrono::duration<double> compile_time{};
  /// Each is the fastest of a few calls that allocate their outputs.
  std::chrono::duration<double> jit_time{};
  std::chrono::duration<double> interpreter_time{};

  /// Whether each output is the interpreter's, and the recorded one.
  bool agrees() const;
};

/// Compiles the graph as `compile` would, and runs both the program and the interpreter on
/// `inputs`. Both run several times, and so do any effects. Throws InputError for a recorded tensor
/// that is no output's.
Comparison compare(const Graph& graph, const Tensors& inputs, const CompareOptions& options = {});

/// The same with one compilation for any number of inputs. `next` gives them, and then nothing.
std::vector<Comparison> compare_each(const Graph& graph,
                                     const std::function<std::optional<Tensors>()>& next,
                                     const CompareOptions& options = {});

/// A graph, and inputs on which to run it.
struct TestCase {
  Graph graph;
  Tensors inputs;
};

/// A part of the graph on which the two engines still differ, and no longer do if any one more
/// primitive is taken out. What it read from the rest has become its inputs. Gives nothing if they
/// agree on the whole.
std::optional<TestCase> reduce(const Graph& graph, const Tensors& inputs,
                               const CompareOptions& options = {});

/// Writes model.onnx and test_data_set_0, with the interpreter's outputs, as ONNX's tests have
/// them.
void save_test_case(const std::filesystem::path& folder, const TestCase& test_case);

}  // namespace tenon
