#include <tenon/tools/run.hpp>

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include <tenon/context.hpp>
#include <tenon/internal/files.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/npy.hpp>

namespace tenon::tools {
namespace {

void save(std::span<OutputSummary> outputs, const std::filesystem::path& folder) {
  make_folder(folder);
  for (const auto& [number, output] : std::views::enumerate(outputs)) {
    output.file = folder / fmt::format("output_{}.npy", number);
    save_npy(output.file, output.tensor);
  }
}

}  // namespace

OutputSummary summarise(std::string name, const Tensor& tensor) {
  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  OutputSummary summary{std::move(name), tensor, none, none};
  long double sum = 0;
  dispatch(tensor.type(), [&]<class T>(T) {
    for (const double element : tensor.elements<T>()) {
      summary.nan_count += std::isnan(element);
      summary.infinity_count += std::isinf(element);
      if (!std::isfinite(element)) continue;
      summary.minimum = std::fmin(summary.minimum, element);
      summary.maximum = std::fmax(summary.maximum, element);
      sum += element;
    }
  });
  const std::int64_t finite_count = tensor.size() - summary.nan_count - summary.infinity_count;
  summary.mean = finite_count > 0 ? static_cast<double>(sum / finite_count) : none;
  return summary;
}

Run run_model(const ModelOptions& options, const std::optional<std::filesystem::path>& folder,
              Notes& notes) {
  Run run{.engine = options.engine};
  const auto run_once = [&](const Inputs& inputs, const auto& declared, const auto& call) {
    const Tensors tensors = inputs.tensors(inputs.sizes(options.sizes), options.seed);
    const Stopwatch running;
    const Tensors outputs = call(tensors);
    run.run_time = running.elapsed();
    for (const auto& output : declared)
      run.outputs.push_back(summarise(output.name, outputs.at(output.name)));
  };
  if (options.engine == Engine::jit) {
    const CompiledModel model = compile_model(options, notes);
    run.load_time = model.load_time;
    run.compile_time = model.compile_time;
    run.cache = model.cache;
    run_once(model.inputs, model.program.outputs(),
             [&](const Tensors& inputs) { return Context(model.program).run(inputs); });
  } else {
    const Model model = load_model(options, notes);
    run.load_time = model.load_time;
    run_once(model.inputs, model.graph.outputs(),
             [&](const Tensors& inputs) { return interpret(model.graph, inputs); });
  }
  if (folder) save(run.outputs, *folder);
  return run;
}

}  // namespace tenon::tools
