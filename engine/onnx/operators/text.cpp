// Counting runs of integer tokens.
#include <algorithm>

#include "call.hpp"

namespace tenon::importer {
namespace {

/// The runs to look for, and the column that counts each.
struct Vocabulary {
  std::map<Extents, std::int64_t> columns;
  std::int64_t width = 0;
  std::int64_t longest = 0;
  std::int64_t most_skipped = 0;

  void count(std::span<const std::int64_t> tokens, std::span<float> counts) const {
    Extents run;
    for (std::int64_t skipped = 0; skipped <= most_skipped && skipped < std::ssize(tokens);
         ++skipped) {
      for (std::size_t first = 0; first < tokens.size(); ++first) {
        run.clear();
        for (std::size_t k = first; k < tokens.size() && std::ssize(run) < longest;
             k += skipped + 1) {
          run.push_back(tokens[k]);
          // A single token skips nothing, so it counts only once.
          if (skipped > 0 && run.size() == 1) continue;
          if (const auto found = columns.find(run); found != columns.end()) ++counts[found->second];
        }
      }
    }
  }
};

Vocabulary vocabulary(Call& call) {
  expect(!call.node().attributes.contains("pool_strings"), "strings are not supported");
  const auto pool = call.required<Extents>("pool_int64s");
  const auto columns = call.required<Extents>("ngram_indexes");
  auto starts = call.required<Extents>("ngram_counts");
  starts.push_back(std::ssize(pool));
  expect(!columns.empty() && std::ranges::min(columns) >= 0 &&
             std::ranges::max(columns) < max_symbolic_extent && starts[0] >= 0 &&
             std::ranges::is_sorted(starts),
         "its ngram_indexes must be columns, and its ngram_counts rising places in the pool");
  const auto shortest = call.required<std::int64_t>("min_gram_length");
  Vocabulary result{.width = std::ranges::max(columns) + 1,
                    .longest = call.required<std::int64_t>("max_gram_length"),
                    .most_skipped = call.required<std::int64_t>("max_skip_count")};
  std::size_t number = 0;
  for (std::int64_t length = 1; length < std::ssize(starts); ++length) {
    for (std::int64_t k = starts[length - 1]; k + length <= starts[length]; k += length, ++number) {
      expect(number < columns.size(), "its pool has more n-grams than its ngram_indexes");
      if (length < shortest) continue;
      result.columns[{pool.begin() + k, pool.begin() + k + length}] = columns[number];
    }
  }
  return result;
}

/// Counts the runs in each row of a matrix.
CustomOperator counter(const Vocabulary& words) {
  return {.name = "count_ngrams",
          .shape_rule =
              [width = words.width](std::span<const Value> operands) {
                return std::vector{TensorType{f32, {operands[0].shape()[0], width}}};
              },
          .compute =
              [words](std::span<const Tensor> operands) {
                const std::int64_t rows = operands[0].extents()[0];
                const std::int64_t length = operands[0].extents()[1];
                Tensor counts = Tensor::zeros(f32, {rows, words.width});
                for (std::int64_t row = 0; row < rows; ++row) {
                  words.count(operands[0].elements<std::int64_t>().subspan(row * length, length),
                              counts.elements<float>().subspan(row * words.width, words.width));
                }
                return std::vector{counts};
              }};
}

Value import_tf_idf_vectorizer(Call& call) {
  const Value x = call.input(0);
  expect(x.rank() == 1 || x.rank() == 2, "{} must be a vector or a matrix", x.type());
  const Vocabulary words = vocabulary(call);
  const Value rows = cast(x.rank() == 1 ? unsqueeze(x, {0}) : x, i64);
  Value counts = tenon::call(call.graph(), counter(words), {rows})[0];
  const std::string mode = call.choice("mode", {"TF", "IDF", "TFIDF"});
  if (mode == "IDF") counts = minimum(counts, 1);
  if (const auto weights = call.find<std::vector<float>>("weights"); weights && mode != "TF") {
    counts = counts * call.graph().constant(Tensor::list(*weights));
  }
  return x.rank() == 1 ? squeeze(counts, {0}) : counts;
}

}  // namespace

OperatorTable text_operators() {
  return {{"TfIdfVectorizer", import_tf_idf_vectorizer}};
}

}  // namespace tenon::importer
