#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include <tenon/memory_limit.hpp>
#include <tenon/tools/layout.hpp>

#include "allocations.hpp"
#include "arguments.hpp"

namespace tenon::command {
namespace {

enum Status : int { success = 0, results_differ = 1, failure = 2 };

/// Notes wait for the result, so that a failure leaves one message and nothing else.
void print(const auto& result, const tools::Notes& notes, const Arguments& arguments) {
  const bool is_for_programs = arguments.json || arguments.inspect.graphviz;
  for (const std::string& note : notes.all()) {
    fmt::println(is_for_programs ? stderr : stdout, "note: {}", tools::printable(note));
  }
  if (!is_for_programs && !notes.all().empty()) fmt::println("");
  fmt::print("{}", arguments.json ? tools::as_json(result) : tools::as_text(result));
  if (std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "standard output cannot be written");
  }
}

Status execute(Arguments& arguments, tools::Notes& notes) {
  if (arguments.memory_limit) set_memory_limit(*arguments.memory_limit);
  const tools::ModelOptions& model = arguments.model;
  const std::optional<std::filesystem::path>& html = arguments.html_file;
  const auto show = [&](const auto& result) { print(result, notes, arguments); };
  switch (arguments.command) {
    case Command::run: show(run_model(model, arguments.output_folder, notes)); break;
    case Command::optimize: show(optimize_model(model, arguments.output_file, notes)); break;
    case Command::export_:
      show(export_files(model, arguments.output_file, arguments.cpu, notes));
      break;
    case Command::inspect:
      if (html) write_page(*html, model, model.sizes);
      show(inspect_model(model, arguments.inspect, notes));
      break;
    case Command::bench: {
      arguments.bench.timing.count_allocations = allocation_count;
      const tools::Benchmark benchmark = bench_model(model, arguments.bench, notes);
      const tools::Measurement& first = benchmark.measurements.front();
      if (html) write_page(*html, model, first.sizes, &first);
      show(benchmark);
      break;
    }
    case Command::compare:
      const tools::Check check = check_model(model, arguments.check, notes);
      if (html) write_page(*html, model, check.shown().sizes, nullptr, &check.shown().comparison);
      show(check);
      return check.agrees() ? success : results_differ;
  }
  return success;
}

Status fail(std::string_view message) {
  std::fputs(fmt::format("error: {}\n", tools::printable(message)).c_str(), stderr);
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
