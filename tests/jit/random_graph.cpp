#include "random_graph.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include <support/random.hpp>
#include <tenon/operators.hpp>
#include <tenon/passes.hpp>

namespace tenon::test {
namespace {

/// Up to here, f32 holds every whole number, so sums are exact in any order.
constexpr double exact_limit = 1 << 23;

constexpr int largest_input = 3;

/// A value, with a bound on the size of its finite floats.
struct Item {
  Value value;
  double bound = largest_input;
};

class Generator {
 public:
  Generator(std::uint64_t seed, bool is_portable)
      : random_(seed),
        is_portable_(is_portable),
        most_elements_(random_.chance(0.1) ? 600'000 : 40'000),
        is_symbolic_(random_.chance(0.4)),
        has_specials_(!is_portable && random_.chance(0.3)) {
    const std::array types{f32, f32, f32, f32, f32, f64, i32, i64, u8, i8, i16, u16, u32, u64};
    type_ = random_.pick(std::span(types).first(is_portable ? 8 : types.size()));
    for (Bindings& sizes : sizes_) {
      for (const char* symbol : {"m", "n"}) sizes[symbol] = size();
    }
  }

  RandomCase generate() && {
    // Inputs with sizes such as `m + 1` need others to bind the symbols.
    if (is_symbolic_) graph_.input("sizes", type_, {"m", "n", 0});
    items_.push_back(input(shape(static_cast<int>(random_.integer(1, 4)))));
    const std::array moves{&Generator::unary,      &Generator::unary,      &Generator::binary,
                           &Generator::binary,     &Generator::binary,     &Generator::inexact,
                           &Generator::convert,    &Generator::reshaped,   &Generator::permute,
                           &Generator::sliced,     &Generator::padded,     &Generator::joined,
                           &Generator::gathered,   &Generator::scattered,  &Generator::reduced,
                           &Generator::reduced,    &Generator::centred,    &Generator::scanned,
                           &Generator::multiplied, &Generator::multiplied, &Generator::convolved,
                           &Generator::windowed,   &Generator::stretched,  &Generator::controlled,
                           &Generator::masked,     &Generator::quantised,  &Generator::selected,
                           &Generator::sorted,     &Generator::iterated,   &Generator::filtered};
    bool has_oversized = false;
    for (std::int64_t count = random_.integer(1, 14); count > 0; --count) {
      const Item operand = random_.chance(0.7) ? items_.back() : random_.pick(items_);
      const Item result = (this->*random_.pick(moves))(operand);
      if (!result.value) continue;
      if (!fits(result.value.shape())) {
        has_oversized = true;
      } else if (result.bound <= exact_limit || may_wrap()) {
        items_.push_back(tamed(result));
      }
    }
    graph_.output("last", items_.back().value);
    for (std::int64_t extra = random_.integer(0, 2); extra > 0; --extra) {
      graph_.output("extra" + std::to_string(extra), random_.pick(items_).value);
    }
    std::vector<Tensors> inputs;
    for (const Bindings& sizes : sizes_) {
      Tensors& tensors = inputs.emplace_back();
      for (const Value value : graph_.inputs()) {
        tensors[value.node().as<primitive::Input>()->name] = data(evaluate(value.shape(), sizes));
      }
    }
    // The interpreter would run even what is dead.
    return {has_oversized ? remove_dead_nodes(graph_) : std::move(graph_), std::move(inputs)};
  }

 private:
  bool may_wrap() const { return !is_float(type_) && !is_portable_; }

