#include "gradient/rules.hpp"

namespace tenon::derivative {
namespace {

/// A longer window is scattered, since a term for each of its places would bloat the graph.
constexpr std::int64_t longest_unrolled_window = 8;

/// 0, `step`, 2 * `step` and so on.
Value multiples(Graph& graph, const Dim& step, const Dim& count) {
  const Value positions = iota(graph, count);
  return positions * dimension(graph, step);
}

/// The reverse of `narrow`: an axis of `extent` zeros, but for `x` at `start`, `step` apart.
Value widen(Value x, int axis, Dim start, const Dim& step, const Dim& extent) {
  const Dim size = x.shape()[axis];
  if (start == 0 && step == 1 && size == extent) return x;
  if (!step.is_static() || step == 0) {
    Shape shape = x.shape();
    shape[axis] = extent;
    const Value offsets = multiples(x.graph(), step, size);
    const Value positions = offsets + dimension(x.graph(), start);
    return scatter(zeros(x, shape), positions, x, axis, Reduction::sum);
  }
  if (step.value() < 0) {
    x = flip(x, axis);
    start = start + (size - 1) * step;
  }
  start = clamp(start, 0, extent);  // An empty slice may start anywhere.
  const Value spaced = space_out(x, axis, max(step, -step));
  const Dim after = max(extent - start - spaced.shape()[axis], 0);
  return narrow(pad_along(spaced, axis, start, after), axis, 0, extent);
}

}  // namespace

Value space_out(Value x, int axis, const Dim& step) {
  if (step == 1) return x;
  Shape shape = x.shape();
  shape[axis] = shape[axis] * step;
  return reshape(pad_along(unsqueeze(x, {axis + 1}), axis + 1, 0, step - 1), shape);
}

Value rule(const primitive::Reshape&, const Question& question) {
  return reshape(question.seed, question[0].shape());
}

Value rule(const primitive::Transpose& transposition, const Question& question) {
  Axes inverse(transposition.permutation.size());
  for (const int axis : axes_from(question.seed)) inverse[transposition.permutation[axis]] = axis;
  return transpose(question.seed, inverse);
}

Value rule(const primitive::Broadcast&, const Question& question) {
  return question.seed;
}

Value rule(const primitive::Slice& part, const Question& question) {
  Value whole = question.seed;
  for (const int axis : axes_from(whole)) {
    whole = widen(whole, axis, part.starts[axis], part.steps[axis], question[0].shape()[axis]);
  }
  return whole;
}

Value rule(const primitive::Pad& padding, const Question& question) {
  const Value seed = question.seed;
  Graph& graph = seed.graph();
  const Shape& inner = question[0].shape();
  if (question.operand == 0) {
    return graph.add(primitive::Slice{padding.before, Shape(inner.size(), 1), inner}, {seed})
        .result();
  }
  const Value nowhere = broadcast(graph.scalar(boolean, 0), inner);
  return where(graph.add(padding, {nowhere, graph.scalar(boolean, 1)}).result(), seed, 0);
}

Value rule(const primitive::Concat& joined, const Question& question) {
  Dim start = 0;
  for (int part = 0; part < question.operand; ++part) {
    start = start + question[part].shape()[joined.axis];
  }
  return narrow(question.seed, joined.axis, start, question.subject().shape()[joined.axis]);
}

Value rule(const primitive::Window& window, const Question& question) {
  const Value seed = question.seed;
  const Value x = question[0];
  if (window.size.is_static() && window.size.value() <= longest_unrolled_window) {
    Value total;
    for (std::int64_t place = 0; place < window.size.value(); ++place) {
      const Value term = widen(squeeze(narrow(seed, -1, place, 1), {-1}), window.axis,
                               place * window.dilation, window.stride, x.shape()[window.axis]);
      total = total ? total + term : term;
    }
    return total;
  }
  const Value starts = multiples(x.graph(), window.stride, seed.shape()[window.axis]);
  const Value places = multiples(x.graph(), window.dilation, window.size);
  const Value positions = unsqueeze(starts, {1}) + places;
  Axes places_after_starts = axes_from(x);
  places_after_starts.insert(places_after_starts.begin() + window.axis + 1, x.rank());
  const Value updates = transpose(seed, places_after_starts);
  return scatter(zeros(x, x.shape()), positions, updates, window.axis, Reduction::sum);
}

Value rule(const primitive::Gather& lookup, const Question& question) {
  const Value x = question[0];
  return scatter(zeros(x, x.shape()), question[1], question.seed, lookup.axis, Reduction::sum);
}

}  // namespace tenon::derivative
