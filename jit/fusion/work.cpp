#include "fusion/work.hpp"

#include <algorithm>

namespace tenon::jit {
namespace {

void add_once(std::vector<ArrayId>& arrays, ArrayId array) {
  if (!std::ranges::contains(arrays, array)) arrays.push_back(array);
}

}  // namespace

std::vector<ArrayId> arrays_read(const Kernel& kernel) {
  std::vector<ArrayId> arrays;
  for (const Stage& stage : kernel.stages) {
    for (const Expression& expression : stage.expressions) {
      if (expression.kind == Expression::Kind::load) add_once(arrays, expression.array);
    }
  }
  return arrays;
}

std::vector<ArrayId> arrays_written(const Kernel& kernel) {
  std::vector<ArrayId> arrays;
  for (const Stage& stage : kernel.stages) {
    for (const Store& store : stage.stores) add_once(arrays, store.array);
  }
  return arrays;
}

std::vector<ArrayId> arrays_read(const Work& work) {
  const auto* call = std::get_if<Call>(&work);
  return call ? call->step.reads : arrays_read(std::get<Kernel>(work));
}

std::vector<ArrayId> arrays_written(const Work& work) {
  const auto* call = std::get_if<Call>(&work);
  return call ? call->step.writes : arrays_written(std::get<Kernel>(work));
}

Dim cycles(const Kernel& kernel) {
  Dim total;
  for (const Stage& stage : kernel.stages) total = total + cycles(stage);
  return total;
}

}  // namespace tenon::jit