  std::int64_t size() {
    const std::array common{1, 1, 2, 3, 3, 4, 5, 6, 7, 8, 12, 15, 16, 17, 24, 33};
    const std::array large{48, 64, 65, 100, 130, 257};
    const std::array long_axes{1024, 5003, 30'000, 70'001};
    if (most_elements_ > 100'000 && random_.chance(0.2)) return random_.pick(long_axes);
    return !is_portable_ && random_.chance(0.03) ? 0
           : random_.chance(0.2)                 ? random_.pick(large)
                                                 : random_.pick(common);
  }

  std::int64_t largest(const Dim& dim) const {
    return std::max(dim.evaluate(sizes_[0]), dim.evaluate(sizes_[1]));
  }
  std::int64_t smallest(const Dim& dim) const {
    return std::min(dim.evaluate(sizes_[0]), dim.evaluate(sizes_[1]));
  }

  bool fits(const Shape& dims) const {
    double count = 1;
    for (const Dim& dim : dims)
      count *= static_cast<double>(std::max<std::int64_t>(largest(dim), 1));
    return count <= static_cast<double>(most_elements_);
  }

  Shape shape(int rank) {
    Shape result;
    do {
      result.clear();
      for (int axis = 0; axis < rank; ++axis) {
        const bool symbolic = is_symbolic_ && random_.chance(0.4);
        result.push_back(symbolic ? Dim(random_.chance(0.5) ? "m" : "n") : Dim(size()));
      }
    } while (!fits(result));
    return result;
  }

  Tensor data(const Extents& extents) {
    if (!is_float(type_) && has_specials_) return random_.awkward_tensor(type_, extents);
    Tensor tensor = random_.integers(
        type_, extents, is_unsigned_integer(type_) ? 0 : -largest_input, largest_input);
    if (!has_specials_ || tensor.size() == 0) return tensor;
    dispatch(type_, [&]<class T>(T) {
      constexpr std::array specials{NAN, INFINITY, -INFINITY};
      tensor.elements<T>()[random_.integer(0, tensor.size() - 1)] =
          static_cast<T>(random_.pick(specials));
    });
    return tensor;
  }

  /// A new input or constant, or nothing if it would be too large.
  Item input(const Shape& dims) {
    if (!fits(dims)) return {};
    if (is_static(dims) && !items_.empty() && random_.chance(0.5))
      return {graph_.constant(data(evaluate(dims)))};
    return {graph_.input("x" + std::to_string(graph_.inputs().size()), type_, dims)};
  }

  Item tamed(const Item& item) {
    constexpr double comfortable = 200;
    if (may_wrap() || item.bound <= comfortable) return item;
    return {random_.chance(0.5) ? clip(item.value, -9, 9) : remainder(item.value, 7), 9};
  }

  int any_axis(Value x) { return static_cast<int>(random_.integer(0, x.rank() - 1)); }

  Axes some_axes(Value x) {
    Axes axes;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (random_.chance(0.45)) axes.push_back(axis);
    }
    return axes.empty() && x.rank() > 0 ? Axes{x.rank() - 1} : axes;
  }

  /// Something that broadcasts against `x`: an earlier value if one fits, or else a new one.
  Item partner(Value x) {
    const Item earlier = random_.pick(items_);
    const auto stretches = [](const Dim& own, const Dim& other) {
      return own == 1 || own == other;
    };
    const Shape& dims = earlier.value.shape();
    if (dims.size() <= x.shape().size() &&
        std::equal(dims.rbegin(), dims.rend(), x.shape().rbegin(), stretches)) {
      return earlier;
    }
    Shape fresh(x.shape().begin() + random_.integer(0, x.rank()) / 2, x.shape().end());
    for (Dim& dim : fresh) dim = random_.chance(0.25) ? 1 : dim;
    const Item made = input(fresh);
    return made.value ? made : Item{graph_.scalar(type_, 2)};
  }

  Item unary(const Item& x) {
    switch (random_.integer(0, 6)) {
      case 0: return {-x.value, x.bound};
      case 1: return {abs(x.value), x.bound};
      case 2: return {relu(x.value), x.bound};
      case 3: return {x.value * 2 + 1, 2 * x.bound + 1};
      case 4:
        return {is_float(type_) ? ceil(x.value / 4) + round(x.value / 2) : shift_left(x.value, 1),
                2 * x.bound};
      case 5: {
        const primitive::Elementwise power{ScalarOperation::power};
        if (is_float(type_))
          return {
              round(graph_.add(power, {clip(x.value, -3, 3), graph_.scalar(type_, 3)}).result()),
              27};
        return {graph_.add(power, {x.value, x.value & 3}).result(), std::pow(x.bound, 3)};
      }
      default: return {is_float(type_) ? floor(x.value / 4) : shift_right(~x.value, 1), x.bound};
    }
  }

