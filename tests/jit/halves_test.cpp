#include <catch2/generators/catch_generators.hpp>
#include <numeric>

#include "compiled.hpp"

namespace tenon::test {
namespace {

/// Casts on both engines, which must agree.
Tensor checked_cast(const Tensor& x, ElementType to) {
  Graph graph;
  graph.output("y", cast(graph.input("x", x.type(), to_shape(x.extents())), to));
  const Tensors expected = interpret(graph, {{"x", x}});
  for (const InstructionSet cap : {InstructionSet::native, InstructionSet::baseline}) {
    CHECK_CLOSE(Context(compile(graph, {.instruction_set = cap})).run({{"x", x}}), expected,
                exactly);
  }
  return expected.at("y");
}

Tensor every_value(ElementType type) {
  Tensor all(type, {1 << 16});
  std::ranges::iota(std::span(reinterpret_cast<std::uint16_t*>(all.data()), 1 << 16), 0);
  return all;
}

}  // namespace

TEST_CASE("halves have the bits that their formats define") {
  CHECK(Float16(1).bits == 0x3c00);
  CHECK(Float16(-65504).bits == 0xfbff);
  CHECK(Float16(65519.9).bits == 0x7bff);
  CHECK(Float16(65520).bits == 0x7c00);
  CHECK(Float16(0x1p-24).bits == 1);
  CHECK(Float16(0x1p-25).bits == 0);
  CHECK(Float16(1 + 0x3p-11).bits == 0x3c02);
  CHECK(BFloat16(-2).bits == 0xc000);
  CHECK(BFloat16(1e39).bits == 0x7f80);
  CHECK(float{Float16::from_bits(0x03ff)} == 0x3ffp-24F);
  CHECK(std::isnan(Float16(NAN)));
}

TEST_CASE("every half survives a round trip, and casts alike on both engines") {
  const ElementType type = GENERATE(f16, bf16);
  const Tensor all = every_value(type);
  for (const ElementType wide : {f32, f64})
    CHECK_CLOSE(checked_cast(checked_cast(all, wide), type), all, exactly);
  for (const ElementType other : {boolean, i8, u16, i64, f16, bf16})
    checked_cast(checked_cast(all, other), type);
}

TEST_CASE("a cast to a half rounds once, even next to a tie") {
  const ElementType type = GENERATE(f16, bf16);
  const Tensor all = every_value(type);
  std::vector<double> near_ties;
  std::vector<double> nearest;
  for (std::int64_t k = 0; std::isfinite(all.at<double>(k + 1)); ++k) {
    const auto low = all.at<double>(k);
    const auto high = all.at<double>(k + 1);
    const double tie = std::midpoint(low, high);
    near_ties.append_range(std::array{std::nextafter(tie, low), tie, -std::nextafter(tie, high)});
    nearest.append_range(std::array{low, k % 2 == 0 ? low : high, -high});
  }
  const Tensor doubles = Tensor::of({std::ssize(nearest)}, near_ties);
  CHECK(checked_cast(checked_cast(doubles, type), f64) == Tensor::of(doubles.extents(), nearest));
  checked_cast(checked_cast(doubles, f32), type);
}

TEST_CASE("halves move and select, but arithmetic asks for a cast") {
  Graph graph;
  const Value x = graph.input("x", GENERATE(f16, bf16), {"rows", 37});
  const Value moved = pad(transpose(x), {1, 0}, {0, 2}, 0.1);
  graph.output("y", where(cast(moved, f32) < 0, flip(moved, 0), moved));
  checked(graph, {{"rows", 21}});
  CHECK_THROWS_WITH(x + x, Catch::Matchers::ContainsSubstring("cast the operands"));
  CHECK_THROWS_WITH(matmul(x, transpose(x)), Catch::Matchers::ContainsSubstring("to f32"));
}

}  // namespace tenon::test
