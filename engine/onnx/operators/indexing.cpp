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

/// The first input, flattened unless an axis is named.
Value along_axis_or_flat(Call& call) {
  return call.node().attributes.contains("axis") ? call.input(0) : flatten(call.input(0));
}

Value import_compress(Call& call) {
  const Value x = along_axis_or_flat(call);
  return gather(x, squeeze(nonzero(call.input(1)), {0}), call.axis(0, x.rank()));
}

Value import_one_hot(Call& call) {
  const Value given = cast(call.input(0), i64);
  const Dim depth = call.size(cast(call.input(1), i64));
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
  const Dim count = call.size(call.operand("k", 10, 1));
  const Value indices = top_indices(x, count, axis, call.flag("largest", true));
  return {gather_elements(x, indices, axis), indices};
}

Results import_unique(Call& call) {
  const Value x = along_axis_or_flat(call);
  const int axis = call.axis(0, x.rank());
  const auto [first, inverse, counts] = unique(x, axis, call.flag("sorted", true));
  return {gather(x, first, axis), first, inverse, counts};
}

/// `x`, with its axes up to and including `last` joined into one.
Value rows_through(Value x, int last) {
  Shape shape(x.shape().begin() + last, x.shape().end());
  shape[0] = product(std::span(x.shape()).first(last + 1));
  return reshape(x, shape);
}

Value import_reverse_sequence(Call& call) {
  const Value x = call.input(0);
  const std::int64_t time = call.integer("time_axis", 0);
  expect(x.rank() >= 2 && (time == 0 || time == 1) && call.integer("batch_axis", 1) == 1 - time,
         "time and the batch must be the first two axes");
  Graph& graph = call.graph();
  const Dim steps = x.shape()[time];
  const Dim batch = x.shape()[1 - time];
  const Value given = assume_shape(call.input(1), {batch}, "each sequence needs a length");
  // Looking the lengths up checks their range.
  const Value lengths = gather(iota(graph, steps + 1), where(given < 0, past_end, given));
  const Value now = unsqueeze(iota(graph, steps), {1});
  const Value source = where(now < lengths, lengths - 1 - now, now);
  const Value sequence = iota(graph, batch);
  return gather(rows_through(x, 1), time == 0
                                        ? source * dimension(graph, batch) + sequence
                                        : transpose(sequence * dimension(graph, steps) + source));
}

Value import_tensor_scatter(Call& call) {
  const Value cache = call.input(0);
  const Value update = call.input(1);
  const int axis = call.axis(-2, cache.rank());
  expect(axis > 0 && update.rank() == cache.rank(),
         "its axis must follow the batch, and the update must have the cache's rank");
  Graph& graph = call.graph();
  const Dim length = cache.shape()[axis];
  const Shape leading(cache.shape().begin(), cache.shape().begin() + axis);
  Value places = iota(graph, update.shape()[axis]);
  if (const Value starts = call.optional_input(2)) {
    Shape along_batch(axis + 1, 1);
    along_batch[0] = leading[0];
    places = places + reshape(starts, along_batch);
  }
  places = call.choice("mode", {"linear", "circular"}) == "circular"
               ? modulo(places, dimension(graph, length))
               : gather(iota(graph, length), places);
  const Value lines = unsqueeze(reshape(iota(graph, product(leading)), leading), {-1});
  return reshape(
      scatter(rows_through(cache, axis), lines * dimension(graph, length) + places, update),
      cache.shape());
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
      {"ReverseSequence", import_reverse_sequence},
      {"Scatter", import_scatter_elements},
      {"ScatterElements", import_scatter_elements},
      {"ScatterND", import_scatter_nd},
      {"TensorScatter", import_tensor_scatter},
      {"TopK", import_top_k},
      {"Unique", import_unique},
  };
}

}  // namespace tenon::importer