  Item binary(const Item& x) {
    const Item y = partner(x.value);
    const double either = std::max(x.bound, y.bound);
    // The sign of a zero is free, so a float's divisor has none.
    const auto divisor = [&] {
      return is_portable_ ? abs(y.value) + 1 : is_float(type_) ? abs(y.value) : y.value;
    };
    switch (random_.integer(0, 7)) {
      case 0: return {x.value + y.value, x.bound + y.bound};
      case 1: return {y.value - x.value, x.bound + y.bound};
      case 2: return {x.value * y.value, x.bound * y.bound};
      case 3: return {x.value - x.value * y.value, x.bound * (y.bound + 1)};
      case 4: return {maximum(x.value, y.value), either};
      case 5: return {where((x.value < y.value) | equal(y.value, 1), x.value, y.value), either};
      case 6: return {remainder(x.value, divisor()), either};
      default: return {is_float(type_) ? floor(x.value / divisor()) : x.value / divisor(), x.bound};
    }
  }

  Item inexact(const Item& x) {
    if (!is_float(type_)) {
      const Item y = partner(x.value);
      return {random_.chance(0.5) ? x.value ^ y.value : x.value | y.value, 2 * (x.bound + y.bound)};
    }
    const Value small = clip(x.value, is_portable_ ? 1 : -3, 3);
    const std::array<Value (*)(Value), 11> functions{exp, expm1, tanh,  erf,  sigmoid, sin,
                                                     cos, log,   log1p, sqrt, gelu};
    return {floor(random_.pick(functions)(small) * 7 + 0.3), 150};
  }

  Item convert(const Item& x) {
    const std::array types{boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64};
    const Value bounded = !is_float(type_) ? minimum(x.value & 63, 50)
                          : is_portable_   ? clip(x.value, 0, 50)
                                           : x.value;
    const Value converted = cast(cast(bounded, random_.pick(types)), type_);
    return {is_float(type_) ? clip(converted, -100, 100) : converted, 100};
  }

  Item reshaped(const Item& x) {
    Shape dims;
    for (const Dim& dim : x.value.shape()) {
      const std::int64_t factor = random_.integer(2, 4);
      if (!dims.empty() && random_.chance(0.4)) {
        dims.back() = dims.back() * dim;
      } else {
        dims.push_back(dim);
      }
      if (dims.size() < 5 && dims.back() % factor == 0 && random_.chance(0.6)) {
        dims.back() = dims.back() / factor;
        dims.insert(dims.end() - random_.integer(0, 1), factor);
      }
    }
    if (dims.size() < 5 && random_.chance(0.2)) dims.insert(dims.begin(), 1);
    if (random_.chance(0.15)) std::ranges::reverse(dims);
    return {reshape(x.value, dims), x.bound};
  }

  Item permute(const Item& x) {
    Axes order = axes_from(x.value);
    for (int& axis : order) std::swap(axis, order[any_axis(x.value)]);
    return {transpose(x.value, order), x.bound};
  }

  Item sliced(const Item& x) {
    if (x.value.rank() == 0) return {};
    const std::array steps{1, 1, 1, 2, 3, 7, -1, -2};
    const int step = random_.pick(steps);
    const Dim first = random_.integer(0, 2);
    const Dim last = random_.chance(0.5) ? past_end : -random_.integer(1, 2);
    const int axis = any_axis(x.value);
    return {step > 0 ? slice(x.value, axis, first, last, step)
                     : slice(x.value, axis, last, before_start, step),
            x.bound};
  }

  Item padded(const Item& x) {
    std::array<Shape, 2> amounts;
    for (Shape& side : amounts) {
      for (int axis = 0; axis < x.value.rank(); ++axis)
        side.emplace_back(random_.integer(0, 5) / 3 * random_.integer(1, 3));
    }
    return {pad(x.value, amounts[0], amounts[1], random_.integer(0, 2)), std::max(x.bound, 2.0)};
  }

  Item joined(const Item& x) {
    if (x.value.rank() == 0) return {};
    const int axis = any_axis(x.value);
    std::vector<Value> parts{x.value};
    double bound = x.bound;
    for (std::int64_t count = random_.integer(1, 4); count > 0; --count) {
      Shape dims = x.value.shape();
      dims[axis] = size();
      const Item part = random_.chance(0.5) ? unary(x) : random_.chance(0.2) ? x : input(dims);
      if (!part.value) continue;
      parts.insert(parts.begin() + random_.integer(0, 1), part.value);
      bound = std::max(bound, part.bound);
    }
    return {concat(parts, axis), bound};
  }

