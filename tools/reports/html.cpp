// One page that needs no other file, and has no script.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tenon/tools/layout.hpp>

#include "charts.hpp"

namespace tenon::tools {
namespace {

constexpr std::string_view style = R"(
body { font: 14px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 1100px; margin: 24px auto; padding: 0 16px }
h1 { font-size: 22px; margin: 0 0 12px; overflow-wrap: anywhere } h2 { font-size: 16px; margin: 24px 0 2px }
p { margin: 0 0 6px; color: #566173 } pre { background: #f3f5f8; padding: 10px 14px; white-space: pre-wrap; overflow-wrap: anywhere }
dl { display: flex; flex-wrap: wrap; gap: 8px 36px; margin: 0 } dt { color: #566173 } dd { margin: 0; font-size: 20px }
table { border-collapse: collapse; width: 100% } th { text-align: left; position: sticky; top: 0; background: #fff; font-weight: 600 }
th, td { padding: 2px 12px 2px 0; border-bottom: 1px solid #e3e7ed; vertical-align: top } td { overflow-wrap: break-word }
details { overflow-wrap: anywhere } summary { cursor: pointer }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.bar { display: inline-block; height: 9px; background: #2f6db5 } tr { scroll-margin-top: 40px } tr:target { background: #fff3c4 } tr.fault { background: #fde0dd }
svg { width: 100% } svg text { font-size: 12px; fill: #566173 } .rule { stroke: #e3e7ed } rect { stroke: #fff; stroke-width: .5 }
.shade0 { fill: #2f6db5 } .shade1 { fill: #7fb0e0 } .shade2 { fill: #3b9c8b } .shade3 { fill: #a3d5c5 } .other { fill: #e8a33d } .wrong { fill: #d1332e }
)";

using Cells = std::vector<std::string>;

/// The cells are HTML. As in Table, a heading that starts with '>' is that of numbers.
class HtmlTable {
 public:
  explicit HtmlTable(const Cells& headings) {
    Cells titles;
    for (const std::string& heading : headings) {
      is_number_.push_back(heading.starts_with('>'));
      titles.push_back(heading.substr(is_number_.back() ? 1 : 0));
    }
    add(titles, "", "th");
  }

  void add(const Cells& cells, std::string_view attributes = "", std::string_view tag = "td") {
    rows_ += fmt::format("<tr{}>", attributes);
    for (const auto& [cell, is_number] : std::views::zip(cells, is_number_))
      rows_ += fmt::format("<{0}{1}>{2}</{0}>", tag, is_number ? R"( class="number")" : "", cell);
    rows_ += "</tr>\n";
  }

  std::string html() const { return "<table>\n" + rows_ + "</table>\n"; }

 private:
  std::vector<bool> is_number_;
  std::string rows_;
};

std::string part(std::string_view title, std::string_view explanation, std::string_view contents) {
  return fmt::format("<h2>{}</h2>\n<p>{}</p>\n{}\n", title, explanation, contents);
}

std::string headline(const Page& page) {
  std::string items;
  const auto add = [&](std::string_view name, const std::string& figure) {
    items += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", name, html_text(figure));
  };
  if (page.comparison) {
    add("verdict", page.comparison->agrees() ? "agrees" : "differs");
    add("JIT", human_time(page.comparison->jit_time));
    add("interpreter", human_time(page.comparison->interpreter_time));
  } else if (page.measurement) {
    add("median run", human_time(page.measurement->steady.samples.quantile(0.5)));
  }
  add("steps", std::to_string(page.inspection.steps.size()));
  add("threads", std::to_string(page.inspection.threads));
  add("arena", human_bytes(page.inspection.memory.arena_bytes));
  add("weights", human_bytes(page.inspection.constant_bytes));
  return "<dl>" + items + "</dl>\n";
}

std::string passes_table(const std::vector<PassReport>& passes) {
  HtmlTable table({"pass", ">operations", "", ">constants", ">time", "rules that fired"});
  std::int64_t most = 1;
  for (const PassReport& pass : passes)
    most = std::max({most, pass.operations_before, pass.operations_after});
  const auto bar = [&](std::int64_t count) {
    return fmt::format(R"(<span class="bar" style="width:{}px"></span>)", 200 * count / most);
  };
  if (!passes.empty()) {
    const PassReport& first = passes.front();
    table.add({"(as loaded)", std::to_string(first.operations_before), bar(first.operations_before),
               human_bytes(first.constant_bytes_before), "", ""});
  }
  for (const PassReport& pass : passes) {
    Cells rules;
    for (const auto& [rule, count] : pass.rules)
      rules.push_back(fmt::format("{} ({})", html_text(rule), count));
    table.add({html_text(pass.name), std::to_string(pass.operations_after),
               bar(pass.operations_after), human_bytes(pass.constant_bytes_after),
               human_time(pass.time), fmt::to_string(fmt::join(rules, ", "))});
  }
  return table.html();
}

std::string nodes_cell(const StepDescription& step) {
  if (step.origins.size() <= 1) return html_text(short_origins(step));
  return fmt::format("<details><summary>{}</summary>{}</details>", html_text(short_origins(step)),
                     fmt::join(step.origins | std::views::transform(html_text), "<br>"));
}

std::string steps_table(const Page& page) {
  Cells headings{">#", "back end", "computes", "result"};
  if (page.measurement) headings.append_range(Cells{">time", ">GFLOP/s"});
  if (page.comparison) headings.append_range(Cells{">own error", ">total"});
  headings.emplace_back("the model&#39;s nodes");
  HtmlTable table(headings);
  const auto error = [](const std::optional<Difference>& each) {
    return each ? fmt::format("{:.1e}", each->scaled_error()) : "";
  };
  for (const auto& [number, step] : std::views::enumerate(page.inspection.steps)) {
    Cells cells{std::to_string(number), step.backend, html_text(short_summary(step)),
                html_text(format_as(step.result))};
    if (page.measurement) {
      const StepProfile& profile = page.measurement->profile[number];
      cells.append_range(
          Cells{human_time(profile.time),
                profile.gigaflops >= 1 ? fmt::format("{:.0f}", *profile.gigaflops) : ""});
    }
    if (page.comparison)
      cells.append_range(Cells{error(page.comparison->steps[number].own),
                               error(page.comparison->steps[number].total)});
    cells.push_back(nodes_cell(step));
    const bool is_at_fault =
        page.comparison && page.comparison->fault && page.comparison->fault->step == number;
    table.add(cells,
              fmt::format(R"( id="step-{}"{})", number, is_at_fault ? R"( class="fault")" : ""));
  }
  return table.html();
}

}  // namespace

std::string as_html(const Page& page) {
  const Inspection& inspection = page.inspection;
  std::string body = headline(page);
  if (page.comparison) {
    body += "<pre>" + html_text(findings(*page.comparison)) + "</pre>\n";
    body += part("Error along the graph",
                 "Over each result&#39;s largest magnitude. Blue is what a step makes of its own "
                 "inputs, red if that is beyond the tolerance. Orange adds what it inherits.",
                 error_chart(*page.comparison));
  }
  if (page.measurement) {
    body += part("Profile", "The median time of each step. Blue is generated code.",
                 profile_chart(page.measurement->profile));
  }
  body += part("Arena",
               fmt::format("Each buffer&#39;s offset, over the steps for which it lives. The most "
                           "that is live at once is {}; with no reuse they would take {}.",
                           human_bytes(inspection.memory.lower_bound_bytes),
                           human_bytes(inspection.memory.unplanned_bytes)),
               arena_chart(inspection.memory, inspection.steps));
  body +=
      part("Passes", "What each left of the graph.", passes_table(inspection.compilation.passes));
  body += part("Steps", "In the order in which they run. A mark in a chart leads to its row.",
               steps_table(page));
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" "
      "content=\"width=device-width\">\n<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n{2}</"
      "html>\n",
      html_text(page.title + at_sizes(inspection.sizes)), style, body);
}

}  // namespace tenon::tools
