#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include <tenon/tools/reports.hpp>

namespace tenon::command {

enum class Command : std::uint8_t { run, inspect, bench, compare, optimize, export_ };

struct Arguments {
  Command command = Command::run;
  tools::ModelOptions model;
  bool json = false;
  std::optional<std::int64_t> memory_limit;
  std::optional<std::filesystem::path> html_file;

  // Each of these is for one command.
  std::optional<std::filesystem::path> output_folder;
  tools::InspectOptions inspect;
  tools::BenchOptions bench;
  tools::CheckOptions check;
  std::filesystem::path output_file;
  std::string cpu;
};

/// Gives nothing if help or the version was asked for, and has then printed it. Throws InputError
/// for any misuse.
std::optional<Arguments> parse_arguments(int count, const char* const* words, tools::Notes& notes);

}  // namespace tenon::command