  /// A scalar that only the run can tell.
  static Value count_of(Value x) { return sum(cast(x > 0, i64), axes_from(x)); }

  /// Indices from minus the axis's size up to its size, computed or constant.
  Value indices(Value x, int axis) {
    const Extents extents =
        random_.chance(0.5) ? Extents{size()} : Extents{2, random_.integer(1, 9)};
    Value raw = graph_.constant(random_.integers(i64, extents, -99, 99));
    if (random_.chance(0.3)) raw = iota(graph_, shape(1)[0]) * 2 / random_.integer(1, 5);
    if (random_.chance(0.3)) raw = raw + count_of(x);
    return cast(remainder(raw, dimension(graph_, x.shape()[axis])),
                random_.chance(0.5) ? i32 : i64);
  }

  Item gathered(const Item& x) {
    if (x.value.rank() == 0 || x.value.rank() > 4) return {};
    const int axis = any_axis(x.value);
    if (smallest(x.value.shape()[axis]) == 0) return {};
    return {gather(x.value, indices(x.value, axis), axis), x.bound};
  }

  Item scattered(const Item& x) {
    if (x.value.rank() == 0 || x.value.rank() > 4) return {};
    const int axis = any_axis(x.value);
    if (smallest(x.value.shape()[axis]) == 0) return {};
    const Value where = indices(x.value, axis);
    const Item updates = input(gather(x.value, where, axis).shape());
    if (!updates.value) return {};
    const std::array<std::optional<Reduction>, 5> modes{
        std::nullopt, Reduction::sum, Reduction::minimum,
        may_wrap() ? Reduction::product : Reduction::sum, Reduction::maximum};
    return {scatter(x.value, where, updates.value, axis, random_.pick(modes)),
            x.bound + updates.bound * static_cast<double>(largest(product(where.shape())))};
  }

  double sum_bound(const Item& x) const {
    return x.bound * static_cast<double>(largest(product(x.value.shape())) + 1);
  }

  Reduction any_reduction() {
    const std::array kinds{Reduction::sum, Reduction::sum, Reduction::maximum, Reduction::minimum,
                           may_wrap() ? Reduction::product : Reduction::sum};
    return random_.pick(kinds);
  }

  Item reduced(const Item& x) {
    return {reduce(x.value, any_reduction(), some_axes(x.value), random_.chance(0.5)),
            sum_bound(x)};
  }

  /// The shape of softmax and the norms: reductions that feed more work on the same rows.
  Item centred(const Item& x) {
    const Axes axes = some_axes(x.value);
    const Value shifted = remainder(x.value - max(x.value, axes, true), 5);
    const Item squares{shifted * shifted, 25};
    return {shifted + sum(squares.value, axes, true) - min(x.value, axes, true),
            sum_bound(squares) + 2 * x.bound};
  }

  Item scanned(const Item& x) {
    if (x.value.rank() == 0) return {};
    return {scan(x.value, any_reduction(), any_axis(x.value)), sum_bound(x)};
  }

  Item multiplied(const Item& x) {
    if (x.value.rank() == 0) return {};
    const bool on_left = x.value.rank() == 1 || random_.chance(0.7);
    const Dim depth = size_along(x.value, on_left ? -1 : -2);
    const bool batched = x.value.rank() > 2 && random_.chance(0.5);
    Shape dims = batched ? Shape(x.value.shape().begin(), x.value.shape().end() - 2) : Shape();
    dims.append_range(std::array{depth, shape(1)[0]});
    const bool transposed = random_.chance(0.3);
    if (on_left == transposed) std::swap(dims[dims.size() - 2], dims.back());
    Item other = input(dims);
    if (!other.value) return {};
    if (transposed) other.value = swap_axes(other.value, -1, -2);
    return {on_left ? matmul(x.value, other.value) : matmul(other.value, x.value),
            x.bound * other.bound * static_cast<double>(largest(depth) + 1)};
  }

