// `tenon inspect`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tenon/dead_constants.hpp>
#include <tenon/tools/model.hpp>

namespace tenon::tools {

/// Which long listings to include.
struct InspectOptions {
  bool each_pass = false;  ///< The graph as loaded, and after each pass.
  bool graph = false;      ///< The graph after the last pass.
  bool loops = false;      ///< Each step's loops.
  bool graphviz = false;   ///< The graph after the last pass, for Graphviz.
  std::vector<int> ir{};   ///< The LLVM IR of these steps.
  std::vector<int> assembly{};
};

struct Listing {
  std::string title;
  std::string text;
};

struct Inspection {
  std::vector<primitive::Input> inputs;
  std::vector<OutputDeclaration> outputs;
  /// What the symbols are taken to be, for the memory plan and the counts of tasks.
  Bindings sizes;
  int threads = 0;

  Seconds load_time{};
  CompileReport compilation;
  std::vector<DeadConstant> dead_constants;  ///< Those of the model as loaded.
  std::vector<StepDescription> steps;

  MemoryDescription memory;
  /// What the graph as loaded computes between its inputs and outputs, with the same omissions as
  /// `memory`.
  std::int64_t intermediate_bytes = 0;
  std::int64_t constant_bytes = 0;

  std::vector<Listing> listings;
  std::string graphviz;  ///< Empty unless it was wanted.
};

/// Compiles the model, and runs nothing.
Inspection inspect_model(const ModelOptions& options, const InspectOptions& wanted, Notes& notes);

}  // namespace tenon::tools
