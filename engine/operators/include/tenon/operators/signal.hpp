// Fourier transforms, and what goes with them. The last axis of a signal has size 1 if it is real,
// and otherwise holds a real and an imaginary part.
#pragma once

#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// The transform along `axis` of the signal, cut or padded with zeros to `length`. It takes
/// n log n time for any length, and is computed in f64. A one-sided spectrum keeps the first
/// `length / 2 + 1` frequencies.
Value dft(Value signal, int axis, const Dim& length, bool one_sided = false);
/// Undoes `dft`. A one-sided spectrum gives a real signal.
Value inverse_dft(Value spectrum, int axis, const Dim& length, bool one_sided = false);

/// From `[batch, samples, parts]` to `[batch, frames, frequencies, 2]`. The window, if given, is a
/// vector of the frame's length.
Value stft(Value signal, const Dim& length, const Dim& step, Value window = {},
           bool one_sided = true);

/// The f64 vector whose element n is the sum of `terms[k] * cos(2 pi k n / period)`. The period is
/// `length` if `periodic`, and else one less. Hann's window has the terms 0.5 and -0.5.
Value cosine_window(Graph& graph, const Dim& length, const std::vector<double>& terms,
                    bool periodic = true);

/// The f64 matrix `[dft_length / 2 + 1, bands]` of triangular filters that ONNX's MelWeightMatrix
/// defines. The three frequencies are scalars, in hertz.
Value mel_filters(const Dim& bands, const Dim& dft_length, Value sample_rate, Value lowest,
                  Value highest);

}  // namespace tenon