  Item convolved(const Item& x) {
    if (x.value.rank() < 3 || !x.value.shape()[1].is_static() || x.value.shape()[1] == 0) return {};
    const std::int64_t channels = x.value.shape()[1].value();
    ConvOptions options{
        .groups = random_.chance(0.5) ? 1 : std::gcd(channels, random_.chance(0.5) ? channels : 6)};
    const std::array features{1, 1, 2, 8, 17, 32};
    Shape dims{options.groups * random_.pick(features), channels / options.groups};
    for (int axis = 2; axis < x.value.rank(); ++axis) {
      dims.emplace_back(random_.integer(1, 3));
      options.strides.push_back(random_.integer(2, 4) / 2);
      options.dilations.push_back(random_.integer(2, 4) / 2);
      const std::int64_t span = (dims.back().value() - 1) * options.dilations.back() + 1;
      options.pads_before.emplace_back(random_.integer(0, 1));
      options.pads_after.emplace_back(
          std::max(random_.integer(0, 1), span - smallest(x.value.shape()[axis])));
    }
    const Item weights = input(dims);
    if (!weights.value) return {};
    return convolution(x, weights, options);
  }

  /// Winograd's form is not exact, but on small numbers it is near enough to round.
  static Item convolution(Item x, const Item& weights, const ConvOptions& options) {
    const Shape& dims = weights.value.shape();
    const bool may_round = x.value.element_type() == f32 && dims.size() == 4 && dims[2] == dims[3];
    if (may_round) x = {remainder(x.value, 4), 3};
    const Value result = conv(x.value, weights.value, {}, options);
    return {
        may_round ? round(result) : result,
        x.bound * weights.bound * static_cast<double>(product(std::span(dims).subspan(1)).value())};
  }

  /// Layers of the sizes at which Winograd's form, sliding windows and narrow groups come in.
  Item filtered(const Item& x) {
    const std::int64_t channels = random_.pick(std::array{16, 19, 32, 64});
    const Shape image{random_.integer(1, 2), channels, size() + 4,
                      is_symbolic_ ? Dim("n") + 4 : size() + 4};
    if (!fits(image) || smallest(product(x.value.shape())) == 0) return {};
    const Value places =
        remainder(iota(graph_, product(image)) * 7, dimension(graph_, product(x.value.shape())));
    Item layer{reshape(gather(flatten(x.value), places), image), x.bound};
    for (std::int64_t count = random_.integer(1, 3); count > 0; --count) {
      const std::int64_t groups =
          random_.pick(std::array<std::int64_t, 4>{1, 1, channels, std::gcd(channels, 8)});
      const std::int64_t taps = random_.pick(std::array{1, 3, 3, 5});
      const Extents dilations(2, random_.integer(3, 6) / 3);
      const Shape pads(2, taps / 2 * dilations[0]);
      const Value weights = graph_.constant(data({channels, channels / groups, taps, taps}));
      layer = tamed(
          convolution(layer, {weights},
                      {Extents(2, random_.integer(4, 8) / 4), dilations, pads, pads, groups}));
    }
    return layer;
  }

  /// Movement and reductions on the types that have no arithmetic.
  Item masked(const Item& x) {
    if (x.value.rank() == 0) return {};
    const int axis = any_axis(x.value);
    if (random_.chance(0.5)) {
      const Value halves = cast(remainder(x.value, 7), random_.chance(0.5) ? f16 : bf16);
      return {cast(swap_axes(concat({halves, flip(halves, axis)}, axis), axis, -1), type_), 7};
    }
    const Value mask = x.value > 0;
    const Value any =
        reduce(mask ^ flip(mask, axis),
               random_.chance(0.5) ? Reduction::maximum : Reduction::minimum, {axis}, true);
    return {cast(concat({(mask <= any) & ~any, any}, axis), type_), 1};
  }

  Item quantised(const Item& x) {
    const int rank = x.value.rank();
    const bool convolves = rank > 2 && random_.chance(0.5);
    if (rank < 2 || !size_along(x.value, convolves ? 1 : -1).is_static()) return {};
    const std::int64_t depth = size_along(x.value, convolves ? 1 : -1).value();
    Extents extents{depth, random_.pick(std::array{1, 5, 16, 70})};
    if (convolves) {
      std::swap(extents[0], extents[1]);
      extents.resize(rank, random_.integer(1, 2));
    }
    if (depth == 0 || !fits(to_shape(extents))) return {};
    const Value bytes = cast(abs(remainder(x.value, 16)) * 7, u8);
    const Value weights = graph_.constant(random_.integers(i8, extents, -128, 127));
    const Value zero = graph_.scalar(u8, random_.integer(0, 1) * 100);
    const Value weights_zero = graph_.scalar(i8, random_.integer(-1, 1));
    const Shape pads(convolves ? rank - 2 : 0, 1);
    const Value sums = convolves
                           ? integer_conv(bytes, zero, weights, weights_zero, {{}, {}, pads, pads})
                           : integer_matmul(bytes, zero, weights, weights_zero);
    return {cast(sums & 63, type_), 63};
  }

