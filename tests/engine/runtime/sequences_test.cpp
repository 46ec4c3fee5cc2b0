// ONNX's sequences and optionals, from text to compiled code.
#include "both_engines.hpp"

namespace tenon::test {
namespace {

/// A model that has the nodes, and some constants for them to use.
BothEngines model(const std::string& signature, const std::string& nodes,
                  const Tensors& examples = {}) {
  return BothEngines(
      signature + "<int64 zero = {0}, int64 two = {2}, int64 last = {-1}> {" + nodes + "}", 18,
      examples);
}

TEST_CASE("a sequence of known length leaves no trace, whatever its elements' shapes") {
  BothEngines run = model("(float[5] x) => (y, n)", R"(
    parts = SplitToSequence(x, two)
    tail = SequenceAt(parts, last)
    fewer = SequenceErase(parts)
    turned = SequenceInsert(fewer, tail, zero)
    mapped = SequenceMap(turned, tail) <body = b (e, t) => (r) { r = Add(e, t) }>
    same = Identity(mapped)
    y = ConcatFromSequence<axis = 0>(same)
    n = SequenceLength(same))");
  CHECK(run({{"x", counting({5})}}) ==
        Tensors{{"y", floats({8, 4, 5, 6, 7})}, {"n", Tensor::scalar(std::int64_t{3})}});
  for (const StepDescription& step : compile(run.graph()).steps()) CHECK(step.backend == "llvm");
}

TEST_CASE("lengths and positions may wait for the run if the elements are alike") {
  BothEngines run = model("(float[2,n] x, int64 at) => (y)", R"(
    columns = SplitToSequence<axis = 1, keepdims = 0>(x)
    chosen = SequenceAt(columns, at)
    fewer = SequenceErase(columns, at)
    turned = SequenceInsert(fewer, chosen, zero)
    mapped = SequenceMap(turned, chosen) <body = b (e, c) => (r) { r = Sub(e, c) }>
    y = ConcatFromSequence<axis = 1, new_axis = 1>(mapped))");
  const auto with = [&](std::int64_t at) {
    return run({{"x", counting({2, 3})}, {"at", Tensor::scalar(at)}}).at("y");
  };
  CHECK(with(1) == floats({2, 3}, {0, -1, 1, 0, -1, 1}));
  CHECK(with(-1) == floats({2, 3}, {0, -2, -1, 0, -2, -1}));
  CHECK_THROWS_AS(with(3), InputError);
}

TEST_CASE("what a loop appends to a sequence is collected") {
  BothEngines run = model("(float[n,2] x) => (y)", R"(
    rows = SplitToSequence(x)
    n = SequenceLength(rows)
    none = SequenceEmpty()
    all = Loop(n, , none) <body = b (i, go, so_far) => (go, more) {
      row = SequenceAt(rows, i)
      negated = Neg(row)
      once = SequenceInsert(so_far, row)
      more = SequenceInsert(once, negated)
    }>
    y = ConcatFromSequence<axis = 1>(all))");
  CHECK(run({{"x", floats({2, 2}, {1, 2, 3, 4})}}).at("y") ==
        floats({1, 8}, {1, 2, -1, -2, 3, 4, -3, -4}));
}

TEST_CASE("a loop may read the sequence that it extends") {
  BothEngines run = model("(float x, int64 n) => (all)", R"(
    start = SequenceConstruct(x, x)
    all = Loop(n, , start) <body = b (i, go, so_far) => (go, more) {
      older = SequenceAt(so_far, i)
      newer = SequenceAt(so_far, last)
      sum = Add(older, newer)
      more = SequenceInsert(so_far, sum)
    }>)");
  CHECK(run({{"x", Tensor::scalar(1.0F)}, {"n", Tensor::scalar(std::int64_t{4})}}).at("all") ==
        floats({1, 1, 2, 3, 5, 8}));
}

TEST_CASE("a short loop over a model's own sequences takes elements of any shapes") {
  const Tensors inputs{{"s.0", floats({1})}, {"s.1", floats({2, 3})}};
  BothEngines run = model("(seq(float[n]) s) => (t)", R"(
    n = SequenceLength(s)
    none = SequenceEmpty()
    t = Loop(n, , none) <body = b (i, go, so_far) => (go, more) {
      element = SequenceAt(s, i)
      negated = Neg(element)
      more = SequenceInsert(so_far, negated)
    }>)",
                          inputs);
  CHECK(run(inputs) == Tensors{{"t.0", floats({-1})}, {"t.1", floats({-2, -3})}});
}

TEST_CASE("sequences and optionals pass through a branch") {
  BothEngines run = model("(bool c, float[2] x) => (y)", R"(
    pair = SplitToSequence(x)
    maybe = If(c) <then_branch = t () => (r) { r = Optional(pair) },
                   else_branch = e () => (r) { s = SequenceConstruct(x, x) r = Optional(s) }>
    chosen = OptionalGetElement(maybe)
    y = SequenceAt(chosen, last))");
  CHECK(run({{"c", Tensor::scalar(true)}, {"x", floats({1, 2})}}).at("y") == floats({2}));
  CHECK(run({{"c", Tensor::scalar(false)}, {"x", floats({1, 2})}}).at("y") == floats({1, 2}));
}

TEST_CASE("an optional input is present if it has an example") {
  const auto result = [](const Tensors& inputs) {
    return model("(float[1] x, optional(float[1]) extra) => (y)", R"(
      has = OptionalHasElement(extra)
      y = If(has) <then_branch = t () => (r) { e = OptionalGetElement(extra) r = Add(x, e) },
                   else_branch = f () => (x) {}>)",
                 inputs)(inputs)
        .at("y");
  };
  CHECK(result({{"x", floats({1})}}) == floats({1}));
  CHECK(result({{"x", floats({1})}, {"extra", floats({5})}}) == floats({6}));
}

TEST_CASE("what cannot be folded away is refused with the cause") {
  const auto refuses = [](const std::string& nodes, const char* why) {
    CHECK_THROWS_WITH(model("(float[3] x, int64 at, bool c) => (y)",
                            "s = SplitToSequence(x, two) none = SequenceEmpty() " + nodes),
                      ContainsSubstring(why));
  };
  refuses("y = Neg(s)", "'s' must be a tensor");
  refuses("y = SequenceLength(x)", "must be a sequence");
  refuses("y = SequenceAt(s, two)", "must lie within its sequence");
  refuses("y = SequenceAt(s, at)", "needs elements of one shape");
  refuses("y = SequenceErase(none)", "is empty");
  refuses("y = SequenceConstruct(s)", "can hold only tensors");
  refuses("o = Optional() y = OptionalGetElement(o)", "the optional is empty");
  refuses("y = If(c) <then_branch = t () => (s) {}, else_branch = e () => (none) {}>",
          "the lengths of sequences");
  CHECK_THROWS_WITH(model("(seq(float[1]) s) => (s)", ""), ContainsSubstring("'s.0', 's.1'"));
}

}  // namespace
}  // namespace tenon::test
