// Names from the model appear only in quotes, with escapes, and in comments that end with the line.
#include "export/header.hpp"

#include <fmt/format.h>

namespace tenon::jit {
namespace {

constexpr std::string_view form =
    R"(// Exported by Tenon for the CPU {cpu}. Link {name}.o, and the C library with -lm.
#ifndef TENON_EXPORTED_{name}_H
#define TENON_EXPORTED_{name}_H

// The working memory of one call. It needs no initialising, and holds nothing between calls.
#define {name}_ARENA_BYTES {arena_bytes}

{inputs}
{outputs}
#ifdef __cplusplus
extern "C" {{
#endif

// Tensors are dense and row-major, in the order above. No output may overlap another, an input or
// the arena, which must be aligned to 64 bytes. Calls with separate arenas may run at the same
// time. A call allocates nothing, takes no lock and makes no system call.
//
// Returns 0 for success, or:
{faults}int {name}_run(const void* const* inputs, void* const* outputs, void* arena);

#ifdef __cplusplus
}}
#endif

#endif
)";

std::string list_tensors(const std::string& prefix, const auto& declarations,
                         const Bindings& sizes) {
  std::string text = fmt::format("#define {}_COUNT {}\n", prefix, declarations.size());
  for (const auto& [number, each] : std::views::enumerate(declarations)) {
    const Extents extents = evaluate(each.type.shape, sizes);
    text += fmt::format("// {:?}: {}", each.name, describe(each.type.element, extents));
    if constexpr (requires { each.default_value; }) {
      if (each.default_value && each.default_value->extents() == extents)
        text += ", or NULL for its default";
    }
    text += fmt::format("\n#define {}_{}_ELEMENTS {}\n", prefix, number, element_count(extents));
  }
  return text;
}

}  // namespace

std::string write_header(const std::string& name, const std::string& cpu,
                         const runtime::Block& main, const Bindings& sizes, const Driver& driver) {
  std::string faults;
  for (const auto& [number, fault] : std::views::enumerate(driver.faults))
    faults += fmt::format("//   {}: {:?}\n", number + 1, fault);
  using fmt::arg;
  return fmt::format(
      form, arg("name", name), arg("cpu", cpu), arg("arena_bytes", driver.arena_bytes),
      arg("inputs", list_tensors(name + "_INPUT", main.inputs, sizes)),
      arg("outputs", list_tensors(name + "_OUTPUT", main.outputs, sizes)), arg("faults", faults));
}

}  // namespace tenon::jit
