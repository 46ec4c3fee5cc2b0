#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <limits>

#include <tenon/scalar_operation.hpp>
#include <tenon/tensor.hpp>

namespace tenon {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("element types map to C++ types and back") {
  for (const ElementType type : {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64}) {
    CHECK(dispatch(type, []<class T>(T) { return element_type_of<T>; }) == type);
  }
  CHECK(size_of(i16) == 2);
  CHECK(format_as(u32) == "u32");
  CHECK(!is_integer(boolean));
}

TEST_CASE("a tensor holds its elements in row-major order") {
  const Tensor x = Tensor::of({2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK(x.type() == i32);
  CHECK(x.byte_size() == 24);
  CHECK(x.at<double>(4) == 5);
  CHECK(reinterpret_cast<std::uintptr_t>(x.data()) % 64 == 0);
  CHECK(Tensor::scalar(2.5).size() == 1);
  CHECK(Tensor::zeros(u8, {2}) == Tensor::of<std::uint8_t>({2}, {0, 0}));
  CHECK(Tensor::zeros(f32, {3, 0}).size() == 0);
}

TEST_CASE("copies, reshapes and borrows share elements, and clones do not") {
  Tensor x = Tensor::of({4}, {1, 2, 3, 4});
  const Tensor square = x.reshaped({2, 2});
  const Tensor borrowed = Tensor::borrow(view(x));
  const Tensor separate = x.clone();
  x.elements<int>()[0] = 9;
  CHECK(square.at<int>(0) == 9);
  CHECK(borrowed.at<int>(0) == 9);
  CHECK(separate.at<int>(0) == 1);
}

TEST_CASE("tensors are equal bit for bit") {
  const Tensor nan = Tensor::scalar(std::numeric_limits<float>::quiet_NaN());
  CHECK(nan == nan.clone());
  CHECK(Tensor::scalar(0.0F) != Tensor::scalar(-0.0F));
  CHECK(Tensor::scalar(0.0F) != Tensor::scalar(0));
  CHECK(Tensor::zeros(f32, {2, 3}) != Tensor::zeros(f32, {3, 2}));
}

TEST_CASE("a view knows whether it may be written") {
  std::vector<float> elements(6);
  CHECK(view(elements, {2, 3}).writable());
  CHECK(!view(std::as_const(elements), {2, 3}).writable());
  CHECK_THROWS_WITH(view(elements, {2, 2}), ContainsSubstring("needs 4 elements, but 6"));
  CHECK_THROWS_WITH(view(static_cast<float*>(nullptr), {1}), ContainsSubstring("null pointer"));
}

TEST_CASE("unfit shapes and types are errors") {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  CHECK_THROWS_WITH(Tensor(f32, {2, -1}), ContainsSubstring("negative extent"));
  CHECK_THROWS_WITH(Tensor(f32, {huge, huge, 0}), ContainsSubstring("too many elements"));
  CHECK_THROWS_WITH(Tensor(f32, Extents(max_rank + 1, 1)), ContainsSubstring("limit is 16"));
  CHECK_THROWS_WITH(Tensor::scalar(1).elements<float>(), "a tensor of i32 was read as f32");
  CHECK_THROWS_AS(Tensor::zeros(f32, {4}).reshaped({3}), InputError);
}

TEST_CASE("a tensor prints its first elements") {
  CHECK(format_as(Tensor::of({2}, {0.5F, 2.0F})) == "f32[2] {0.5, 2}");
  CHECK(format_as(Tensor::zeros(i8, {2, 4})) == "i8[2, 4] {0, 0, 0, 0, 0, 0, ...}");
}

TEST_CASE("scalar operations know their operands") {
  using enum ScalarOperation;
  CHECK(arity(select) == 3);
  CHECK(format_as(shift_right) == "shift_right");
  CHECK(accepts(maximum, boolean));
  CHECK(!accepts(add, boolean));
  CHECK(!accepts(exp, i32));
  CHECK(!accepts(bit_and, f32));
}

}  // namespace
}  // namespace tenon
