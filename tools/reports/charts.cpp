#include "charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <tenon/tools/layout.hpp>

namespace tenon::tools {
namespace {

/// Heights run from 0 at the bottom to 1 at the top.
class Chart {
 public:
  explicit Chart(std::size_t steps) : steps_(static_cast<double>(std::max<std::size_t>(steps, 1))) {
    const double decade = std::pow(10, std::floor(std::log10(std::max(steps_ / 4, 1.0))));
    const int stride = static_cast<int>(steps_ / decade > 20   ? 5 * decade
                                        : steps_ / decade > 10 ? 2 * decade
                                                               : decade);
    for (int step = 0; step < steps_; step += stride)
      add(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x(step + 0.5), y(0) + 16,
          step);
    add(R"(<text x="{}" y="{}" text-anchor="end">step</text>)", left - 8, y(0) + 16);
  }

  void rule(double level, std::string_view label, std::string_view style = "rule") {
    add(R"(<path class="{}" d="M{} {:.1f}H{}"/>)", style, left, y(level), width);
    add(R"(<text x="{}" y="{:.1f}" text-anchor="end">{}</text>)", left - 8, y(level) + 4, label);
  }

  void box(int first_step, int end_step, double low, double high, std::string_view style,
           std::string_view hint) {
    linked(first_step, hint,
           fmt::format(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)",
                       style, x(first_step), y(high), x(end_step) - x(first_step),
                       std::max(y(low) - y(high), 1.0)));
  }

  void dot(int step, double level, std::string_view style, std::string_view hint) {
    linked(step, hint,
           fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"/>)", style,
                       x(step + 0.5), y(level), steps_ > 150 ? 2.5 : 4));
  }

  std::string svg() const {
    return fmt::format(R"(<svg viewBox="0 0 {} {}">{}</svg>)", width, y(0) + 24, body_);
  }

 private:
  static constexpr double width = 1100;
  static constexpr double left = 76;

  double x(double step) const { return left + (width - left) * step / steps_; }
  static double y(double level) { return 190 - 180 * level; }

  template <class... Arguments>
  void add(fmt::format_string<Arguments...> form, Arguments&&... arguments) {
    body_ += fmt::format(form, std::forward<Arguments>(arguments)...) + '\n';
  }

  void linked(int step, std::string_view hint, std::string_view shape) {
    add(R"(<a href="#step-{}"><title>{}</title>{}</a>)", step, html_text(hint), shape);
  }

  double steps_;
  std::string body_;
};

std::string hint_for(std::int64_t number, const StepDescription& step, std::string_view figure) {
  return fmt::format("step {}: {}; {}; {}", number, figure, short_summary(step),
                     short_origins(step));
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string result;
  for (const char letter : printable_lines(text)) {
    const bool is_markup = std::string_view("<>&\"'").contains(letter);
    result += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return result;
}

std::string arena_chart(const MemoryDescription& memory, std::span<const StepDescription> steps) {
  Chart chart(steps.size());
  const auto level = [&](std::int64_t bytes) {
    return static_cast<double>(bytes) / std::max<double>(memory.arena_bytes, 1);
  };
  for (int quarter = 0; quarter <= 4; ++quarter)
    chart.rule(quarter / 4.0, human_bytes(memory.arena_bytes * quarter / 4));
  for (const auto& [number, slot] : std::views::enumerate(memory.slots)) {
    chart.box(slot.first_step, slot.end_step, level(slot.offset), level(slot.offset + slot.bytes),
              fmt::format("shade{}", number % 4),
              hint_for(slot.first_step, steps[slot.first_step],
                       fmt::format("{} at {}", human_bytes(slot.bytes), human_bytes(slot.offset))));
  }
  return chart.svg();
}

std::string profile_chart(std::span<const StepProfile> profile) {
  Chart chart(profile.size());
  Seconds longest{1e-9};
  for (const StepProfile& each : profile) longest = std::max(longest, each.time);
  for (int quarter = 0; quarter <= 4; ++quarter)
    chart.rule(quarter / 4.0, quarter == 0 ? "0" : human_time(longest * quarter / 4));
  for (const auto& [number, each] : std::views::enumerate(profile)) {
    chart.box(number, number + 1, 0, each.time / longest,
              each.step.backend == "llvm" ? "shade0" : "other",
              hint_for(number, each.step, human_time(each.time)));
  }
  return chart.svg();
}

std::string error_chart(const Comparison& comparison) {
  Chart chart(comparison.steps.size());
  // A logarithmic scale, whose ends also hold all that lies beyond them.
  const bool has_f64 = std::ranges::any_of(
      comparison.steps, [](const StepComparison& each) { return each.step.result.element == f64; });
  const int decades = has_f64 ? 18 : 10;
  const auto level = [&](const Difference& difference) {
    return std::clamp(1 + std::log10(difference.scaled_error()) / decades, 0.0, 1.0);
  };
  for (int power = 0; power <= decades; power += 2)
    chart.rule(1 - 1.0 * power / decades, power == 0         ? "1 or more"
                                          : power == decades ? "0"
                                                             : fmt::format("1e-{}", power));
  for (const auto& [number, each] : std::views::enumerate(comparison.steps)) {
    const auto add = [&](const std::optional<Difference>& difference, const char* style,
                         const char* kind) {
      if (!difference) return;
      chart.dot(number, level(*difference), style,
                hint_for(number, each.step,
                         fmt::format("{} error {:.1e}", kind, difference->scaled_error())));
    };
    add(each.total, "other", "total");
    add(each.own, each.own && each.own->agrees() ? "shade0" : "wrong", "own");
  }
  return chart.svg();
}

}  // namespace tenon::tools
