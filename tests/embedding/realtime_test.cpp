#include <dlfcn.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <mutex>

#include "allocations.hpp"
#include "models.hpp"

namespace {
constinit std::atomic<int> lock_count = 0;
}

// Stands in for the C library's, in every library of this process.
extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  ++lock_count;
  return reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"))(mutex);
}

namespace tenon::test {
namespace {

/// What `work` does that a real-time thread must not. It runs in a copy of this process, so it is
/// still the first call there, and the kernel ends that copy at any system call.
std::string offences(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    const std::int64_t allocations = command::allocation_count();
    const int locks = lock_count;
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) _exit(3);
    work();
    syscall(SYS_exit, command::allocation_count() != allocations ? 1 : lock_count != locks ? 2 : 0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  if (!WIFEXITED(status)) return "a system call";
  return std::array{"", "an allocation", "a lock", "no way to watch"}.at(WEXITSTATUS(status));
}

TEST_CASE("the watch over real time sees each offence") {
  static std::vector<int> list;
  static std::mutex mutex;
  list.resize(10);
  list = std::vector<int>();
  CHECK(!offences([] { list.resize(10); }).empty());
  CHECK(offences([] { const std::scoped_lock lock(mutex); }) == "a lock");
  CHECK(offences([] { getppid(); }) == "a system call");
}

void check_realtime(const Graph& graph, Tensors inputs) {
  const Program program = compile(graph, {.threads = 2, .realtime = true});
  const Tensor arena(u8, {program.required_bytes({{"n", 100}})});
  const std::span memory(const_cast<std::byte*>(arena.data()), arena.size());
  std::array contexts{Context(program), Context(program, memory)};
  const std::stop_source source;
  for (const int n : {3, 100, 0, 17}) {
    CAPTURE(n);
    Tensor& x = inputs["x"] = Random(n).inputs(graph, {{"n", n}}).at("x");
    const Tensor expected = interpret(graph, inputs).at("y");
    std::array ys{x.clone(), x.clone()};
    for (Context& context : contexts) {
      context.bind("y", view(ys[0]));
      for (const auto& [name, input] : inputs) context.bind(name, view(input));
      if (n == 17) context.run(Random(1).inputs(graph, {{"n", 2}}));
      CHECK(offences([&] {
              context.run();
              context.bind("y", view(ys[1]));
              context.run(source.get_token());
            }).empty());
      context.run();
      CHECK_CLOSE(ys[0], expected, rounding);
    }
  }
}

TEST_CASE("a real-time run does not allocate, lock or call the system, from the first on") {
  check_realtime(encoder(), {});
  for (const std::int64_t limit : {0, 3, 100})
    check_realtime(nested_control_flow(), {{"limit", Tensor::scalar(limit)}});
}

TEST_CASE("nor do state, its reset, and an output that is not bound") {
  Graph graph = encoder();
  graph.output("sums", sum(graph.find("y"), {1}));
  Context context(compile(graph, {.realtime = true}));
  context.tie("y", "x", Random(1).tensor(f32, {5, 64}));
  CHECK(offences([&] {
          context.run();
          context.run();
          context.output("sums");
          context.reset();
          context.run();
        }).empty());
}

TEST_CASE("the required bytes are exactly enough, and the Context takes no others") {
  const Graph graph = nested_control_flow();
  const Program program = compile(graph, {.realtime = true});
  const std::int64_t bytes = program.required_bytes({{"n", 500}});
  Tensor arena(u8, {bytes});
  Tensor x = Random(1).tensor(f32, {500, 8});
  Tensor y = x.clone();
  const std::int64_t limit = 3;
  const auto run_in = [&](std::int64_t offset, std::int64_t size) {
    const std::int64_t before = memory_in_use();
    Context context(program, {arena.data() + offset, static_cast<std::size_t>(size)});
    context.bind("y", view(y));
    context.bind("x", view(x));
    context.bind("limit", view(&limit, {}));
    context.run();
    return memory_in_use() - before;
  };
  CHECK(run_in(0, bytes) == 0);
  CHECK_THROWS_WITH(run_in(0, bytes - 1), ContainsSubstring("too few"));
  CHECK_THROWS_WITH(run_in(8, bytes - 8), ContainsSubstring("aligned to 64"));
  x = Tensor::borrow({f32, x.extents(), arena.data(), false});
  CHECK_THROWS_WITH(run_in(0, bytes), ContainsSubstring("'x' overlaps the arena"));
  CHECK_THROWS_WITH(program.required_bytes({{"n", 1}, {"m", 1}}), ContainsSubstring("'m'"));
  CHECK_THROWS_WITH(program.required_bytes(), ContainsSubstring("'n'"));
  CHECK_THROWS_WITH(compile(graph).required_bytes({{"n", 1}}), ContainsSubstring("real time"));
}

TEST_CASE("a branch that the sizes do not suit is an error only when it is taken") {
  Graph graph;
  const auto first_five = [](Graph&, auto x) {
    return std::vector{sum(narrow(x[0], 0, 0, 5), {0})};
  };
  const auto all = [](Graph&, auto x) { return std::vector{sum(x[0], {0})}; };
  const Value x = graph.input("x", f32, {"n"});
  graph.output("y", branch(graph.input("few", boolean, {}), {x}, first_five, all)[0]);
  Context context(compile(graph, {.realtime = true}));
  CHECK(context.run({{"x", counting({3})}, {"few", Tensor::scalar(false)}}).at("y") ==
        Tensor::scalar(3.0F));
  CHECK_THROWS_AS(context.run({{"x", counting({3})}, {"few", Tensor::scalar(true)}}), InputError);
}

TEST_CASE("compiling for real time fails, with the reason, where a run would allocate") {
  const auto refuses = [](const std::function<Value(Value, Value)>& build,
                          const std::string& reason) {
    Graph graph;
    const Value x = graph.input("x", f32, {4});
    const Value count = graph.input("count", i64, {});
    const Graph::Scope scope(graph, "culprit");
    graph.output("y", build(x, count));
    CHECK_THROWS_WITH(
        compile(graph, {.realtime = true}),
        ContainsSubstring("node 'culprit' cannot run in real time") && ContainsSubstring(reason));
  };
  refuses([](Value x, Value) { return nonzero(x); }, "C++ code");
  refuses([](Value x, Value count) { return narrow(x, 0, 0, measure(count)[0]); }, "from the data");
  const auto collect = [](const LoopState& state) {
    return LoopStep{.collected = {state.iteration}};
  };
  refuses([&](Value, Value count) { return loop(count, {}, {}, collect)[0]; }, "iterations");
  const auto same = [](Graph&, auto x) { return std::vector{x[0]}; };
  const auto twice = [](Graph&, auto x) { return std::vector{tile(x[0], {2})}; };
  refuses([&](Value x, Value count) { return branch(count > 0, {x}, same, twice)[0]; }, "branches");
}

}  // namespace
}  // namespace tenon::test
