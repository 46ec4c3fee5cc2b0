// `tenon compare`.
#pragma once

#include <tenon/compare.hpp>
#include <tenon/tools/model.hpp>

namespace tenon::tools {

struct CheckOptions {
  Tolerance tolerance;
  /// Each is NAME=FILE, for a recorded output.
  std::vector<std::string> recorded_files;
  /// How many seeds to try, from the model's own, at each size.
  int seeds = 1;
  std::optional<Sweep> sweep;
  /// Where to write the smallest graph that still differs.
  std::optional<std::filesystem::path> reduce_folder;
};

struct CheckedCase {
  Bindings sizes;
  std::uint64_t seed = 0;
  Comparison comparison{};
};

struct Reduced {
  std::filesystem::path folder;
  std::string text;  ///< The graph.
  std::int64_t operations_before = 0;
  std::int64_t operations_after = 0;
};

struct Check {
  std::vector<CheckedCase> cases;
  std::optional<Reduced> reduced;

  bool agrees() const { return shown().comparison.agrees(); }
  /// The first case that differs, or else the first.
  const CheckedCase& shown() const;
};

Check check_model(const ModelOptions& options, const CheckOptions& check, Notes& notes);

}  // namespace tenon::tools
