// The parts that the reports are made of.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include <support/literals.hpp>
#include <tenon/tools/layout.hpp>
#include <tenon/tools/run.hpp>

namespace tenon::tools {
namespace {

using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;

TEST_CASE("control characters and invalid UTF-8 are escaped, and nothing else is") {
  CHECK(printable("größe \"a\\b\"") == "größe \"a\\b\"");
  CHECK(printable("a\x1b[2J\r\n\x7f") == "a\\x1b[2J\\r\\n\\x7f");
  CHECK(printable("\xff \xc2\x9b") == "\\xff \\x9b");
  CHECK(printable_lines("a\tb\nc\n") == "a\\tb\nc\n");
}

TEST_CASE("quantities have three digits and a unit") {
  CHECK(human_time(Seconds(12e-9)) == "12.0 ns");
  CHECK(human_time(Seconds(999.7e-6)) == "1.00 ms");
  CHECK(human_time(Seconds(4000)) == "4000 s");
  CHECK(human_bytes(1023) == "1023 B");
  CHECK(human_bytes(3 << 19) == "1.50 MiB");
}

TEST_CASE("a long list is shortened") {
  const std::vector<std::string> names{"layer/one", "layer/one", "layer/two", "layer/three"};
  CHECK(shortened_list(names, 80) == "layer/one, layer/two, layer/three");
  CHECK(shortened_list(names, 20) == "layer/one, layer/two +1 more");
  CHECK(shortened_list(names, 7) == ".../one +2 more");
}

TEST_CASE("a table aligns by what the terminal shows, and drops empty columns") {
  Table table({"name", "unused", ">size"});
  table.add({"größe", "", "1"});
  table.add({"a\n", "", "12345"});
  CHECK(table.text() ==
        "  name    size\n"
        "  größe      1\n"
        "  a\\n    12345\n");
}

TEST_CASE("a histogram gives quantiles to within its resolution") {
  Histogram histogram;
  for (int time = 1000; time > 0; --time) histogram.add(std::chrono::microseconds(time));
  const auto check = [&](double fraction, double seconds) {
    CHECK_THAT(histogram.quantile(fraction).count(), WithinRel(seconds, 5e-4));
  };
  check(0, 1e-6);
  check(0.5, 500e-6);
  check(0.99, 990e-6);
  check(1, 1000e-6);
}

TEST_CASE("only short calls are timed in batches") {
  CHECK(batch_size(Seconds(2e-6)) == 1);
  CHECK(batch_size(Seconds(40e-9)) == 100);
}

TEST_CASE("allocations are counted for each measured call, without the warm-up") {
  std::int64_t allocations = 0;
  const Timing timing =
      time_calls([&] { allocations += 3; },
                 {.duration = Seconds(1e-3), .count_allocations = [&] { return allocations; }});
  CHECK(timing.allocations_per_call == 3);
  CHECK(allocations > 3 * timing.calls());
}

TEST_CASE("random inputs are standard normal, or 0 and 1, and follow their seed") {
  const Tensor normal = random_tensor(f64, {10'000}, 1, 0);
  double squares = 0;
  for (const double element : normal.elements<double>()) squares += element * element;
  CHECK_THAT(summarise("", normal).mean, WithinAbs(0, 0.05));
  CHECK_THAT(squares / 10'000, WithinAbs(1, 0.05));
  CHECK(normal == random_tensor(f64, {10'000}, 1, 0));
  CHECK(normal != random_tensor(f64, {10'000}, 2, 0));
  CHECK(normal != random_tensor(f64, {10'000}, 1, 1));

  const OutputSummary integers = summarise("", random_tensor(i32, {100}, 1, 0));
  CHECK(integers.minimum == 0);
  CHECK(integers.maximum == 1);
}

TEST_CASE("a summary counts NaN and infinity apart from the rest") {
  const OutputSummary summary =
      summarise("y", test::floats({test::not_a_number, -1, -test::infinity, 5, test::infinity}));
  CHECK(std::vector{summary.minimum, summary.maximum, summary.mean} == std::vector{-1.0, 5.0, 2.0});
  CHECK(summary.nan_count == 1);
  CHECK(summary.infinity_count == 2);
}

}  // namespace
}  // namespace tenon::tools
