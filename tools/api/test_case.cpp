#include <fmt/format.h>

#include <tenon/compare.hpp>
#include <tenon/internal/files.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/onnx.hpp>
#include <tenon/rewriter.hpp>
#include <tenon/shape_binder.hpp>

namespace tenon {

void save_test_case(const std::filesystem::path& folder, const TestCase& test_case) {
  const auto& [graph, inputs] = test_case;
  const std::filesystem::path data = folder / "test_data_set_0";
  make_folder(data);
  // The layout has no place for a value that overrides a default.
  save_onnx(folder / "model.onnx",
            Rewriter::rewrite(graph, [](Rewriter& rewriter, const Node& node) {
              Primitive primitive = node.primitive;
              if (auto* input = std::get_if<primitive::Input>(&primitive))
                input->default_value.reset();
              rewriter.copy(node, std::move(primitive));
            }));
  const std::vector<primitive::Input> declared = input_declarations(graph);
  for (const auto& [number, tensor] : std::views::enumerate(arrange_inputs(declared, inputs)))
    save_onnx_tensor(data / fmt::format("input_{}.pb", number), tensor, declared[number].name);
  const Tensors outputs = interpret(graph, inputs);
  for (const auto& [number, output] : std::views::enumerate(graph.outputs()))
    save_onnx_tensor(data / fmt::format("output_{}.pb", number), outputs.at(output.name),
                     output.name);
}

}  // namespace tenon
