// Operators that take or give indices.
#include "call.hpp"

namespace tenon::importer {
namespace {

Value import_gather(Call& call) {
  const Value x = call.input(0);
  return gather(x, call.input(1), call.axis(0, x.rank()));
}

Value import_gather_elements(Call& call) {
  const Value x = call.input(0);
  return gather_elements(x, call.input(1), call.axis(0, x.rank()));
}

Value import_gather_nd(Call& call) {
  const Value x = call.input(0);
  return gather_nd(x, call.input(1), resolve_axis(call.integer("batch_dims", 0), x.rank()));
}

std::optional<Reduction> scatter_reduction(Call& call) {
  const std::string name = call.choice("reduction", {"none", "add", "mul", "max", "min"});
  if (name == "add") return Reduction::sum;
  if (name == "mul") return Reduction::product;
  if (name == "max") return Reduction::maximum;
  if (name == "min") return Reduction::minimum;
  return std::nullopt;
}

Value import_scatter_elements(Call& call) {
  const Value x = call.input(0);
  return scatter_elements(x, call.input(1), call.input(2), call.axis(0, x.rank()),
                          scatter_reduction(call));
}

Value import_scatter_nd(Call& call) {
  return scatter_nd(call.input(0), call.input(1), call.input(2), scatter_reduction(call));
}

Value import_compress(Call& call) {
  const Value x = call.node().attributes.contains("axis") ? call.input(0) : flatten(call.input(0));
  return gather(x, squeeze(nonzero(call.input(1)), {0}), call.axis(0, x.rank()));
}

Value import_one_hot(Call& call) {
  const Value given = cast(call.input(0), i64);
  const Dim depth = call.sizes(reshape(cast(call.input(1), i64), {}))[0];
  const int axis = call.axis(-1, given.rank() + 1);
  Value indices = unsqueeze(given, {axis});
  if (call.opset() >= 11) {
    indices = where(indices < 0, indices + dimension(call.graph(), depth), indices);
  }
  Shape along(indices.rank() - axis, 1);
  along[0] = depth;
  const std::vector<Value> off_and_on = split(call.input(2), 0, {1, 1});
  return where(equal(indices, reshape(iota(call.graph(), depth), along)), off_and_on[1],
               off_and_on[0]);
}

Results import_top_k(Call& call) {
  call.ignore({"sorted"});  // Any order will do where none is asked for.
  const Value x = call.input(0);
  const int axis = call.axis(-1, x.rank());
  const Dim count = call.sizes(reshape(call.operand("k", 10, 1), {}))[0];
  const Value indices = narrow(argsort(x, axis, call.flag("largest", true)), axis, 0, count);
  return {gather_elements(x, indices, axis), indices};
}

}  // namespace

OperatorTable indexing_operators() {
  return {
      {"Compress", import_compress},
      {"Gather", import_gather},
      {"GatherElements", import_gather_elements},
      {"GatherND", import_gather_nd},
      {"NonZero", unary(nonzero)},
      {"OneHot", import_one_hot},
      {"Scatter", import_scatter_elements},
      {"ScatterElements", import_scatter_elements},
      {"ScatterND", import_scatter_nd},
      {"TopK", import_top_k},
  };
}

}  // namespace tenon::importer
