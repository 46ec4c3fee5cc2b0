#include <tenon/tools/model.hpp>

#include <tenon/compile_onnx.hpp>
#include <tenon/interface.hpp>
#include <tenon/onnx.hpp>
#include <tenon/shape_binder.hpp>

#include "input_files.hpp"

namespace tenon::tools {
namespace {

CompiledModel compile_file(const ModelOptions& options, Notes& notes, CompileReport& report) {
  const InputFiles files(options);
  const Stopwatch starting;
  const Program program = compile_onnx(options.path, options.compile, files.examples(), &report);
  const Seconds total = starting.elapsed();
  const auto load = std::ranges::find(report.phases, "load", &CompileReport::Phase::name);
  const Seconds load_time = load == report.phases.end() ? Seconds() : load->time;
  return {program, Inputs(program, files.tensors_for(program.inputs(), notes), notes), load_time,
          total - load_time, report.cache};
}

CompiledModel compile_graph(const ModelOptions& options, Notes& notes, CompileReport& report) {
  Model model = load_model(options, notes);
  const Stopwatch compiling;
  const Program program = compile(std::move(model.graph), options.compile, &report);
  return {program, std::move(model.inputs), model.load_time, compiling.elapsed(), report.cache};
}

}  // namespace

std::string_view format_as(Engine engine) {
  return engine == Engine::jit ? "jit" : "interpreter";
}

std::string_view name_of(CacheOutcome outcome) {
  return std::array{"unused", "hit", "stored", "not stored"}.at(std::to_underlying(outcome));
}

Model load_model(const ModelOptions& options, Notes& notes) {
  const InputFiles files(options);
  const Stopwatch loading;
  Graph graph = load_onnx(options.path, files.examples());
  const Seconds load_time = loading.elapsed();

  Tensors given = files.tensors_for(input_declarations(graph), notes);
  if (!options.only.empty()) graph = with_outputs(graph, options.only);
  for (const std::string& name : options.kept) graph.keep(name);
  if (options.keep_all) keep_all(graph);
  for (const std::string& name : options.frozen) {
    const auto file = given.extract(name);
    graph = freeze(graph, name, file ? std::optional(file.mapped()) : std::nullopt);
  }
  Inputs inputs(graph, std::move(given), notes);
  return {std::move(graph), std::move(inputs), load_time};
}

CompiledModel compile_model(const ModelOptions& options, Notes& notes) {
  const bool is_edited =
      options.keep_all || !options.kept.empty() || !options.only.empty() || !options.frozen.empty();
  // Loading first reports a wrong input before the wait for the compiler.
  const auto way = is_edited || options.compile.cache_folder.empty() ? compile_graph : compile_file;
  CompileReport report;
  CompiledModel model = way(options, notes, report);
  if (report.cache == CacheOutcome::not_stored)
    notes.add("the program was not cached: " + report.cache_complaint);
  return model;
}

}  // namespace tenon::tools
