#include <tenon/operators/custom.hpp>

namespace tenon {

std::vector<Value> call(Graph& graph, const CustomOperator& custom, std::vector<Value> operands) {
  if (!custom.shape_rule) throw GraphError("the operator '" + custom.name + "' has no shape rule");
  primitive::HostCall host{custom.name, std::make_shared<primitive::HostFunction>(custom.compute),
                           custom.shape_rule(operands), custom.has_effects};
  return graph.add(std::move(host), std::move(operands)).values();
}

}  // namespace tenon
