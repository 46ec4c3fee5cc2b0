// Planning problems as CSV files, with the columns id, lower, upper and size in any order.
#pragma once

#include <string>
#include <vector>

#include <tenon/alloc/plan.hpp>

namespace tenon::bench {

struct Table {
  /// The header and then each row, as written, less any column of offsets.
  std::vector<std::string> lines;
  /// For each row. A buffer lives in [lower, upper), and the times are renumbered from 0.
  std::vector<alloc::Request> requests;
  /// The largest in the optional column of that name.
  std::int64_t alignment = 1;
};

/// Throws std::runtime_error, with the file's name and the line at fault.
Table read_table(const std::string& path);

/// Writes the table with one more column, `offset`. Throws std::runtime_error if it cannot.
void write_table(const std::string& path, const Table& table, const alloc::Plan& plan);

}  // namespace tenon::bench
