#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tenon/machine/arithmetic.hpp>

// The notation that formulas are written in. Each function here emits about one instruction for
// every value of a batch, so a formula is interleaved across the batch and fits every lane count.
// Nothing here shows LLVM's headers, which keeps the formulas quick to build.

namespace tenon::jit::machine {

/// A batch, with its element type and the place where instructions on it go.
class Values {
 public:
  Values(llvm::IRBuilderBase& builder, const Target& target, ElementType type, Batch batch)
      : builder_(&builder), target_(&target), type_(type), batch_(std::move(batch)) {}

  [[nodiscard]] llvm::IRBuilderBase& builder() const { return *builder_; }
  [[nodiscard]] const Target& target() const { return *target_; }
  [[nodiscard]] ElementType type() const { return type_; }
  [[nodiscard]] const Batch& batch() const { return batch_; }

  /// 1 for scalars.
  [[nodiscard]] int lanes() const;
  /// Whether every lane is known now, and is a number rather than NaN.
  [[nodiscard]] bool is_constant() const;
  /// The number in every lane, if they are constant and alike. Large integers are rounded.
  [[nodiscard]] std::optional<double> uniform_constant() const;

  /// Other values with the same builder and target.
  [[nodiscard]] Values with(ElementType type, Batch batch) const {
    return {*builder_, *target_, type, std::move(batch)};
  }
  /// Constants of the same type and shape.
  [[nodiscard]] Values filled(double number) const;
  [[nodiscard]] Values filled_with_bits(std::uint64_t bits) const;

  /// The same bits as another type of the same size.
  [[nodiscard]] Values as(ElementType type) const;
  /// The same bits as unsigned integers.
  [[nodiscard]] Values bits() const;
  /// As C++ converts numbers: poison where a float does not fit an integer. Not to boolean.
  [[nodiscard]] Values converted(ElementType type) const;

 private:
  llvm::IRBuilderBase* builder_;
  const Target* target_;
  ElementType type_;
  Batch batch_;
};

/// A parameter that takes values, or a number that adopts the type of the values beside it.
class Operand {
 public:
  // NOLINTBEGIN(*-explicit-*): the conversions are the point.
  Operand(const Values& values) : values_(&values) {}
  Operand(double number) : number_(number) {}
  // NOLINTEND(*-explicit-*)

  /// Turns the numbers among `operands` into constants. At least one must be values.
  static std::vector<Values> unify(std::initializer_list<Operand> operands);

 private:
  const Values* values_ = nullptr;
  double number_ = 0;
};

/// Makes one LLVM value of the corresponding ones of each operand.
using Step = std::function<llvm::Value*(llvm::IRBuilderBase&, const Batch&)>;

/// Applies `step` across the batch. The results have the type `result`.
Values map(ElementType result, std::span<const Values> operands, const Step& step);

// Integers wrap. Their division is undefined by zero and on overflow, and a shift by the width or
// more is poison. `%` is for integers only.
Values operator-(const Values& x);
Values operator+(const Operand& a, const Operand& b);
Values operator-(const Operand& a, const Operand& b);
Values operator*(const Operand& a, const Operand& b);
Values operator/(const Operand& a, const Operand& b);
Values operator%(const Operand& a, const Operand& b);
Values operator~(const Values& x);
Values operator&(const Operand& a, const Operand& b);
Values operator|(const Operand& a, const Operand& b);
Values operator^(const Operand& a, const Operand& b);
Values operator<<(const Operand& a, const Operand& b);
Values operator>>(const Operand& a, const Operand& b);

// As in C++, only `!=` holds for NaN.
Values operator==(const Operand& a, const Operand& b);
Values operator!=(const Operand& a, const Operand& b);
Values operator<(const Operand& a, const Operand& b);
Values operator<=(const Operand& a, const Operand& b);
Values operator>(const Operand& a, const Operand& b);
Values operator>=(const Operand& a, const Operand& b);
Values is_nan(const Values& x);

Values select(const Values& condition, const Operand& a, const Operand& b);

/// `x`, held to a limit. Gives `x` if either is NaN, and so is a single x86 instruction.
Values at_least(const Values& x, const Operand& limit);
Values at_most(const Values& x, const Operand& limit);

// For floats.
Values absolute(const Values& x);
Values sqrt(const Values& x);
Values copy_sign(const Values& magnitude, const Values& sign);
/// `a * b + c`, with one rounding where the target has the instruction.
Values multiply_add(const Operand& a, const Operand& b, const Operand& c);

enum class Rounding : std::uint8_t { down, up, to_even };

/// Calls the C library lane by lane unless the target `has_vector_rounding`.
Values round_natively(const Values& x, Rounding rounding);

}  // namespace tenon::jit::machine
