// The pieces of a readable report: safe text, human units and aligned tables.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tenon/program.hpp>
#include <tenon/tools/timing.hpp>

namespace tenon::tools {

/// `text` with control characters and invalid UTF-8 written as escapes. Names come from files, and
/// must not command the terminal.
std::string printable(std::string_view text);
/// The same, but line breaks stay.
std::string printable_lines(std::string_view text);

/// Three significant digits and a unit, as in "12.5 ms".
std::string human_time(Seconds time);
/// As in "640 B" or "1.50 MiB".
std::string human_bytes(std::int64_t bytes);
/// As in "1 step" or "3 steps".
std::string counted(std::int64_t count, std::string_view noun);

/// As many of the distinct `items` as fit in about `width` characters, and then a count of the
/// rest. The first always appears, without its start if it is too long.
std::string shortened_list(std::span<const std::string> items, std::size_t width);

/// As in " at batch=8, length=64", or nothing.
std::string at_sizes(const Bindings& sizes);
/// The first words of what a step computes, and the first of its nodes.
std::string short_summary(const StepDescription& step);
std::string short_origins(const StepDescription& step);

/// Indented, aligned columns. It makes its cells printable, and leaves out columns with none.
class Table {
 public:
  /// A heading that starts with '>' aligns its column to the right. Headings may all be empty.
  explicit Table(std::vector<std::string> headings);

  /// Cells left out at the end are empty.
  void add(std::vector<std::string> cells);
  std::string text() const;

 private:
  std::vector<bool> is_right_aligned_;
  std::vector<std::vector<std::string>> rows_;  ///< The headings come first.
};

/// A title, the table, and a blank line.
std::string section(std::string_view title, const Table& table);

}  // namespace tenon::tools
