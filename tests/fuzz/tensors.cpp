// Any file must give a tensor whose every element can be read, or an InputError.
#include <sys/mman.h>

#include <fstream>

#include <tenon/npy.hpp>
#include <tenon/onnx.hpp>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("tensor", 0));
  const std::string_view bytes(data, size);
  std::ofstream(path, std::ios::binary) << bytes;
  try {
    const tenon::Tensor tensor =
        bytes.starts_with('\x93') ? tenon::load_npy(path) : tenon::load_onnx_tensor(path);
    format_as(tensor.clone());
  } catch (const tenon::InputError&) {
    return 0;
  }
  return 0;
}
