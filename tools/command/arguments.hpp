#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include <tenon/tools/reports.hpp>

namespace tenon::command {

enum class Command : std::uint8_t { run, inspect, bench, compare };

struct Arguments {
  Command command = Command::run;
  tools::ModelOptions model;
  bool json = false;

  // Each of these is for one command.
  std::optional<std::filesystem::path> output_folder;
  tools::InspectOptions inspect;
  tools::BenchOptions bench;
  Tolerance tolerance;
};

/// Gives nothing if help or the version was asked for, and has then printed it. Throws InputError
/// for any misuse.
std::optional<Arguments> parse_arguments(int count, const char* const* words, tools::Notes& notes);

}  // namespace tenon::command
