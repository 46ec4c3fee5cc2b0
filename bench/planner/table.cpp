#include "table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <fstream>
#include <optional>
#include <stdexcept>

namespace tenon::bench {
namespace {

using Fields = std::vector<std::string_view>;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

template <class... Arguments>
void expect(bool condition, fmt::format_string<Arguments...> complaint, Arguments&&... arguments) {
  if (condition) return;
  throw std::runtime_error(fmt::format(complaint, std::forward<Arguments>(arguments)...));
}

/// Splits at the commas outside quotes.
Fields split(std::string_view line) {
  Fields fields;
  bool quoted = false;
  std::size_t start = 0;
  for (std::size_t position = 0; position < line.size(); ++position) {
    if (line[position] == '"') quoted = !quoted;
    if (line[position] != ',' || quoted) continue;
    fields.push_back(line.substr(start, position - start));
    start = position + 1;
  }
  expect(!quoted, "a quote is not closed");
  fields.push_back(line.substr(start));
  return fields;
}

/// Without the spaces and quotes around it.
std::string_view bare(std::string_view field) {
  constexpr std::string_view wrapping = " \t\"";
  field.remove_prefix(std::min(field.find_first_not_of(wrapping), field.size()));
  return field.substr(0, field.find_last_not_of(wrapping) + 1);
}

class Reader {
 public:
  void add_line(std::string_view line) {
    Fields fields = split(line);
    if (names_.empty()) {
      add_header(fields);
    } else {
      add_row(fields);
    }
    if (const auto stale = column("offset")) fields.erase(fields.begin() + *stale);
    table_.lines.push_back(fmt::to_string(fmt::join(fields, ",")));
  }

  Table finish() && {
    // The planner counts steps in an int, and only their order matters.
    std::vector<std::int64_t> times;
    for (const Row& row : rows_) times.insert(times.end(), {row.lower, row.upper});
    std::ranges::sort(times);
    const auto step = [&](std::int64_t time) {
      return static_cast<int>(std::ranges::lower_bound(times, time) - times.begin());
    };
    for (const Row& row : rows_) {
      table_.requests.push_back({{step(row.lower), step(row.upper)}, row.size});
    }
    return std::move(table_);
  }

 private:
  struct Row {
    std::int64_t lower;
    std::int64_t upper;
    std::int64_t size;
  };

  void add_header(const Fields& fields) {
    for (const std::string_view field : fields) names_.emplace_back(bare(field));
    for (const std::string_view name : {"id", "lower", "upper", "size"}) {
      expect(std::ranges::count(names_, name) == 1,
             "the header needs one column '{}', as in id,lower,upper,size", name);
    }
  }

  void add_row(const Fields& fields) {
    expect(fields.size() == names_.size(), "there are {} fields, but the header has {}",
           fields.size(), names_.size());
    const Row row{number(fields, "lower"), number(fields, "upper"), number(fields, "size")};
    expect(row.lower <= row.upper, "lower, {}, is above upper, {}", row.lower, row.upper);
    rows_.push_back(row);
    if (!column("alignment")) return;
    const std::int64_t alignment = number(fields, "alignment");
    expect(std::has_single_bit(static_cast<std::uint64_t>(alignment)),
           "the alignment {} is not a power of two", alignment);
    table_.alignment = std::max(table_.alignment, alignment);
  }

  std::optional<std::ptrdiff_t> column(std::string_view name) const {
    const auto found = std::ranges::find(names_, name);
    return found == names_.end() ? std::nullopt : std::optional(found - names_.begin());
  }

  std::int64_t number(const Fields& fields, std::string_view name) const {
    const std::string_view text = bare(fields[*column(name)]);
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    expect(error == std::errc() && end == text.end() && value >= 0,
           "{} must be a whole number from 0 to 2^63 - 1, but is {:?}", name, text);
    return value;
  }

  std::vector<std::string> names_;
  std::vector<Row> rows_;
  Table table_;
};

}  // namespace

Table read_table(const std::string& path) {
  std::ifstream file(path);
  Reader reader;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    if (number == 1 && line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    if (line.ends_with('\r')) line.pop_back();
    try {
      if (!bare(line).empty()) reader.add_line(line);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}, line {}: {}", path, number, error.what()));
    }
  }
  expect(file.eof(), "cannot read {}", path);
  Table table = std::move(reader).finish();
  expect(!table.lines.empty(), "{} is empty; it needs the header id,lower,upper,size", path);
  return table;
}

void write_table(const std::string& path, const Table& table, const alloc::Plan& plan) {
  std::ofstream file(path);
  file << table.lines[0] << ",offset\n";
  for (std::size_t row = 0; row < plan.offsets.size(); ++row) {
    file << table.lines[row + 1] << ',' << plan.offsets[row] << '\n';
  }
  file.close();
  expect(file.good(), "cannot write {}", path);
}

}  // namespace tenon::bench
