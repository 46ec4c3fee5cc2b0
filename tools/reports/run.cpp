#include <tenon/tools/run.hpp>

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include <tenon/context.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/npy.hpp>

namespace tenon::tools {
namespace {

void save(std::span<OutputSummary> outputs, const std::filesystem::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) {
    throw InputError(
        fmt::format("the folder '{}' cannot be made: {}", folder.string(), error.message()));
  }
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
  Model model = load_model(options, notes);
  const Tensors inputs = model.inputs.tensors(model.inputs.sizes(options.sizes), options.seed);
  Run run{.engine = options.engine, .load_time = model.load_time};

  std::vector<std::string> names;
  for (const Graph::Output& output : model.graph.outputs()) names.push_back(output.name);

  std::optional<Context> context;
  if (options.engine == Engine::jit) {
    const Stopwatch compiling;
    context.emplace(compile(std::move(model.graph), options.compile));
    run.compile_time = compiling.elapsed();
  }
  const Stopwatch running;
  const Tensors outputs = context ? context->run(inputs) : interpret(model.graph, inputs);
  run.run_time = running.elapsed();

  for (const std::string& name : names) run.outputs.push_back(summarise(name, outputs.at(name)));
  if (folder) save(run.outputs, *folder);
  return run;
}

}  // namespace tenon::tools
