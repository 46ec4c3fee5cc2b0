// Rearranging and indexing.
#include "formula.hpp"

namespace tenon::test {
namespace {

TEST_CASE("operators that change nothing add no node") {
  const Shape shape{"n", 4};
  CHECK(nodes_of(shape, FORMULA(reshape(cast(x, f32), {-1, 4}))).empty());
  CHECK(nodes_of(shape, FORMULA(slice(transpose(x, {0, 1}), 0, 0, past_end))).empty());
  CHECK(nodes_of(shape, FORMULA(pad(broadcast(x, shape), {0, 0}, {0, 0}))).empty());
  CHECK(nodes_of(shape, FORMULA(tile(concat({x}, 0), {1, 1}))).empty());
}

TEST_CASE("reshapes") {
  const Tensor given = counting({2, 1, 6});
  CHECK(run(given, FORMULA(reshape(x, {3, -1}))) == counting({3, 4}));
  CHECK(run(given, FORMULA(flatten(x, -2))) == counting({2, 6}));
  CHECK(run(given, FORMULA(unsqueeze(squeeze(x, {-2}), {-1, 0}))) == counting({1, 2, 6, 1}));
  CHECK_THROWS_WITH(run(given, FORMULA(reshape(x, {5, -1}))), ContainsSubstring("12 is not 10"));
  CHECK_THROWS_WITH(run(given, FORMULA(reshape(x, {-1, -1}))), ContainsSubstring("more than one"));
  CHECK_THROWS_WITH(run(given, FORMULA(squeeze(x, {0}))), ContainsSubstring("must have size 1"));
  CHECK_THROWS_WITH(run(given, FORMULA(squeeze(x, {1, -2}))), ContainsSubstring("named twice"));
  CHECK_THROWS_WITH(run(given, FORMULA(flip(x, 3))), ContainsSubstring("no axis 3"));
}

TEST_CASE("transposing, tiling, joining and splitting") {
  const Tensor given = counting({2, 2});
  CHECK(run(given, FORMULA(transpose(x))) == floats({2, 2}, {0, 2, 1, 3}));
  CHECK(run(given, FORMULA(tile(x, {1, 2}))) == floats({2, 4}, {0, 1, 0, 1, 2, 3, 2, 3}));
  CHECK(run(given, FORMULA(concat({flip(x, -1), split(x, 0, {1, 1})[1]}, 0))) ==
        floats({3, 2}, {1, 0, 3, 2, 2, 3}));
  CHECK_THROWS_WITH(run(given, FORMULA(split(x, 0, {1, 2})[0])), ContainsSubstring("add up"));
}

/// The positions that a slice takes, by ONNX's own wording.
Tensor sliced_positions(std::int64_t size, std::int64_t start, std::int64_t stop,
                        std::int64_t step) {
  if (start < 0) start += size;
  if (stop < 0) stop += size;
  std::vector<float> taken;
  if (step > 0) {
    for (auto k = std::max<std::int64_t>(start, 0); k < std::min(stop, size); k += step) {
      taken.push_back(static_cast<float>(k));
    }
  } else {
    for (auto k = std::min(std::max<std::int64_t>(start, 0), size - 1); k > stop && k >= 0;
         k += step) {
      taken.push_back(static_cast<float>(k));
    }
  }
  return Tensor::of({std::ssize(taken)}, taken);
}

TEST_CASE("slices clamp any bounds") {
  const Extents bounds{before_start, -7, -2, 0, 1, 4, 9, past_end};
  for (const std::int64_t size : {0, 5}) {
    for (const std::int64_t step : {-3, -1, 1, 2}) {
      for (const std::int64_t start : bounds) {
        for (const std::int64_t stop : bounds) {
          CAPTURE(size, start, stop, step);
          CHECK(run(counting({size}), FORMULA(slice(x, 0, start, stop, step))) ==
                sliced_positions(size, start, stop, step));
        }
      }
    }
  }
  CHECK(run(counting({5}), FORMULA(slice(x, 0, 3, before_start, before_start))) == floats({3}));
  CHECK_THROWS_WITH(run(counting({5}), FORMULA(slice(x, 0, 0, 5, 0))),
                    ContainsSubstring("not be 0"));
}

TEST_CASE("a slice's bounds and step may arrive as data, with either sign") {
  Graph graph;
  const Value x = graph.input("x", f32, {"n"});
  const Shape bounds = measure(graph.input("bounds", i64, {3}), -max_symbolic_extent);
  graph.output("y", slice(x, 0, bounds[0], bounds[1], bounds[2]));
  for (const std::int64_t step : {-2, -1, 1, 3}) {
    for (const std::int64_t start : {-9, -2, 0, 3, 9}) {
      for (const std::int64_t stop : {-9, -1, 2, 9}) {
        CHECK(interpret(graph, {{"x", counting({5})}, {"bounds", longs({start, stop, step})}})
                  .at("y") == sliced_positions(5, start, stop, step));
      }
    }
  }
}

TEST_CASE("padding") {
  const Tensor given = floats({1, 2, 3});
  CHECK(run(given, FORMULA(pad(x, {2}, {-1}, 9))) == floats({9, 9, 1, 2}));
  CHECK(run(given, FORMULA(pad(x, {-4}, {2}, 9))) == floats({9}));
  CHECK(run(given, FORMULA(pad(x, {2}, {1}, PadMode::edge))) == floats({1, 1, 1, 2, 3, 3}));
  CHECK(run(given, FORMULA(pad(x, {4}, {1}, PadMode::reflect))) ==
        floats({1, 2, 3, 2, 1, 2, 3, 2}));
  CHECK(run(given, FORMULA(pad(x, {3}, {-1}, PadMode::wrap))) == floats({2, 1, 2, 1, 2}));
  CHECK(run(floats({7}), FORMULA(pad(x, {1}, {1}, PadMode::reflect))) == floats({7, 7, 7}));
}

TEST_CASE("evenly spaced constant indices become a slice") {
  const Tensor last = Tensor::scalar(-1);
  CHECK(nodes_of({"n", 4}, FORMULA(gather(x, constant(last)))) == "slice reshape");
  CHECK(nodes_of({9}, FORMULA(gather(x, constant(longs({-1, 5, 2}))))) == "slice");
  CHECK(nodes_of({9}, FORMULA(gather(x, constant(longs({0, 1, 3}))))) == "gather");
  CHECK(run(counting({3, 2}), FORMULA(gather(x, constant(last)))) == floats({4, 5}));
  CHECK(run(counting({9}), FORMULA(gather(x, constant(longs({-1, 5, 2}))))) == floats({8, 5, 2}));
  CHECK(run(counting({9}), FORMULA(gather(x, constant(longs({-1, 0, 1}))))) == floats({8, 0, 1}));
  CHECK_THROWS_AS(run(counting({3}), FORMULA(gather(x, constant(longs({3}))))), InputError);
}

TEST_CASE("indexing by element and by coordinates") {
  const Tensor given = counting({2, 3});
  const Tensor columns = longs({2, 1}, {-1, 0});
  const Tensor points = longs({2, 2}, {1, -1, 0, 1});
  CHECK(run(given, FORMULA(gather_elements(x, constant(columns), 1))) == floats({2, 1}, {2, 3}));
  CHECK(run(given, FORMULA(gather_nd(x, constant(points)))) == floats({5, 1}));
  CHECK(run(given, FORMULA(gather_nd(x, constant(columns), 1))) == floats({2, 3}));
  CHECK(run(given, FORMULA(scatter_nd(x, constant(points), constant(floats({8, 9}))))) ==
        floats({2, 3}, {0, 9, 2, 3, 4, 8}));
  CHECK(run(given, FORMULA(scatter_elements(x, constant(columns), constant(floats({2, 1}, {5, 6})),
                                            1, Reduction::product))) ==
        floats({2, 3}, {0, 1, 10, 18, 4, 5}));
  // Column 3 of row 0 would be a valid offset in the flattened tensor.
  CHECK_THROWS_WITH(run(given, FORMULA(gather_elements(x, constant(longs({1, 1}, {3})), 1))),
                    ContainsSubstring("index 3 is out of range"));
}

TEST_CASE("nonzero finds coordinates") {
  CHECK(run(floats({2, 2}, {0, not_a_number, 3, -0.0F}), FORMULA(nonzero(x))) ==
        longs({2, 2}, {0, 1, 1, 0}));
  CHECK(run(floats({0, 0}), FORMULA(nonzero(x))) == Tensor(i64, {1, 0}));
}

TEST_CASE("argsort is stable, and NaN is the largest") {
  const Tensor given = floats({2, not_a_number, 1, 2});
  CHECK(run(given, FORMULA(argsort(x))) == longs({2, 0, 3, 1}));
  CHECK(run(given, FORMULA(argsort(x, 0, true))) == longs({1, 0, 3, 2}));
  CHECK(run(Tensor::of<std::uint64_t>({2, 2}, {~0ULL, 1, 2, 3}), FORMULA(argsort(x, 0))) ==
        longs({2, 2}, {1, 0, 0, 1}));
}

}  // namespace
}  // namespace tenon::test
