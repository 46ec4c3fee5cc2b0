#include <tenon/export.hpp>

#include <fmt/format.h>
#include <llvm/IR/Module.h>

#include <algorithm>

#include <tenon/internal/float_mode.hpp>
#include <tenon/machine/object_code.hpp>

#include "codegen/generate.hpp"
#include "compilation.hpp"
#include "export/driver.hpp"
#include "export/header.hpp"

namespace tenon {
namespace {

void check_identifier(const std::string& name) {
  if (name == "tenon") throw InputError("the C interface has a tenon_run; choose another name");
  constexpr std::string_view allowed =
      "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (!name.empty() && name.find_first_not_of(allowed) == std::string::npos && name[0] > '9')
    return;
  throw InputError(fmt::format(
      "the name {:?} is no C identifier; use letters, digits and '_', and start with a letter",
      name));
}

}  // namespace

ExportedModel export_model(const Graph& graph, const ExportOptions& options) {
  check_identifier(options.name);
  const ShapeBinder sizes =
      bind_sizes(input_declarations(graph), graph.requirements(), options.sizes);
  const jit::Target target = options.cpu.empty() || options.cpu == "native"
                                 ? jit::host_target(options.compile.instruction_set)
                                 : jit::named_target(options.cpu);
  CompileOptions realtime = options.compile;
  realtime.realtime = true;
  // The symbols stay until the end, so that each schedule is the one that a Program has.
  jit::Compilation compilation(jit::Compilation::borrow(graph), realtime, target);
  std::vector<jit::Function> functions;
  runtime::Executable executable;
  const FloatMode mode;
  compilation.with_threads([&] { executable = compilation.assemble(&functions); });
  sizes.check(executable.main.requirements);

  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module(options.name, context);
  for (const auto& [function, name] : std::views::zip(functions, executable.function_names))
    jit::emit_function(function, name, target, module).setLinkage(llvm::Function::InternalLinkage);
  const jit::Driver driver = jit::emit_driver(executable, sizes, options.name + "_run", module);
  return {jit::compile_object(module, target),
          jit::write_header(options.name, target.cpu, executable.main, sizes.values(), driver),
          target.cpu, driver.arena_bytes};
}

}  // namespace tenon
