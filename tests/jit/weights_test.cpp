// Who holds a weight before, during and after compiling.
#include <tenon/internal/pages.hpp>

#include "compiled.hpp"

namespace tenon::test {
namespace {

constexpr std::int64_t rows = 20'000;
constexpr std::int64_t columns = 64;
constexpr std::int64_t table_bytes = rows * columns * 4;

Tensor table_at(std::shared_ptr<std::byte> memory) {
  Tensor table(f32, {rows, columns}, std::move(memory));
  std::ranges::copy(std::views::iota(0, int{rows * columns}), table.elements<float>().begin());
  return table;
}

Graph look_up(Tensor table) {
  Graph graph;
  const Value ids = graph.input("ids", i64, {2});
  graph.output("y", gather(graph.constant(std::move(table)), ids));
  return graph;
}

const Tensors ids{{"ids", Tensor::of<std::int64_t>({2}, {3, rows - 1})}};

TEST_CASE("a large table in Tenon's own pages is shared, and lasts as long as the program") {
  std::shared_ptr<std::byte> memory = allocate_pages(table_bytes);
  const std::weak_ptr<std::byte> watched = memory;
  const std::byte* start = memory.get();
  Graph graph = look_up(table_at(std::move(memory)));
  const Tensors expected = interpret(graph, ids);
  {
    const Program program = compile(std::move(graph));
    CHECK_FALSE(watched.expired());
    CHECK(Context(program).run(ids) == expected);
  }
  CHECK(watched.expired());
  CHECK_FALSE(starts_pages(start));
}

TEST_CASE("a weight that the optimiser computes lies in pages of its own") {
  Graph graph;
  graph.output("y", -graph.constant(table_at(allocate(table_bytes))));
  const Graph folded = run_passes(graph, default_passes()).graph;
  CHECK(starts_pages(folded.outputs().front().value.constant()->data()));
  CHECK_FALSE(starts_pages(allocate(table_bytes).get()));
}

TEST_CASE("a borrowed default is copied") {
  Tensor value = Tensor::scalar(1.0F);
  Graph graph;
  graph.output("y", graph.input("x", f32, {}, Tensor::borrow(view(value))));
  const Program program = compile(graph);
  value.elements<float>()[0] = 2;
  CHECK(Context(program).run({}).at("y") == Tensor::scalar(1.0F));
}

TEST_CASE("a borrowed table is copied") {
  Tensor table = table_at(allocate_pages(table_bytes));
  const Tensors expected = interpret(look_up(table), ids);
  const Program program = compile(look_up(Tensor::borrow(view(table))));
  std::ranges::fill(table.elements<float>(), 0);
  CHECK(Context(program).run(ids) == expected);
}

TEST_CASE("compiling frees the packed weights of a graph only if it is given the graph") {
  std::shared_ptr<std::byte> memory = allocate_pages(table_bytes);
  const std::weak_ptr<std::byte> watched = memory;
  Graph graph;
  const Value x = graph.input("x", f32, {8, rows});
  graph.output("y", matmul(x, graph.constant(table_at(std::move(memory)))));

  const Program first = compile(graph);
  CHECK_FALSE(watched.expired());
  const Tensors inputs = Random(1).inputs(graph, {});
  const Program second = compile(std::move(graph));
  CHECK(watched.expired());
  CHECK(Context(second).run(inputs) == Context(first).run(inputs));
}

}  // namespace
}  // namespace tenon::test
