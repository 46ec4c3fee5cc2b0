#include <tenon/compile.hpp>

#include <tenon/internal/float_mode.hpp>

#include "cache/cache.hpp"
#include "compilation.hpp"

namespace tenon {
namespace {

using jit::Compilation;

Program finish(Compilation& compilation, const jit::SourceInUse* origin, CompileReport* report) {
  const FloatMode mode;
  runtime::Executable executable;
  compilation.with_threads([&] {
    executable = compilation.options().cache_folder.empty()
                     ? compilation.assemble()
                     : assemble_or_fetch(compilation, origin);
  });
  Program program = compilation.link(std::move(executable));
  if (report) *report = std::move(compilation.report());
  return program;
}

Compilation begin(Compilation::Loader load, const CompileOptions& options) {
  return {std::move(load), options, jit::host_target(options.instruction_set)};
}

}  // namespace

Program compile(const Graph& graph, const CompileOptions& options, CompileReport* report) {
  Compilation compilation = begin(Compilation::borrow(graph), options);
  return finish(compilation, nullptr, report);
}

Program compile(Graph&& graph, const CompileOptions& options, CompileReport* report) {
  Compilation compilation =
      begin([&] { return std::make_shared<Graph>(std::exchange(graph, {})); }, options);
  return finish(compilation, nullptr, report);
}

Program compile(const GraphSource& source, const CompileOptions& options, CompileReport* report) {
  jit::SourceInUse origin{&source};
  Compilation compilation = begin(
      [&] {
        GraphSource::Loaded loaded = source.load();
        origin.decides_graph = !loaded.has_other_causes;
        compilation.end_phase("load");
        return std::make_shared<Graph>(std::move(loaded.graph));
      },
      options);
  return finish(compilation, &origin, report);
}

}  // namespace tenon
