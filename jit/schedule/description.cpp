#include "schedule/description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "schedule/intern.hpp"

namespace tenon::jit {
namespace {

using Kind = Expression::Kind;

/// The bytes that a kernel reads and writes, outside its own scratch space.
Dim bytes_touched(const Kernel& kernel, const Arrays& arrays,
                  const std::function<bool(ArrayId)>& is_private) {
  std::map<ArrayId, Dim> touched;
  for (const Stage& stage : kernel.stages) {
    const Dependence dependence(stage);
    const auto add = [&](ArrayId array, const Dim& offset) {
      if (stage.needs_alarm ||
          (arrays[arrays.root(array)].home == Home::arena && is_private(arrays.root(array))))
        return;
      Dim bytes = size_of(arrays[array].type.element);
      for (int number = 0; number < stage.axis_count(); ++number) {
        if (has(dependence.axes(offset), number)) bytes = bytes * stage.axis(number).extent;
      }
      touched[array] = touched[array] + bytes;
    };
    for (const Expression& load : stage.expressions) {
      if (load.kind == Kind::load) add(load.array, load.dim);
    }
    for (const Store& store : stage.stores) add(store.array, store.offset);
  }
  Dim total;
  for (const auto& [array, bytes] : touched) total = total + min(bytes, arrays[array].bytes());
  return total;
}

}  // namespace

StepDescription describe(const Kernel& kernel, const Arrays& arrays,
                         const std::function<bool(ArrayId)>& is_private) {
  StepDescription description{.backend = "llvm",
                              .bytes = bytes_touched(kernel, arrays, is_private)};
  std::vector<std::string_view> words;
  std::set<std::string_view> seen;
  for (const Stage& stage : kernel.stages) {
    if (stage.needs_alarm) {
      words.insert(words.begin(), "winograd");
      continue;
    }
    for (const Expression& e : stage.expressions) {
      if (e.kind == Kind::apply) intern(words, format_as(e.operation));
      if (e.kind == Kind::multiply_add) intern<std::string_view>(words, "multiply_add");
      if (e.kind == Kind::check)
        intern<std::string_view>(words, stage.ordered ? "scatter" : "gather");
      if (e.kind != Kind::reduce) continue;
      intern<std::string_view>(words, stage.contracts ? "contract"
                                      : stage.ordered ? "scan"
                                                      : "reduce");
    }
    for (const std::string& origin : stage.origins) {
      if (seen.insert(origin).second) description.origins.push_back(origin);
    }
    description.operations = description.operations + operations(stage);
  }
  description.summary = words.empty() ? "copy" : fmt::format("{}", fmt::join(words, " "));
  description.result = arrays[kernel.stages.back().stores.back().array].type;
  return description;
}

}  // namespace tenon::jit
