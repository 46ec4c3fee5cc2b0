#include "fourier.hpp"

#include <array>
#include <bit>
#include <numbers>

namespace tenon {
namespace {

using Complex = std::complex<double>;

/// The standard product pays for a test for infinities.
Complex times(Complex left, Complex right) {
  return {left.real() * right.real() - left.imag() * right.imag(),
          left.real() * right.imag() + left.imag() * right.real()};
}

Complex quarter_turn(Complex x) {
  return {x.imag(), -x.real()};
}

/// The transform of a few elements. `roots` are the roots of unity of that order.
template <std::size_t radix>
[[gnu::always_inline]] inline std::array<Complex, radix> butterfly(
    const std::array<Complex, radix>& x, const std::array<Complex, radix>& roots) {
  if constexpr (radix == 2) {
    return {x[0] + x[1], x[0] - x[1]};
  } else if constexpr (radix == 4) {
    const Complex turned = quarter_turn(x[1] - x[3]);
    return {(x[0] + x[2]) + (x[1] + x[3]), (x[0] - x[2]) + turned, (x[0] + x[2]) - (x[1] + x[3]),
            (x[0] - x[2]) - turned};
  } else {
    // Opposite frequencies share their cosine and sine parts.
    std::array<Complex, radix> y{x[0]};
#pragma GCC unroll 3
    for (std::size_t k = 1; k <= radix / 2; ++k) {
      Complex even = x[0];
      Complex odd;
#pragma GCC unroll 3
      for (std::size_t j = 1; j <= radix / 2; ++j) {
        even += (x[j] + x[radix - j]) * roots[j * k % radix].real();
        odd += (x[j] - x[radix - j]) * roots[j * k % radix].imag();
      }
      y[0] += x[k] + x[radix - k];
      y[k] = even - quarter_turn(odd);
      y[radix - k] = even + quarter_turn(odd);
    }
    return y;
  }
}

/// One pass of Stockham's method: `stride` interleaved transforms become `radix` times as many.
template <std::size_t radix>
void pass(const Complex* from, Complex* to, const FourierTransform::Signal& roots,
          std::size_t stride) {
  const std::size_t part = roots.size() / radix;
  std::array<Complex, radix> own_roots;
  for (std::size_t k = 0; k < radix; ++k) own_roots[k] = roots[k * part];
  for (std::size_t start = 0; start < part; start += stride) {
    for (std::size_t lane = 0; lane < stride; ++lane) {
      std::array<Complex, radix> x;
#pragma GCC unroll 7
      for (std::size_t k = 0; k < radix; ++k) x[k] = from[k * part + start + lane];
      const std::array<Complex, radix> y = butterfly(x, own_roots);
      to[start * radix + lane] = y[0];
#pragma GCC unroll 7
      for (std::size_t k = 1; k < radix; ++k) {
        to[start * radix + k * stride + lane] = times(y[k], roots[k * start]);
      }
    }
  }
}

}  // namespace

Complex root_of_unity(std::size_t power, std::size_t order) {
  return std::polar(
      1.0, -2 * std::numbers::pi * static_cast<double>(power % order) / static_cast<double>(order));
}

FourierTransform::FourierTransform(std::size_t length) : length_(length) {
  std::size_t rest = length;
  for (const int radix : {7, 5, 3, 4, 2}) {
    for (; rest > 1 && rest % radix == 0; rest /= radix) radices_.push_back(radix);
  }
  if (rest <= 1) {
    spare_.resize(length);
    for (std::size_t k = 0; k < length; ++k) roots_.push_back(root_of_unity(k, length));
    return;
  }
  longer_ = std::make_unique<FourierTransform>(std::bit_ceil(2 * length - 1));
  const std::size_t padded = longer_->length();
  filter_.resize(padded);
  for (std::size_t k = 0; k < length; ++k) {
    chirp_.push_back(root_of_unity(k * k, 2 * length));
    filter_[k] = filter_[(padded - k) % padded] = conj(chirp_[k]) / static_cast<double>(padded);
  }
  longer_->apply(filter_);
}

void FourierTransform::apply(Signal& signal) {
  if (longer_) return apply_by_convolution(signal);
  std::size_t stride = 1;
  for (const int radix : radices_) {
    constexpr std::array<decltype(&pass<2>), 8> passes{nullptr, nullptr, pass<2>, pass<3>,
                                                       pass<4>, pass<5>, nullptr, pass<7>};
    passes[radix](signal.data(), spare_.data(), roots_, stride);
    signal.swap(spare_);
    stride *= radix;
  }
}

void FourierTransform::apply_by_convolution(Signal& signal) {
  spare_.assign(filter_.size(), 0);
  for (std::size_t k = 0; k < length_; ++k) spare_[k] = times(signal[k], chirp_[k]);
  longer_->apply(spare_);
  // Between two conjugations, the transform is its own inverse.
  for (std::size_t k = 0; k < spare_.size(); ++k) spare_[k] = conj(times(spare_[k], filter_[k]));
  longer_->apply(spare_);
  for (std::size_t k = 0; k < length_; ++k) signal[k] = times(conj(spare_[k]), chirp_[k]);
}

}  // namespace tenon
