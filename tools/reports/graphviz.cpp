#include <fmt/format.h>

#include <tenon/tools/layout.hpp>
#include <tenon/tools/reports.hpp>

namespace tenon::tools {
namespace {

/// For use between quotes. Graphviz reads both backslashes and HTML entities there.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return result;
}

class Drawing {
 public:
  /// Gives the number of the graph's first node. The others follow it.
  std::size_t draw(const Graph& graph) {
    const std::size_t first = std::exchange(count_, count_ + graph.nodes().size());
    for (const Node& node : graph.nodes()) {
      const std::size_t own = first + node.position;
      add_node(own, label_of(node),
               node.is<primitive::Input>() ? "oval"
               : node.operands.empty()     ? "plaintext"
                                           : "box");
      for (const Value operand : node.operands) add_edge(first + operand.node().position, own, "");
      for (const Graph* region : regions(node.primitive)) {
        text += fmt::format("subgraph cluster_{} {{\n", count_++);
        const std::size_t inner = draw(*region);
        text += "}\n";
        if (!region->nodes().empty()) add_edge(own, inner, " [style=dashed]");
      }
    }
    for (const auto& [name, value] : graph.outputs()) {
      add_node(count_, escaped(name), "oval");
      add_edge(first + value.node().position, count_++, "");
    }
    return first;
  }

  std::string text;

 private:
  static std::string label_of(const Node& node) {
    const auto* input = node.as<primitive::Input>();
    std::string lines = escaped(input ? input->name : label(node.primitive));
    if (!node.origins.empty()) lines += "\\n" + escaped(shortened_list(node.origins, 40));
    for (const Node::Result& result : node.results)
      lines += "\\n" + escaped(format_as(result.type));
    return lines;
  }

  void add_node(std::size_t number, std::string_view lines, std::string_view shape) {
    text += fmt::format("  n{} [shape={}, label=\"{}\"]\n", number, shape, lines);
  }
  void add_edge(std::size_t from, std::size_t to, std::string_view style) {
    text += fmt::format("  n{} -> n{}{}\n", from, to, style);
  }

  std::size_t count_ = 0;
};

}  // namespace

std::string as_graphviz(const Graph& graph) {
  Drawing drawing;
  drawing.draw(graph);
  return "digraph tenon {\n  node [fontname=Helvetica, fontsize=10]\n" + drawing.text + "}\n";
}

}  // namespace tenon::tools
