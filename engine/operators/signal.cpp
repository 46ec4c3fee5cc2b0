#include <tenon/operators/signal.hpp>

#include <numbers>

#include <tenon/operators/contractions.hpp>
#include <tenon/operators/indexing.hpp>
#include <tenon/operators/movement.hpp>

#include "building.hpp"
#include "fourier.hpp"

namespace tenon {
namespace {

template <class T>
void transform_rows(std::span<const T> signals, std::span<T> spectra, std::size_t length,
                    std::size_t parts, std::size_t kept) {
  // The tables cost more than one transform, and a model seldom uses several lengths.
  thread_local FourierTransform transform(0);
  if (transform.length() != length) transform = FourierTransform(length);
  FourierTransform::Signal row(length);
  for (std::size_t number = 0; number * kept * 2 < spectra.size(); ++number) {
    const T* const from = &signals[number * length * parts];
    T* const to = &spectra[number * kept * 2];
    for (std::size_t k = 0; k < length; ++k) {
      row[k] = {from[k * parts], parts == 2 ? from[k * parts + 1] : 0};
    }
    transform.apply(row);
    for (std::size_t k = 0; k < kept; ++k) {
      to[2 * k] = static_cast<T>(row[k].real());
      to[2 * k + 1] = static_cast<T>(row[k].imag());
    }
  }
}

/// Takes `[..., length, parts]`, and how many frequencies to keep.
std::vector<Tensor> find_spectra(std::span<const Tensor> operands) {
  const Tensor& signals = operands[0];
  const std::int64_t kept = operands[1].at<std::int64_t>(0);
  Extents extents = signals.extents();
  const std::int64_t length = std::exchange(extents.at(extents.size() - 2), kept);
  const std::int64_t parts = std::exchange(extents.at(extents.size() - 1), 2);
  Tensor spectra(signals.type(), extents);
  if (signals.type() == f64) {
    transform_rows(signals.elements<double>(), spectra.elements<double>(), length, parts, kept);
  } else {
    transform_rows(signals.elements<float>(), spectra.elements<float>(), length, parts, kept);
  }
  return {spectra};
}

/// The same for rows of a fixed length, as a matrix product.
Value multiply_by_roots(Value rows, std::int64_t kept) {
  const std::int64_t length = size_along(rows, -2).value();
  const std::int64_t parts = size_along(rows, -1).value();
  std::vector<double> roots;
  for (std::int64_t row = 0; row < length * parts; ++row) {
    for (std::int64_t k = 0; k < kept; ++k) {
      const std::complex root = root_of_unity(row / parts * k, length);
      roots.append_range(row % parts == 0 ? std::array{root.real(), root.imag()}
                                          : std::array{-root.imag(), root.real()});
    }
  }
  const Value matrix = rows.graph().constant(Tensor::of({length * parts, 2 * kept}, roots));
  Shape shape(rows.shape().begin(), rows.shape().end() - 2);
  return reshape(matmul(cast(flatten(rows, -2), f64), matrix), extended(shape, Shape{kept, 2}));
}

Value spectra_of(Value rows, const Dim& kept) {
  // Up to this length, vector code makes up for the square.
  constexpr std::int64_t longest_product = 64;
  const std::span last = std::span(rows.shape()).last(2);
  if (is_static(last) && last[0].value() <= longest_product)
    return multiply_by_roots(rows, kept.value());
  const Shape leading(rows.shape().begin(), rows.shape().end() - 2);
  const TensorType type{rows.element_type(), extended(leading, Shape{kept, 2})};
  return host_call<find_spectra>("dft", {rows, dimension(rows.graph(), kept)}, {type})[0];
}

/// The signal, cut or padded with zeros to `length` along `axis`.
Value fitted(Value signal, int axis, const Dim& length) {
  expect(axis != signal.rank() - 1, "the last axis of {} holds real and imaginary parts",
         signal.type());
  const Dim& parts = size_along(signal, -1);
  require(signal.graph(), (parts - 1) * (parts - 2), Requirement::Relation::equal, 0,
          "the last axis of a signal must have size 1, if it is real, or 2");
  require(signal.graph(), 1, Requirement::Relation::at_most, length,
          "a transform's length must be positive");
  Shape after(signal.rank(), 0);
  after[axis] = length - signal.shape()[axis];
  Shape shape = signal.shape();
  shape[axis] = length;
  return reshape(pad(signal, Shape(signal.rank(), 0), after), shape);
}

/// Negates the imaginary parts, everywhere or where `condition` holds.
Value conjugate(Value signal, Operand condition = true) {
  return where(equal(positions_along(signal, -1), 1) & condition, -signal, signal);
}

}  // namespace

Value dft(Value signal, int axis, const Dim& length, bool one_sided) {
  axis = resolve_axis(axis, signal.rank());
  const Value rows = host_floats(swap_axes(fitted(signal, axis, length), axis, -2));
  const Value spectra = spectra_of(rows, one_sided ? length / 2 + 1 : length);
  return cast(swap_axes(spectra, axis, -2), signal.element_type());
}

Value inverse_dft(Value spectrum, int axis, const Dim& length, bool one_sided) {
  axis = resolve_axis(axis, spectrum.rank());
  Graph& graph = spectrum.graph();
  if (one_sided) {
    // The frequencies that were left out mirror the others.
    const Value rising = iota(graph, length);
    const Value falling = dimension(graph, length) - rising;
    spectrum = gather(fitted(spectrum, axis, length / 2 + 1), minimum(rising, falling), axis);
    spectrum = conjugate(spectrum, along_axis(falling < rising, axis, spectrum.rank()));
  }
  const Value sums = dft(conjugate(spectrum), axis, length);
  return (one_sided ? narrow(sums, -1, 0, 1) : conjugate(sums)) /
         dimension(graph, length, sums.element_type());
}

Value stft(Value signal, const Dim& length, const Dim& step, Value window, bool one_sided) {
  expect(signal.rank() == 3, "the signal {} must be [batch, samples, 1 or 2]", signal.type());
  Value frames = swap_axes(windows(signal, 1, length, step), 2, 3);
  if (window) {
    frames =
        frames * unsqueeze(assume_shape(window, {length}, "the window must span a frame"), {1});
  }
  return dft(frames, 2, length, one_sided);
}

Value cosine_window(Graph& graph, const Dim& length, const std::vector<double>& terms,
                    bool periodic) {
  const Value period = dimension(graph, periodic ? length : length - 1, f64);
  const Value angles = cast(iota(graph, length), f64) * (2 * std::numbers::pi) / period;
  Value total = broadcast(graph.scalar(f64, 0), {length});
  for (const auto [k, term] : std::views::enumerate(terms)) {
    total = k == 0 ? total + term : total + cos(angles * k) * term;
  }
  return total;
}

Value mel_filters(const Dim& bands, const Dim& dft_length, Value sample_rate, Value lowest,
                  Value highest) {
  Graph& graph = sample_rate.graph();
  // The mel scale is a multiple of this logarithm, and the multiple cancels.
  constexpr double knee = 700;
  const auto pitch = [](Value hertz) { return log1p(cast(hertz, f64) / knee); };
  const Value low = pitch(lowest);
  const Value step = (pitch(highest) - low) / dimension(graph, bands + 2, f64);
  const Value hertz = expm1(cast(iota(graph, bands + 2), f64) * step + low) * knee;
  const Value edges = floor(hertz * dimension(graph, dft_length + 1, f64) / cast(sample_rate, f64));
  const Value left = narrow(edges, 0, 0, bands);
  const Value peak = narrow(edges, 0, 1, bands);
  const Value right = narrow(edges, 0, 2, bands);
  const Value bins = unsqueeze(cast(iota(graph, dft_length / 2 + 1), f64), {1});
  const Value rising = (bins - left) / (peak - left);
  const Value slopes = where(bins < peak, rising, (right - bins) / (right - peak));
  return where(equal(bins, peak), 1, maximum(slopes, 0));
}

}  // namespace tenon
