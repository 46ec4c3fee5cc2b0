#include "cache/serialize.hpp"

#define CEREAL_FUTURE_EXPERIMENTAL  // For an archive that carries data of ours.
#include <cereal/archives/adapters.hpp>
#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <spanstream>
#include <sstream>

namespace tenon {
namespace {

using Writer = cereal::BinaryOutputArchive;
using Reader = cereal::BinaryInputArchive;

/// What is set aside while writing.
struct Attachments {
  std::vector<Tensor> tensors;
  jit::HostFunctions functions;
};

/// Where it is found while reading.
struct Sources {
  const jit::MappedParts* mapped;
  const std::function<jit::HostFunctions()>* find_functions;
  std::size_t parts_read = 1;
  jit::HostFunctions functions{};
};

}  // namespace
}  // namespace tenon

// All of a type's members, by name: it stops compiling when the type gains one.
#define TENON_MEMBERS(Type, ...)                  \
  template <class Archive>                        \
  void serialize(Archive& archive, Type& whole) { \
    auto& [__VA_ARGS__] = whole;                  \
    archive(__VA_ARGS__);                         \
  }

// NOLINTBEGIN(misc-use-anonymous-namespace): cereal finds these through their arguments.
namespace cereal {

using namespace tenon;
using namespace tenon::primitive;
using namespace tenon::runtime;

static void save(Writer& archive, const Dim& dim) {
  archive(dim.constant_term(), dim.terms().size());
  for (const auto& [coefficient, factors] : dim.terms()) {
    archive(coefficient, factors.size());
    for (const auto& atom : factors) archive(atom->kind, atom->name, atom->left, atom->right);
  }
}

static void load(Reader& archive, Dim& dim) {
  std::int64_t number = 0;
  std::size_t terms = 0;
  archive(number, terms);
  for (dim = number; terms > 0; --terms) {
    std::size_t factors = 0;
    archive(number, factors);
    Dim term = number;
    for (; factors > 0; --factors) {
      Dim::Atom atom{};
      archive(atom.kind, atom.name, atom.left, atom.right);
      term = term * Dim(std::move(atom));
    }
    dim = dim + term;
  }
}

static void save(Writer& archive, const Tensor& tensor) {
  archive(tensor.type(), tensor.extents());
  if (tensor.size() > 0) get_user_data<Attachments>(archive).tensors.push_back(tensor);
}

static void load(Reader& archive, Tensor& tensor) {
  ElementType type{};
  Extents extents;
  archive(type, extents);
  std::shared_ptr<std::byte> data;
  if (element_count(extents) > 0) {
    Sources& sources = get_user_data<Sources>(archive);
    const char* part = sources.mapped->parts.at(sources.parts_read++).data();
    data = {sources.mapped->owner, reinterpret_cast<std::byte*>(const_cast<char*>(part))};
  }
  tensor = Tensor(type, std::move(extents), std::move(data));
}

static void save(Writer& archive, const std::shared_ptr<const HostFunction>& function) {
  const jit::HostFunctions& all = get_user_data<Attachments>(archive).functions;
  archive(std::ranges::find(all, function) - all.begin());
}

static void load(Reader& archive, std::shared_ptr<const HostFunction>& function) {
  Sources& sources = get_user_data<Sources>(archive);
  if (sources.functions.empty()) sources.functions = (*sources.find_functions)();
  std::ptrdiff_t place = 0;
  archive(place);
  function = sources.functions.at(place);
}

static void save(Writer& archive, const Graph& graph);

// A loop's step has lost its graph, so no graph is ever read.
static void save(Writer& archive, const std::shared_ptr<const Graph>& region) {
  if (region) archive(*region);
}
static void load(Reader&, std::shared_ptr<const Graph>&) {}

static void save(Writer& archive, const std::shared_ptr<const Block>& block);
static void load(Reader& archive, std::shared_ptr<const Block>& block);

static void save(Writer& archive, const Value& value) {
  archive(value.id());
}

template <class Archive>
void serialize(Archive&, MatMul&) {
  static_assert(std::is_empty_v<MatMul>);
}

TENON_MEMBERS(TensorType, element, shape)
TENON_MEMBERS(Requirement, left, relation, right, context)
TENON_MEMBERS(Input, name, type, default_value)
TENON_MEMBERS(Constant, tensor)
TENON_MEMBERS(Iota, length)
TENON_MEMBERS(Dimensions, values, extents)
TENON_MEMBERS(Elementwise, operation, target)
TENON_MEMBERS(Reshape, shape)
TENON_MEMBERS(Transpose, permutation)
TENON_MEMBERS(Broadcast, shape)
TENON_MEMBERS(Slice, starts, steps, sizes)
TENON_MEMBERS(Pad, before, after)
TENON_MEMBERS(Concat, axis)
TENON_MEMBERS(Window, axis, size, stride, dilation)
TENON_MEMBERS(Gather, axis)
TENON_MEMBERS(Scatter, axis, reduction)
TENON_MEMBERS(Reduce, reduction, axes)
TENON_MEMBERS(Scan, reduction, axis)
TENON_MEMBERS(Conv, strides, dilations, pads_before, pads_after, groups)
TENON_MEMBERS(If, then_branch, else_branch, results)
TENON_MEMBERS(Loop, body, carried_count, iterations, is_counted, scanned_count, results)
TENON_MEMBERS(HostCall, name, function, results, has_effects)
TENON_MEMBERS(Measure, symbols)
TENON_MEMBERS(Graph::Output, name, value)
TENON_MEMBERS(OperatorRecord, name, attributes, operands, result)

TENON_MEMBERS(OutputDeclaration, name, type)
TENON_MEMBERS(KernelText, loops, ir, assembly)
TENON_MEMBERS(StepDescription, backend, summary, result, origins, operations, bytes, tasks, listing)
TENON_MEMBERS(Buffer, home, type, constant)
TENON_MEMBERS(KernelCall, function, parameters, tasks, cycles, scratch_bytes, faults, has_prologue)
TENON_MEMBERS(LibraryCall, convolution, source, weights, destination, weights_layout)
TENON_MEMBERS(Branch, then_block, else_block)
TENON_MEMBERS(Repeat, body, loop)
TENON_MEMBERS(StoredValue, value, type, buffer, offset, strides)
TENON_MEMBERS(Step, action, reads, writes, operand_types, overwrites, binds, description, stored)
TENON_MEMBERS(Block, inputs, outputs, requirements, buffers, steps)
TENON_MEMBERS(Executable, main, threads, poison, is_realtime, flushes_subnormals, objects,
              function_names, listings)

static void save(Writer& archive, const Graph& graph) {
  archive(graph.nodes().size());
  for (const Node& node : graph.nodes()) archive(node.primitive, node.operands, node.origins);
  archive(graph.outputs(), graph.requirements(), graph.records());
}

static void save(Writer& archive, const std::shared_ptr<const Block>& block) {
  archive(*block);
}

static void load(Reader& archive, std::shared_ptr<const Block>& block) {
  Block contents;
  archive(contents);
  block = std::make_shared<const Block>(std::move(contents));
}

}  // namespace cereal
// NOLINTEND(misc-use-anonymous-namespace)

