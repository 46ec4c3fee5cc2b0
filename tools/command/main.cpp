#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include <tenon/tools/layout.hpp>

#include "allocations.hpp"
#include "arguments.hpp"

namespace tenon::command {
namespace {

enum Status : int { success = 0, results_differ = 1, failure = 2 };

/// Notes wait for the result, so that a failure leaves one message and nothing else.
void print(const auto& result, const tools::Notes& notes, bool json) {
  for (const std::string& note : notes.all()) {
    fmt::println(json ? stderr : stdout, "note: {}", tools::printable(note));
  }
  if (!json && !notes.all().empty()) fmt::println("");
  fmt::print("{}", json ? tools::as_json(result) : tools::as_text(result));
  if (std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "standard output cannot be written");
  }
}

Status execute(Arguments& arguments, tools::Notes& notes) {
  const tools::ModelOptions& model = arguments.model;
  const auto show = [&](const auto& result) { print(result, notes, arguments.json); };
  switch (arguments.command) {
    case Command::run: show(run_model(model, arguments.output_folder, notes)); break;
    case Command::inspect: show(inspect_model(model, arguments.inspect, notes)); break;
    case Command::bench:
      arguments.bench.timing.count_allocations = allocation_count;
      show(bench_model(model, arguments.bench, notes));
      break;
    case Command::compare:
      const Comparison comparison = compare_model(model, arguments.tolerance, notes);
      show(comparison);
      return comparison.agrees() ? success : results_differ;
  }
  return success;
}

Status fail(std::string_view message) {
  std::fputs(fmt::format("error: {}\n", tools::printable_lines(message)).c_str(), stderr);
  return failure;
}

}  // namespace
}  // namespace tenon::command

int main(int count, char** words) {
  using namespace tenon::command;
  try {
    tenon::tools::Notes notes;
    std::optional<Arguments> arguments = parse_arguments(count, words, notes);
    return arguments ? execute(*arguments, notes) : success;
  } catch (const std::bad_alloc&) {
    return fail("out of memory; try smaller sizes");
  } catch (const std::exception& error) {
    return fail(error.what());
  }
}
