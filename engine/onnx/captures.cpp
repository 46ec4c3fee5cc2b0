#include "captures.hpp"

#include "containers.hpp"
#include "scope.hpp"

namespace tenon::importer {

Captures::Captures(Call& call) : outer_(call.scope()) {
  for (const std::string& name : captured_names(call.node())) {
    const Value value = outer_.find(name);
    if (Scope::is_portable(value)) continue;
    names_.push_back(name);
    values_.push_back(value);
  }
}

std::vector<Value> Captures::arguments() const {
  return tensors_in(values_);
}

std::vector<Value> Captures::import(const ModelGraph& source, Graph& region,
                                    std::span<const Value> inputs,
                                    std::span<const Value> arguments) const {
  Scope inner(outer_, region);
  const std::vector<Value> received = refilled(values_, region, arguments);
  for (std::size_t k = 0; k < names_.size(); ++k) inner.define(names_[k], received[k]);
  return inner.import(source, inputs);
}

std::vector<Value> import_inline(Call& call, const ModelGraph& source,
                                 std::span<const Value> inputs) {
  return Scope(call.scope(), call.graph()).import(source, inputs);
}

Value stackable(Value item, const Declaration& declared) {
  expect(!container_of(item), "its scan output '{}' must be a tensor", declared.name);
  if (!declared.shape || std::ssize(*declared.shape) != item.rank()) return item;
  Shape shape = item.shape();
  for (int axis = 0; axis < item.rank(); ++axis) {
    const std::optional<Dim>& size = (*declared.shape)[axis];
    if (!shape[axis].is_static() && size && size->is_static()) shape[axis] = *size;
  }
  return assume_shape(item, shape, "a scan output must have its declared shape");
}

}  // namespace tenon::importer
