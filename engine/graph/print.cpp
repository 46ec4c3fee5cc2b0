#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tenon/graph.hpp>

namespace tenon {
namespace {

using namespace primitive;

std::string attributes(const Primitive& primitive) {
  using fmt::format;
  return std::visit(
      Overloaded{
          [](const Input& p) {
            return format(" {:?}{}", p.name, p.default_value ? " optional" : "");
          },
          [](const Constant& p) {
            const std::string text = format_as(p.tensor);
            return text.substr(text.find(" {"));
          },
          [](const Dimensions& p) { return format(" {{{}}}", fmt::join(p.values, ", ")); },
          [](const Transpose& p) { return format(" permutation={}", p.permutation); },
          [](const Slice& p) {
            return format(" starts={} steps={}", describe(p.starts), describe(p.steps));
          },
          [](const Pad& p) {
            return format(" before={} after={}", describe(p.before), describe(p.after));
          },
          [](const Concat& p) { return format(" axis={}", p.axis); },
          [](const Window& p) {
            return format(" axis={} stride={} dilation={}", p.axis, p.stride, p.dilation);
          },
          [](const Gather& p) { return format(" axis={}", p.axis); },
          [](const Scatter& p) {
            return format(" {} axis={}", p.reduction ? format_as(*p.reduction) : "replace", p.axis);
          },
          [](const Reduce& p) { return format(" {} axes={}", p.reduction, p.axes); },
          [](const Scan& p) { return format(" {} axis={}", p.reduction, p.axis); },
          [](const Conv& p) {
            return format(" strides={} dilations={} before={} after={} groups={}", p.strides,
                          p.dilations, describe(p.pads_before), describe(p.pads_after), p.groups);
          },
          [](const Loop& p) {
            return format(" carried={}", p.carried_count) +
                   (p.is_counted ? format(" scanned={} count={}", p.scanned_count, p.iterations)
                                 : "");
          },
          [](const HostCall& p) {
            return format(" {:?}{}", p.name, p.has_effects ? " effects" : "");
          },
          [](const Measure& p) { return format(" {}", describe(p.symbols)); },
          [](const auto&) { return std::string(); },
      },
      primitive);
}

std::string names(std::span<const Value> values) {
  const auto name = [](Value value) { return fmt::format("%{}", value.id()); };
  return fmt::format("{}", fmt::join(values | std::views::transform(name), ", "));
}

void print(const Graph& graph, const std::string& indent, std::string& text) {
  const auto out = std::back_inserter(text);
  for (const Node& node : graph.nodes()) {
    const std::vector<Value> results = node.values();
    text += indent;
    if (!results.empty()) fmt::format_to(out, "{} = ", names(results));
    text += label(node.primitive);
    if (!node.operands.empty()) fmt::format_to(out, "({})", names(node.operands));
    text += attributes(node.primitive);
    if (!results.empty()) {
      fmt::format_to(out, " : {}", fmt::join(results | std::views::transform(&Value::type), ", "));
    }
    if (!node.origins.empty()) fmt::format_to(out, "  # {:?}", fmt::join(node.origins, ", "));
    text += '\n';
    for (const Graph* region : regions(node.primitive)) {
      text += indent + "{\n";
      print(*region, indent + "  ", text);
      text += indent + "}\n";
    }
  }
  for (const Requirement& requirement : graph.requirements()) {
    fmt::format_to(out, "{}require {}\n", indent, requirement);
  }
  for (const Graph::Output& output : graph.outputs()) {
    fmt::format_to(out, "{}output {:?} = %{}\n", indent, output.name, output.value.id());
  }
}

}  // namespace

std::string format_as(const Requirement& requirement) {
  const bool equal = requirement.relation == Requirement::Relation::equal;
  return fmt::format("{} {} {}", requirement.left, equal ? "=" : "<=", requirement.right);
}

std::string format_as(const Graph& graph) {
  std::string text;
  print(graph, "", text);
  return text;
}

}  // namespace tenon
