// Losses over `[batch, classes, ...]`.
#include "call.hpp"

namespace tenon::importer {
namespace {

Value negative_log_likelihood(Call& call, Value logarithms) {
  expect(logarithms.rank() >= 2, "{} must be [batch, classes, ...]", logarithms.type());
  Shape each = logarithms.shape();
  each.erase(each.begin() + 1);
  const Value given = cast(assume_shape(call.input(1), each, "each sample needs one label"), i64);
  const auto ignored = call.find<std::int64_t>("ignore_index");
  const auto unless_ignored = [&](Value x) {
    return ignored ? where(equal(given, *ignored), 0, x) : x;
  };
  const Value labels = unless_ignored(given);
  const Value table = call.optional_input(2);
  const Value weights =
      table ? gather(table, labels) : broadcast(Operand(1).like(logarithms), each);
  const Value picked = squeeze(gather_elements(logarithms, unsqueeze(labels, {1}), 1), {1});
  const Value losses = unless_ignored(-picked * weights);
  const std::string reduction = call.choice("reduction", {"mean", "sum", "none"});
  if (reduction == "none") return losses;
  const Value total = sum(losses, axes_from(losses));
  return reduction == "sum" ? total : total / sum(unless_ignored(weights), axes_from(losses));
}

Value import_negative_log_likelihood(Call& call) {
  return negative_log_likelihood(call, call.input(0));
}

Results import_softmax_cross_entropy(Call& call) {
  const Value logarithms = log_softmax(call.input(0), 1);
  return {negative_log_likelihood(call, logarithms), logarithms};
}

}  // namespace

OperatorTable loss_operators() {
  return {
      {"NegativeLogLikelihoodLoss", import_negative_log_likelihood},
      {"SoftmaxCrossEntropyLoss", import_softmax_cross_entropy},
  };
}

}  // namespace tenon::importer
