// Input past a limit gets a clear error, and leaves the process usable.
#include <tenon/tenon.hpp>

#include "process.hpp"

namespace tenon::test {
namespace {

class LowerLimit {
 public:
  explicit LowerLimit(std::int64_t room) { set_memory_limit(memory_in_use() + room); }
  LowerLimit(const LowerLimit&) = delete;
  LowerLimit& operator=(const LowerLimit&) = delete;
  ~LowerLimit() { set_memory_limit(previous_); }

 private:
  std::int64_t previous_ = memory_limit();
};

TEST_CASE("a context works again after running out of memory, and gives all of it back") {
  const std::int64_t before = memory_in_use();
  {
    Graph graph;
    const Value x = graph.input("x", f32, {"n"});
    graph.output("y", sum(cumulative_sum(flatten(unsqueeze(x, {1}) * x), 0), {0}));
    Context context(compile(graph));
    const LowerLimit limit(8 << 20);
    const Tensors large{{"x", Tensor::zeros(f32, {4000})}};
    for (int round = 0; round < 2; ++round) {
      CHECK_THROWS_WITH(context.run(large), ContainsSubstring("out of memory"));
      CHECK_THROWS_WITH(interpret(graph, large), ContainsSubstring("out of memory"));
      CHECK(context.run({{"x", floats({1, 2})}}).at("y") == Tensor::scalar(18.0F));
    }
  }
  CHECK(memory_in_use() == before);
}

TEST_CASE("an endless loop that collects stops at the memory limit") {
  Graph graph;
  const Value x = graph.input("x", f32, {1000});
  graph.output("y", loop(dimension(graph, past_end), {}, {x}, [](const LoopState& state) {
                 return LoopStep{.collected = {-state.arguments[0]}};
               })[0]);
  Context context(compile(graph));
  const LowerLimit limit(8 << 20);
  CHECK_THROWS_WITH(context.run({{"x", counting({1000})}}), ContainsSubstring("out of memory"));
  CHECK_THROWS_WITH(interpret(graph, {{"x", counting({1000})}}),
                    ContainsSubstring("out of memory"));
}

TEST_CASE("the command names the cause for a model that is past a limit") {
  const auto filled = [](const std::string& sizes) {
    return "() => (y) { s = Constant<value_ints = [" + sizes + "]>() y = ConstantOfShape(s) }";
  };
  const std::pair<std::string, std::string> cases[] = {
      {filled("65536, 65536, 65536"), "out of memory"},
      {"(float[65536, 65536, 65536] x) => (y) { y = Neg(x) }", "out of memory"},
      {filled("2000000000, 2000000000, 2000000000"), "too many elements"},
      {filled("1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1"), "16"},
      {"(float[3] x) => (y) { i = Constant<value_ints = [0, 7, 1]>() y = Gather(x, i) }",
       "out of range"},
  };
  for (const auto& [graph, cause] : cases) {
    for (const std::string engine : {"jit", "interpreter"}) {
      const Folder folder;
      const Outcome outcome = run_tenon({"run", write_model(folder, graph), "--engine", engine});
      CAPTURE(graph, engine);
      CHECK(outcome.status == 2);
      CHECK_THAT(outcome.errors, ContainsSubstring(cause));
    }
  }
  const Folder folder;
  const std::string model = write_model(folder, filled("1024, 1024"));
  CHECK(run_tenon({"run", model, "--memory-limit", "16"}).status == 0);
  CHECK_THAT(run_tenon({"run", model, "--memory-limit", "3"}).errors,
             ContainsSubstring("limit of 3145728"));
}

}  // namespace
}  // namespace tenon::test
