// What each primitive gives, assumes and refuses, and the contents that a graph tracks.
#include "printing.hpp"

namespace tenon {
namespace {

using namespace primitive;
using Catch::Matchers::ContainsSubstring;
using enum ScalarOperation;

const Dim n = "n";

struct Builder {
  Value input(Shape shape, ElementType type = f32) {
    return graph.input("x" + std::to_string(graph.inputs().size()), type, std::move(shape));
  }
  Value emit(Primitive primitive, std::vector<Value> operands = {}) {
    return graph.add(std::move(primitive), std::move(operands)).result();
  }
  std::string type(Primitive primitive, std::vector<Value> operands) {
    return format_as(emit(std::move(primitive), std::move(operands)).type());
  }
  Value list(const Shape& dims) { return emit(Dimensions{dims, {std::ssize(dims)}}); }

  Graph graph;
};

TEST_CASE_METHOD(Builder, "each primitive has its shape") {
  const Value x = input({n, 6});
  const Value indices = input({2, 5}, i32);
  CHECK(type(Elementwise{less}, {x, input({4, 1, 1})}) == "bool[4, n, 6]");
  CHECK(type(Elementwise{cast, u8}, {x}) == "u8[n, 6]");
  CHECK(type(Reshape{{2 * n, 3}}, {x}) == "f32[2*n, 3]");
  CHECK(type(Transpose{{1, 0}}, {x}) == "f32[6, n]");
  CHECK(type(Broadcast{{2, n, 6}}, {x}) == "f32[2, n, 6]");
  CHECK(type(Slice{{0, 5}, {1, -2}, {n, 3}}, {x}) == "f32[n, 3]");
  CHECK(type(Pad{{1, 0}, {2, 1}}, {x, input({})}) == "f32[n + 3, 7]");
  CHECK(type(Concat{0}, {x, x}) == "f32[2*n, 6]");
  CHECK(type(Window{1, 2, 2, 3}, {x}) == "f32[n, 2, 2]");
  CHECK(type(Gather{1}, {x, indices}) == "f32[n, 2, 5]");
  CHECK(type(Scatter{1}, {x, indices, input({n, 2, 5})}) == "f32[n, 6]");
  CHECK(type(Reduce{Reduction::sum, {0}}, {x}) == "f32[1, 6]");
  CHECK(type(Scan{Reduction::sum, 0}, {x}) == "f32[n, 6]");
  CHECK(type(MatMul{}, {x, input({3, 6, 4})}) == "f32[3, n, 4]");
  CHECK(type(Conv{{2}, {1}, {1}, {1}, 2}, {input({n, 4, 9}), input({6, 2, 3})}) == "f32[n, 6, 5]");
  CHECK(graph.requirements().empty());
}

TEST_CASE_METHOD(Builder, "unfit operands are refused") {
  const Value x = input({2, 6});
  const auto refuses = [&](Primitive primitive, std::vector<Value> operands, const char* why) {
    CHECK_THROWS_WITH(emit(std::move(primitive), std::move(operands)), ContainsSubstring(why));
  };
  refuses(Elementwise{add}, {x}, "takes 2 operands");
  refuses(Elementwise{add}, {x, input({6}, i32)}, "element types must agree");
  refuses(Elementwise{exp}, {input({}, i32)}, "not defined on i32");
  refuses(Elementwise{select}, {x, x, x}, "condition must be boolean");
  refuses(Reshape{{5}}, {x}, "12 is not 5");
  refuses(Transpose{{0, 0}}, {x}, "each axis once");
  refuses(Broadcast{{4, 6}}, {x}, "only an axis of size 1");
  refuses(Slice{{0, 2}, {1, 2}, {2, 3}}, {x}, "within its axis");
  refuses(Pad{{0, -1}, {0, 0}}, {x, input({})}, "must not be negative");
  refuses(Concat{0}, {x, input({2, 5})}, "other axes must agree");
  refuses(Window{1, 7}, {x}, "window must fit");
  refuses(Gather{0}, {x, x}, "indices must be integers");
  refuses(Gather{2}, {x, input({}, i64)}, "no axis 2");
  refuses(Reduce{Reduction::sum, {1, 0}}, {x}, "rising order");
  refuses(MatMul{}, {x, x}, "inner sizes must agree");
  refuses(Conv{{1}, {1}, {0}, {0}}, {input({1, 4, 9}), input({6, 3, 3})}, "input's channels");
  refuses(If{}, {input({}, boolean)}, "region is missing");
}

TEST_CASE_METHOD(Builder, "an error names the user's node and the shapes") {
  const std::vector operands{input({2, 3}), input({4})};
  const Graph::Scope scope(graph, "block/sum");
  CHECK_THROWS_WITH(emit(Elementwise{add}, operands),
                    "node 'block/sum' (add of f32[2, 3] and f32[4]): the sizes must agree or be a "
                    "fixed 1, but 3 is not 4");
}

TEST_CASE_METHOD(Builder, "what cannot be proved is required, once") {
  const std::vector operands{input({n}), input({8})};
  CHECK(type(Elementwise{add}, operands) == "f32[8]");
  CHECK(type(Elementwise{multiply}, operands) == "f32[8]");
  REQUIRE(graph.requirements().size() == 1);
  CHECK(graph.requirements()[0].left == n);
  CHECK(graph.requirements()[0].right == 8);
}

TEST_CASE_METHOD(Builder, "contents follow a shape through movement and arithmetic") {
  const Value shape = list({n, 12, 32});
  const Value last = emit(Gather{0}, {shape, list({-1, 1})});
  CHECK(last.contents() == Shape{32, 12});
  const Value width = emit(Reduce{Reduction::product, {0}}, {last});
  const Value joined = emit(Concat{0}, {emit(Slice{{0}, {1}, {1}}, {shape}), width});
  CHECK(joined.contents() == Shape{n, 384});
  const Value missing = emit(Elementwise{equal}, {joined, list({-1})});
  CHECK(emit(Elementwise{select}, {missing, list({1}), joined}).contents() == Shape{n, 384});
}

TEST_CASE_METHOD(Builder, "contents are dropped where tensors and dimensions would differ") {
  CHECK(!input({2}, i64).contents());
  CHECK(!emit(Elementwise{divide}, {list({-7}), list({2})}).contents());
  CHECK(!emit(Elementwise{cast, i8}, {list({n})}).contents());
  CHECK(!emit(Elementwise{equal}, {list({n}), list({3})}).contents());
  CHECK(!emit(Elementwise{multiply}, {list({1LL << 62}), list({4})}).contents());
  CHECK(!emit(Gather{0}, {list({1, 2}), list({2})}).contents());
  CHECK(!emit(Iota{max_tracked_elements + 1}).contents());
  // The largest u64 reads as -1, which no u64 holds.
  CHECK(!graph.constant(Tensor::scalar(~std::uint64_t{0})).contents());
}

}  // namespace
}  // namespace tenon
