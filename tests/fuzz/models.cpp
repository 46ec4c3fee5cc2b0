// Any bytes must give a well-formed graph, or one of Tenon's own errors.
#include <tenon/memory_limit.hpp>
#include <tenon/onnx.hpp>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  tenon::set_memory_limit(64 << 20);
  const std::string_view text(data, size);
  try {
    verify(text.starts_with('<') ? tenon::parse_onnx(text)
                                 : tenon::load_onnx_bytes(std::as_bytes(std::span(text))));
  } catch (const tenon::InternalError&) {
    throw;
  } catch (const tenon::Error&) {
    return 0;
  }
  return 0;
}
