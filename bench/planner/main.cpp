// Plans the buffers of a CSV file within a time limit. The planner itself never sees a clock.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <limits>
#include <stdexcept>

#include <tenon/alloc/validate.hpp>

#include "table.hpp"

namespace tenon::bench {
namespace {

constexpr std::string_view usage =
    "usage: tenon-plan-bench IN.csv [--seconds S] [--output OUT.csv]";
/// The rest of the time is for checking the plan and writing it.
constexpr double share_for_search = 0.95;

struct Options {
  std::string input;
  std::string output;
  double seconds = 1;
};

[[noreturn]] void reject(std::string_view complaint) {
  throw std::runtime_error(fmt::format("{}; {}", complaint, usage));
}

double parse_seconds(std::string_view text) {
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
  if (error != std::errc() || end != text.end() || !std::isfinite(seconds) || seconds < 0) {
    reject(fmt::format("--seconds needs a number of 0 or more, and not '{}'", text));
  }
  return seconds;
}

Options parse(std::span<const std::string_view> arguments) {
  Options options;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string_view argument = arguments[index];
    const auto value = [&] {
      if (++index == arguments.size()) reject(fmt::format("{} needs a value", argument));
      return arguments[index];
    };
    if (argument == "--seconds") {
      options.seconds = parse_seconds(value());
    } else if (argument == "--output") {
      options.output = value();
    } else if (argument.starts_with('-') || !options.input.empty()) {
      reject(fmt::format("'{}' is not expected", argument));
    } else {
      options.input = argument;
    }
  }
  if (options.input.empty()) reject("there is no file to plan");
  return options;
}

void run(const Options& options) {
  const auto elapsed = [start = std::chrono::steady_clock::now()] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const Table table = read_table(options.input);
  const alloc::Budget budget{
      .effort = std::numeric_limits<std::int64_t>::max(),
      .should_stop = [&] { return elapsed() >= options.seconds * share_for_search; }};
  const alloc::Plan plan = alloc::plan(table.requests, table.alignment, budget);
  if (const auto fault = alloc::find_fault(table.requests, plan, table.alignment)) {
    throw std::logic_error(fmt::format("the planner is at fault: {}", *fault));
  }
  if (!options.output.empty()) write_table(options.output, table, plan);

  const std::int64_t bound = alloc::lower_bound(table.requests, table.alignment);
  const double excess =
      bound == 0 ? 0 : static_cast<double>(plan.bytes - bound) / static_cast<double>(bound);
  fmt::println("{} buffers in {} bytes, {:.2f}% above the lower bound of {}, in {:.3f} s",
               table.requests.size(), plan.bytes, 100 * excess, bound, elapsed());
}

}  // namespace
}  // namespace tenon::bench

int main(int count, char** words) try {
  const std::vector<std::string_view> arguments(words + 1, words + count);
  if (std::ranges::contains(arguments, "--help")) {
    fmt::println("{}", tenon::bench::usage);
    return 0;
  }
  tenon::bench::run(tenon::bench::parse(arguments));
} catch (const std::exception& error) {
  fmt::println(stderr, "error: {}", error.what());
  return 2;
}
