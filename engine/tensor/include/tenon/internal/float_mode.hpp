#pragma once

#include <cfenv>

namespace tenon {

/// While it lives, this thread rounds to nearest and traps on nothing, whatever the host has set.
/// It keeps subnormals, unless told to flush them. It costs one instruction if nothing must change.
class FloatMode {
 public:
  explicit FloatMode(bool flushes_subnormals = false) {
#ifdef __x86_64__
    const unsigned wanted = control_word(flushes_subnormals);
    constexpr unsigned flags = 0x3f;
    if ((__builtin_ia32_stmxcsr() & ~flags) == wanted) return;
#endif
    has_changed_ = true;
    fegetmode(&previous_);
    fesetmode(FE_DFL_MODE);
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(wanted | (__builtin_ia32_stmxcsr() & flags));
#endif
  }
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;
  ~FloatMode() {
    if (has_changed_) fesetmode(&previous_);
  }

  /// The mode as x86's MXCSR register holds it.
  static constexpr unsigned control_word(bool flushes_subnormals) {
    constexpr unsigned all_masked = 0x1f80;
    constexpr unsigned flush_operands_and_results = 0x8040;
    return all_masked | (flushes_subnormals ? flush_operands_and_results : 0);
  }

 private:
  bool has_changed_ = false;
  femode_t previous_;
};

}  // namespace tenon