namespace tenon::jit {
namespace {

void add_functions(const Graph& graph, HostFunctions& functions) {
  for (const Node& node : graph.nodes()) {
    const auto* call = node.as<primitive::HostCall>();
    if (call && !std::ranges::contains(functions, call->function))
      functions.push_back(call->function);
    for (const Graph* region : regions(node.primitive)) add_functions(*region, functions);
  }
}

Serialized write(const auto& whole, HostFunctions functions) {
  std::ostringstream stream;
  Attachments attachments{.functions = std::move(functions)};
  cereal::UserDataAdapter<Attachments, Writer>(attachments, stream)(whole);
  return {std::move(stream).str(), std::move(attachments.tensors)};
}

}  // namespace

HostFunctions host_functions(const Graph& graph) {
  HostFunctions functions;
  add_functions(graph, functions);
  return functions;
}

std::vector<std::string_view> Serialized::parts() const {
  std::vector<std::string_view> all{structure};
  all.append_range(tensors | std::views::transform(&Tensor::bytes));
  return all;
}

Serialized serialize_graph(const Graph& graph) {
  return write(graph, host_functions(graph));
}

Serialized serialize_executable(const runtime::Executable& executable, HostFunctions functions) {
  return write(executable, std::move(functions));
}

runtime::Executable restore_executable(const MappedParts& mapped,
                                       const std::function<HostFunctions()>& functions) {
  std::ispanstream stream(mapped.parts.front());
  Sources sources{&mapped, &functions};
  runtime::Executable executable;
  cereal::UserDataAdapter<Sources, Reader>(sources, stream)(executable);
  return executable;
}

}  // namespace tenon::jit
