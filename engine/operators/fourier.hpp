#pragma once

#include <complex>
#include <memory>
#include <vector>

namespace tenon {

/// `exp(-2 pi i power / order)`.
std::complex<double> root_of_unity(std::size_t power, std::size_t order);

/// The fast Fourier transform of one length, with its tables and working space.
class FourierTransform {
 public:
  using Signal = std::vector<std::complex<double>>;

  explicit FourierTransform(std::size_t length);

  std::size_t length() const { return length_; }
  /// Replaces a signal of that length with its spectrum.
  void apply(Signal& signal);

 private:
  void apply_by_convolution(Signal& signal);

  std::size_t length_;
  Signal spare_;
  // For a length with only small prime factors.
  std::vector<int> radices_;
  Signal roots_;
  // For any other, which Bluestein's method turns into a convolution of a convenient length.
  std::unique_ptr<FourierTransform> longer_;
  Signal chirp_;
  Signal filter_;
};

}  // namespace tenon