  /// Sums over a part whose size depends on the data.
  Item selected(const Item& x) {
    if (x.value.rank() == 0) return {};
    const int axis = any_axis(x.value);
    const Value size = dimension(graph_, x.value.shape()[axis]);
    const Value marks = remainder(iota(graph_, x.value.shape()[axis]) + count_of(x.value), 3);
    const Value part =
        random_.chance(0.5)
            ? gather(x.value, flatten(nonzero(marks)), axis)
            : narrow(x.value, axis, 0, measure(remainder(count_of(x.value), size + 1))[0]);
    return {sum(part * 2, {axis}), 2 * sum_bound(x)};
  }

  Item sorted(const Item& x) {
    if (x.value.rank() == 0) return {};
    const int axis = any_axis(x.value);
    return {gather_elements(x.value, argsort(x.value, axis, random_.chance(0.5)), axis), x.bound};
  }

  Item iterated(const Item& x) {
    if (x.value.rank() == 0 || largest(x.value.shape()[0]) > 300) return {};
    const auto body = [](const LoopState& state) {
      const Value next = remainder(state.carried[0] + state.items[0], 5);
      return LoopStep{{next}, {next * state.arguments[0]}};
    };
    const Value start = remainder(sum(remainder(x.value, 5), {0}), 5);
    return {random_.pick(for_each({x.value}, {start}, {start}, body)), 25};
  }

  Item windowed(const Item& x) {
    if (x.value.rank() == 0 || x.value.rank() > 4) return {};
    const primitive::Window window{any_axis(x.value), random_.integer(1, 5), random_.integer(1, 2),
                                   random_.integer(1, 2)};
    if (smallest(x.value.shape()[window.axis] - (window.size - 1) * window.dilation) < 1) return {};
    const Value windows = graph_.add(window, {x.value}).result();
    return {random_.chance(0.7) ? max(windows, {-1}) : windows, x.bound};
  }

  Item stretched(const Item& x) {
    if (x.value.rank() > 4) return {};
    const int axis = static_cast<int>(random_.integer(0, x.value.rank()));
    Shape dims = x.value.shape();
    dims.insert(dims.begin() + axis, size());
    const Value wide = broadcast(unsqueeze(x.value, {axis}), dims);
    if (random_.chance(0.5)) return {wide, x.bound};
    return {wide + cast(positions_along(wide, any_axis(wide)) & 7, type_), x.bound + 7};
  }

  Item controlled(const Item& x) {
    const Value flag = count_of(x.value) & 1;
    if (random_.chance(0.5)) {
      const auto side = [](int shift) {
        return [shift](Graph&, std::span<const Value> values) {
          return std::vector{values[0] + shift};
        };
      };
      return {branch(cast(flag, boolean), {x.value}, side(1), side(2))[0], x.bound + 2};
    }
    const auto body = [](const LoopState& state) {
      return LoopStep{.carried = {state.carried[0] + state.arguments[0]}};
    };
    return {loop(flag * 3, {x.value}, {abs(x.value)}, body)[0], 4 * x.bound};
  }

  Random random_;
  bool is_portable_;
  std::int64_t most_elements_;
  bool is_symbolic_;
  bool has_specials_;
  ElementType type_ = f32;
  std::array<Bindings, 2> sizes_;
  Graph graph_;
  std::vector<Item> items_;
};

}  // namespace

RandomCase random_case(std::uint64_t seed, bool is_portable) {
  return Generator(seed, is_portable).generate();
}

std::ranges::iota_view<std::uint64_t, std::uint64_t> chosen_seeds(std::uint64_t usual_count) {
  const auto from_environment = [](const char* name, std::uint64_t otherwise) -> std::uint64_t {
    const char* text = std::getenv(name);
    return text ? std::stoull(text) : otherwise;
  };
  const std::uint64_t first = from_environment("TENON_FIRST_SEED", 0);
  return std::views::iota(first, first + from_environment("TENON_SEEDS", usual_count));
}

}  // namespace tenon::test
