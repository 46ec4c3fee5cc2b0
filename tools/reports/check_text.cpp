// What a comparison found, in words.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tenon/tools/layout.hpp>
#include <tenon/tools/reports.hpp>

namespace tenon::tools {
namespace {

std::string deviation_text(const Deviation& deviation) {
  if (deviation.error == 0) return "0";
  return fmt::format("{:.2g} at {}", deviation.error, deviation.position);
}

std::string nodes_text(const std::vector<std::string>& nodes) {
  return nodes.empty() ? "" : "\n  Its nodes: " + printable(shortened_list(nodes, 400));
}

std::string first_mismatch_text(const Difference& difference, std::string_view reference) {
  if (difference.wrong_type) return fmt::format("The JIT gives {}.", *difference.wrong_type);
  const Deviation& first = *difference.first_mismatch;
  return fmt::format("The first is at {}: the JIT gives {}, and {} {}.", first.position,
                     first.actual, reference, first.expected);
}

std::string mismatch_text(const OutputComparison& output, const Difference& difference,
                          std::string_view reference) {
  const std::string how =
      difference.wrong_type
          ? "its type or shape"
          : fmt::format("{} of {}, {} with NaN and {} with infinity", difference.mismatches,
                        counted(product(output.type.shape).value(), "element"),
                        difference.nan_mismatches, difference.infinity_mismatches);
  return fmt::format("'{}' differs from {} in {}.\n  {}\n", printable(output.name), reference, how,
                     first_mismatch_text(difference, reference));
}

std::string errors_text(const CheckedCase& each) {
  Table table(
      {"output", "type", "against", "verdict", "largest error", "relative", "in ULP", "allowed"});
  for (const OutputComparison& output : each.comparison.outputs) {
    const auto add = [&](const Difference& difference, const char* reference) {
      table.add(
          {output.name, format_as(output.type), reference,
           difference.agrees() ? "agrees" : "DIFFERS", deviation_text(difference.largest_absolute),
           deviation_text(difference.largest_relative), deviation_text(difference.largest_ulp),
           fmt::format("{:.2g} + {:.2g} |value|", difference.absolute_tolerance,
                       difference.relative_tolerance)});
    };
    add(output, "interpreter");
    if (output.recorded) add(*output.recorded, "recording");
  }
  return section("Errors" + at_sizes(each.sizes), table);
}

std::string cases_text(const Check& check) {
  if (check.cases.size() == 1) return "";
  Table table({"sizes", ">seed", "verdict", ">largest error over scale"});
  for (const auto& [sizes, seed, comparison] : check.cases) {
    const double worst =
        std::ranges::max(comparison.outputs | std::views::transform(&Difference::scaled_error));
    table.add({sizes.empty() ? "" : at_sizes(sizes).substr(4), std::to_string(seed),
               comparison.agrees() ? "agrees" : "DIFFERS", fmt::format("{:.1e}", worst)});
  }
  return section(counted(std::ssize(check.cases), "case"), table);
}

/// The few steps that make the most error.
std::string steps_text(const Comparison& comparison) {
  constexpr int most_shown = 5;
  const auto error = [](const std::optional<Difference>& each) {
    return each ? each->scaled_error() : 0;
  };
  std::vector<int> order(std::from_range,
                         std::views::iota(0, static_cast<int>(comparison.steps.size())));
  std::ranges::stable_sort(order, std::greater(),
                           [&](int number) { return error(comparison.steps[number].own); });
  order.resize(std::min<std::size_t>(order.size(), most_shown));
  std::ranges::sort(order);
  Table table({">#", ">own", ">with inherited", "computes", "the model's nodes"});
  for (const int number : order) {
    const StepComparison& each = comparison.steps[number];
    table.add({std::to_string(number), fmt::format("{:.1e}", error(each.own)),
               fmt::format("{:.1e}", error(each.total)), short_summary(each.step),
               short_origins(each.step)});
  }
  return section(fmt::format("The largest errors of {}, each over its result's scale",
                             counted(std::ssize(comparison.steps), "step")),
                 table);
}

std::string times_text(const Comparison& comparison) {
  Table times({"", ">", ""});
  times.add({"interpreter", human_time(comparison.interpreter_time)});
  times.add({"JIT", human_time(comparison.jit_time),
             fmt::format("{:.1f}x as fast, after {} to compile",
                         comparison.interpreter_time / comparison.jit_time,
                         human_time(comparison.compile_time))});
  return section("Time of a run", times);
}

std::string fault_text(const Fault& fault, const Comparison& comparison) {
  if (fault.kind == Fault::Kind::rewrite) {
    return fmt::format(
        "The outputs change in the pass '{}'{}.", printable(fault.pass),
        fault.rule.empty() ? "" : fmt::format(", when the rule '{}' fires", printable(fault.rule)));
  }
  const StepComparison& each = comparison.steps[*fault.step];
  const std::string step = fmt::format("step {} ({}: {})", *fault.step, each.step.backend,
                                       printable(short_summary(each.step)));
  if (fault.kind == Fault::Kind::overlap) {
    return fmt::format(
        "The memory plan is wrong: {} overwrites the result of step {}, which is still needed.",
        step, *each.overwritten_step);
  }
  if (fault.kind == Fault::Kind::rounding) {
    return fmt::format(
        "Each step is right on its own inputs, but the model magnifies their rounding.\n  The "
        "error first passes the tolerance at {}.",
        step);
  }
  return fmt::format("The first kernel that is beyond the tolerance on its own inputs is {}.\n  {}",
                     step, first_mismatch_text(*each.own, "the interpreter"));
}

}  // namespace

std::string findings(const Comparison& comparison) {
  std::string text;
  for (const OutputComparison& output : comparison.outputs) {
    if (!output.agrees()) text += mismatch_text(output, output, "the interpreter");
  }
  if (text.empty()) text = "The JIT agrees with the interpreter.\n";
  for (const OutputComparison& output : comparison.outputs) {
    if (output.recorded && !output.recorded->agrees())
      text += mismatch_text(output, *output.recorded, "the recording");
  }
  if (const std::optional<Fault>& fault = comparison.fault)
    text += fault_text(*fault, comparison) + nodes_text(fault->nodes) + '\n';
  if (const std::optional<NanSource>& source = comparison.nan_source) {
    text += fmt::format(
        "NaN first appears at {}, {}.\n", printable(source->place),
        source->is_in_interpreter ? "in the model as given" : "only once it is compiled");
  }
  return text;
}

std::string as_text(const Check& check) {
  const CheckedCase& shown = check.shown();
  std::string text = cases_text(check) + errors_text(shown) + steps_text(shown.comparison) +
                     times_text(shown.comparison) + findings(shown.comparison);
  if (const std::optional<Reduced>& reduced = check.reduced) {
    text += fmt::format("\nReduced from {} to {}, and written to '{}':\n{}",
                        counted(reduced->operations_before, "operation"), reduced->operations_after,
                        printable(reduced->folder.string()), printable_lines(reduced->text));
  }
  return text;
}

}  // namespace tenon::tools
