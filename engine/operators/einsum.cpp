// Einstein summation, as a chain of matrix products.
#include <algorithm>

#include <tenon/operators/contractions.hpp>
#include <tenon/operators/movement.hpp>
#include <tenon/operators/reductions.hpp>

#include "building.hpp"

namespace tenon {
namespace {

/// A letter for each axis. Those under an ellipsis are labelled 1, 2, ... from its end.
using Labels = std::string;

struct Term {
  Value value;
  Labels labels;

  int axis(char label) const { return static_cast<int>(labels.find(label)); }
  Shape sizes(const Labels& chosen) const {
    Shape shape;
    for (const char label : chosen) shape.push_back(value.shape()[axis(label)]);
    return shape;
  }
  Value ordered(const Labels& order) const {
    Axes permutation;
    for (const char label : order) permutation.push_back(axis(label));
    return transpose(value, permutation);
  }
};

constexpr std::string_view ellipsis = "...";

bool is_letter(char label) {
  return (label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z');
}

std::int64_t letter_count(std::string_view text) {
  return std::ranges::count_if(text, is_letter);
}

/// The labels in `text`, whose ellipsis, if it has one, stands for `hidden` axes.
Labels labels_of(std::string text, std::int64_t hidden) {
  const std::size_t dots = text.find(ellipsis);
  expect(letter_count(text) + (dots == std::string::npos ? 0 : std::ssize(ellipsis)) ==
             std::ssize(text),
         "the term '{}' may hold only letters and one '...'", text);
  if (dots == std::string::npos) return text;
  Labels numbers;
  for (; hidden > 0; --hidden) numbers += static_cast<char>(hidden);
  return text.replace(dots, ellipsis.size(), numbers);
}

Labels those(const Labels& labels, const auto& condition) {
  return labels | std::views::filter(condition) | std::ranges::to<Labels>();
}

/// Takes the diagonal wherever a label repeats.
Term without_repeats(Term term) {
  for (std::size_t second = term.labels.size(); second-- > 0;) {
    const char label = term.labels[second];
    const int first = term.axis(label);
    if (std::cmp_equal(first, second)) continue;
    const Dim size = term.value.shape()[first];
    require(term.value.graph(), size, Requirement::Relation::equal, term.value.shape()[second],
            "axes with the same label must have the same size");
    Axes order = axes_from(term.value);
    std::erase_if(order, [&](int axis) { return axis == first || std::cmp_equal(axis, second); });
    order.append_range(Axes{first, static_cast<int>(second)});
    const Value square = flatten(transpose(term.value, order), -2);
    term.labels.erase(second, 1).erase(first, 1) += label;
    return without_repeats({narrow(square, -1, 0, size, size + 1), term.labels});
  }
  return term;
}

/// Sums over the axes that are not `needed`. Those of size 1 go too, which lets them broadcast.
Term reduced(const Term& term, const Labels& needed) {
  const Labels kept = those(term.labels, [&](char label) {
    return needed.contains(label) && term.value.shape()[term.axis(label)] != 1;
  });
  Axes summed;
  for (const char label : term.labels) {
    if (!kept.contains(label) && term.sizes({label})[0] != 1) summed.push_back(term.axis(label));
  }
  return {reshape(sum(term.value, summed, true), term.sizes(kept)), kept};
}

Term multiplied(Term left, Term right, const Labels& needed) {
  left = reduced(left, needed + right.labels);
  right = reduced(right, needed + left.labels);
  const Labels shared =
      those(left.labels, [&](char label) { return right.labels.contains(label); });
  const Labels batch = those(shared, [&](char label) { return needed.contains(label); });
  const Labels inner = those(shared, [&](char label) { return !needed.contains(label); });
  const Labels rows = those(left.labels, [&](char label) { return !shared.contains(label); });
  const Labels columns = those(right.labels, [&](char label) { return !shared.contains(label); });
  for (const char label : shared) {
    require(left.value.graph(), left.sizes({label})[0], Requirement::Relation::equal,
            right.sizes({label})[0], "axes with the same label must have the same size");
  }
  const auto matrices = [&](const Term& term, const Labels& down, const Labels& across) {
    const Shape matrix{product(term.sizes(down)), product(term.sizes(across))};
    return reshape(term.ordered(batch + down + across), extended(term.sizes(batch), matrix));
  };
  const Value first = matrices(left, rows, inner);
  const Value second = matrices(right, inner, columns);
  return {reshape(inner.empty() ? first * second : matmul(first, second),
                  extended(left.sizes(batch + rows), right.sizes(columns))),
          batch + rows + columns};
}

/// What an equation without an arrow gives: the ellipsis, then the letters that occur once.
std::string implied_output(const std::string& inputs) {
  std::string once = those(inputs, [&](char label) {
    return is_letter(label) && std::ranges::count(inputs, label) == 1;
  });
  std::ranges::sort(once);
  return std::string(ellipsis) + once;
}

}  // namespace

Value einsum(std::string_view equation, const std::vector<Value>& operands) {
  const std::string text = those(std::string(equation), [](char letter) { return letter != ' '; });
  const std::size_t arrow = text.find("->");
  const std::string inputs = text.substr(0, arrow);
  expect(std::ranges::count(inputs, ',') + 1 == std::ssize(operands),
         "the equation '{}' does not have a term for each of {} operands", equation,
         operands.size());
  std::vector<Term> terms;
  std::int64_t most_hidden = 0;
  Labels all;
  for (std::size_t start = 0; const Value operand : operands) {
    const std::string term = inputs.substr(start, inputs.find(',', start) - start);
    start += term.size() + 1;
    const std::int64_t hidden = operand.rank() - letter_count(term);
    const Labels labels = labels_of(term, hidden);
    expect(std::ssize(labels) == operand.rank(), "the term '{}' does not suit {}", term,
           operand.type());
    terms.push_back(without_repeats({operand, labels}));
    most_hidden = std::max(most_hidden, hidden);
    all += labels;
  }
  const Labels output = labels_of(
      arrow == std::string::npos ? implied_output(inputs) : text.substr(arrow + 2), most_hidden);
  for (const char label : output) {
    expect(all.contains(label) && std::ranges::count(output, label) == 1,
           "in the equation '{}', the result's label '{}' is repeated, or is in no operand",
           equation, label);
  }

  Term total = terms[0];
  for (std::size_t next = 1; next < terms.size(); ++next) {
    Labels needed = output;
    for (const Term& later : terms | std::views::drop(next + 1)) needed += later.labels;
    total = multiplied(total, terms[next], needed);
  }
  total = reduced(total, output);
  const Labels units = those(output, [&](char label) { return !total.labels.contains(label); });
  const Value whole = reshape(total.value, extended(total.value.shape(), Shape(units.size(), 1)));
  return Term{whole, total.labels + units}.ordered(output);
}

}  // namespace tenon
