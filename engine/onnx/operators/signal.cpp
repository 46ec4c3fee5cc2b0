// Fourier transforms, windows and mel filters.
#include "call.hpp"

namespace tenon::importer {
namespace {

Value import_dft(Call& call) {
  const Value x = call.input(0);
  const Value named = call.operand("axis", 20, 2);
  const int usual = call.opset() >= 20 ? -2 : 1;
  const int axis = named ? call.axes(reshape(named, {}), x.rank())[0] : usual;
  const bool inverse = call.flag("inverse");
  const bool one_sided = call.flag("onesided");
  const Value given = call.optional_input(1);
  const Dim& size = size_along(x, axis);
  const Dim length = given ? call.size(given) : inverse && one_sided ? 2 * (size - 1) : size;
  return (inverse ? inverse_dft : dft)(x, axis, length, one_sided);
}

Value import_stft(Call& call) {
  // PyTorch's exporter leaves out the last axis of a real signal.
  const Value x = call.input(0).rank() == 2 ? unsqueeze(call.input(0), {2}) : call.input(0);
  const Value window = call.optional_input(2);
  const Value given = call.optional_input(3);
  const Dim length = given ? call.size(given) : window ? size_along(window, 0) : size_along(x, 1);
  return stft(x, length, call.size(call.input(1)), window, call.flag("onesided", true));
}

Operator window(const std::vector<double>& terms) {
  return [=](Call& call) {
    const Dim length = call.size(call.input(0));
    return cast(cosine_window(call.graph(), length, terms, call.flag("periodic", true)),
                call.type("output_datatype", f32));
  };
}

Value import_mel_weight_matrix(Call& call) {
  const auto scalar = [&](int index) { return reshape(call.input(index), {}); };
  const Dim bands = call.size(scalar(0));
  return cast(mel_filters(bands, call.size(scalar(1)), scalar(2), scalar(3), scalar(4)),
              call.type("output_datatype", f32));
}

}  // namespace

OperatorTable signal_operators() {
  return {
      {"BlackmanWindow", window({0.42, -0.5, 0.08})},     {"DFT", import_dft},
      {"HammingWindow", window({25.0 / 46, -21.0 / 46})}, {"HannWindow", window({0.5, -0.5})},
      {"MelWeightMatrix", import_mel_weight_matrix},      {"STFT", import_stft},
  };
}

}  // namespace tenon::importer
