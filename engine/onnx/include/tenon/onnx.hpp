#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// Reads a model: ONNX text if the name ends in .onnxtxt, and binary ONNX otherwise.
///
/// Throws InputError for a file that cannot be read as a model, and GraphError for a model that is
/// ill-formed or that uses operators Tenon lacks, all of which the one message lists by node.
///
/// Weights in external files are mapped. Those files must not change while the graph is in use; a
/// Program that was compiled from it no longer needs them.
Graph load_onnx(const std::filesystem::path& path);

/// As above, for a model in which an input decides a rank or an axis, which a graph must know. Such
/// an input is frozen at its value in `examples`, or else its default: it is still an input, but
/// any other value is an InputError from the run. No other input is frozen. An input declared
/// without a shape takes its example's rank.
///
/// A sequence `s` becomes the inputs `s.0`, `s.1` and so on, as many as `examples` has. An optional
/// input is present if it has an example. A sequence among the outputs is named in the same way,
/// unless only the run can tell its length: it is then one tensor, stacked along a first axis.
Graph load_onnx(const std::filesystem::path& path, const Tensors& examples);

/// Reads a binary model from memory, which is not needed afterwards. External weights are sought
/// in `folder`, and refused if there is none.
Graph load_onnx_bytes(std::span<const std::byte> bytes, const Tensors& examples = {},
                      const std::optional<std::filesystem::path>& folder = {});

/// Reads a model from ONNX text.
Graph parse_onnx(std::string_view text, const Tensors& examples = {});

/// Reads a file that holds one TensorProto, as the .pb files of ONNX's tests do.
Tensor load_onnx_tensor(const std::filesystem::path& path);

/// The names of a model's inputs that have no default, in order. ONNX's tests number them so.
std::vector<std::string> required_onnx_inputs(const std::filesystem::path& path);

/// Writes the graph's primitives as standard operators of opset 21, or 26 if it has a `bit_cast`.
/// Weights of over 1.5 GiB in all go to a second file, whose name ends in ".data". A custom
/// operator becomes a node of the domain "tenon.host", which viewers show but no runtime has.
///
/// Throws InputError if the file cannot be written, and GraphError for names that ONNX forbids.
void save_onnx(const std::filesystem::path& path, const Graph& graph);
void save_onnx_tensor(const std::filesystem::path& path, const Tensor& tensor,
                      const std::string& name = {});

/// The names of the ONNX operators that can be imported, in alphabetical order.
std::vector<std::string> onnx_operators();

}  // namespace tenon
