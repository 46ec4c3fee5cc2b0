#include <tenon/tools/layout.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <ranges>
#include <set>

namespace tenon::tools {
namespace {

/// `amount` in the first of `units`, each `step` times the last, that brings it below 1000.
std::string in_units(double amount, double step, std::span<const char* const> units) {
  for (; amount >= 999.5 && units.size() > 1; units = units.subspan(1)) amount /= step;
  const int decimals = amount < 9.995 ? 2 : amount < 99.95 ? 1 : 0;
  return fmt::format("{:.{}f} {}", amount, decimals, units.front());
}

/// The columns that `text` takes on a terminal, found from how much fmt would pad it.
std::size_t display_width(std::string_view text) {
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

/// Keeps the end, which is where the names of a model's nodes differ.
std::string last_part(std::string_view text, std::size_t width) {
  if (text.size() <= width) return std::string(text);
  text.remove_prefix(text.size() - width + 3);
  const auto is_inside_character = [](char byte) { return (byte & 0xC0) == 0x80; };
  return fmt::format(
      "...{}", std::string_view(std::ranges::find_if_not(text, is_inside_character), text.end()));
}

}  // namespace

std::string printable(std::string_view text) {
  // fmt knows what to escape, but it also quotes, and escapes quotes and backslashes.
  const std::string quoted = fmt::format("{:?}", text);
  std::string result;
  for (std::size_t k = 1; k + 1 < quoted.size(); ++k) {
    if (quoted[k] == '\\' && (quoted[k + 1] == '"' || quoted[k + 1] == '\\')) ++k;
    result += quoted[k];
  }
  return result;
}

std::string printable_lines(std::string_view text) {
  const auto escape = [](auto line) { return printable(std::string_view(line)); };
  return fmt::to_string(
      fmt::join(text | std::views::split('\n') | std::views::transform(escape), "\n"));
}

std::string human_time(Seconds time) {
  return in_units(time.count() * 1e9, 1000, std::array{"ns", "us", "ms", "s"});
}

std::string human_bytes(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  return in_units(bytes / 1024.0, 1024, std::array{"KiB", "MiB", "GiB", "TiB"});
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shortened_list(std::span<const std::string> items, std::size_t width) {
  std::string text;
  std::set<std::string_view> seen;
  int omitted = 0;
  for (const std::string& item : items) {
    if (!seen.insert(item).second) continue;
    if (seen.size() == 1) {
      text = last_part(item, width);
    } else if (omitted == 0 && text.size() + item.size() + 2 <= width) {
      text += ", " + item;
    } else {
      ++omitted;
    }
  }
  return omitted > 0 ? fmt::format("{} +{} more", text, omitted) : text;
}

std::string section(std::string_view title, const Table& table) {
  return fmt::format("{}\n{}\n", printable(title), table.text());
}

std::string at_sizes(const Bindings& sizes) {
  std::string text;
  for (const auto& [symbol, size] : sizes) {
    text += fmt::format("{} {}={}", text.empty() ? " at" : ",", symbol, size);
  }
  return text;
}

std::string short_summary(const StepDescription& step) {
  constexpr std::size_t summary_width = 32;
  if (step.summary.size() <= summary_width) return step.summary;
  return step.summary.substr(0, step.summary.rfind(' ', summary_width - 4)) + " ...";
}

std::string short_origins(const StepDescription& step) {
  return shortened_list(step.origins, 36);
}

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    is_right_aligned_.push_back(heading.starts_with('>'));
    if (is_right_aligned_.back()) heading.erase(0, 1);
  }
  add(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
  cells.resize(is_right_aligned_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  std::vector<std::string> lines(rows_.size());
  for (std::size_t column = 0; column < is_right_aligned_.size(); ++column) {
    const auto cells =
        rows_ | std::views::transform([&](auto& row) { return std::string_view(row[column]); });
    if (std::ranges::all_of(cells | std::views::drop(1), &std::string_view::empty)) continue;
    const std::size_t width = std::ranges::max(cells | std::views::transform(display_width));
    for (auto&& [line, cell] : std::views::zip(lines, cells)) {
      line += is_right_aligned_[column] ? fmt::format("  {:>{}}", cell, width)
                                        : fmt::format("  {:<{}}", cell, width);
    }
  }
  std::string text;
  for (std::string& line : lines) {
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) text += line + '\n';
  }
  return text;
}

}  // namespace tenon::tools
