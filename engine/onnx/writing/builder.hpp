// Appending nodes, constants and sizes to an ONNX graph.
#pragma once

#include <onnx/defs/attr_proto_util.h>
#include <onnx/onnx_pb.h>

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <tenon/graph.hpp>

#include "model.hpp"

namespace tenon::exporter {

using Name = std::string;
using Names = std::vector<Name>;
using Attributes = std::vector<onnx::AttributeProto>;
using importer::type_code;
using onnx::MakeAttribute;

/// All but the elements.
void describe_tensor(const Tensor& tensor, onnx::TensorProto& proto);

/// What the graphs of one model share.
struct ModelParts {
  Name prefix;  ///< No name of the user's starts with it.
  std::int64_t name_count = 0;
  std::set<Name> node_names{};
  std::vector<std::pair<Name, Tensor>> constants{};
  std::set<std::string> operators{};
  bool has_host_calls = false;
};

class Builder {
 public:
  Builder(onnx::GraphProto& proto, ModelParts& parts) : proto_(&proto), parts_(&parts) {}

  /// For a nested graph, which sees this one's sizes.
  Builder nested(onnx::GraphProto& proto) const;
  onnx::GraphProto& proto() const { return *proto_; }

  Name new_name() const;
  /// New nodes are named after this one of the user's.
  void set_origin(std::string origin) { origin_ = std::move(origin); }

  onnx::NodeProto& add(const std::string& type, const Names& inputs, const Names& outputs,
                       const Attributes& attributes = {});
  Names call(const std::string& type, const Names& inputs, std::size_t output_count,
             const Attributes& attributes = {});
  Name operator()(const std::string& type, const Names& inputs, const Attributes& attributes = {});

  /// A call that ONNX has no operator for.
  Names call_host(const std::string& name, const Names& inputs, std::size_t output_count);

  Name constant(const Tensor& tensor);
  Name integers(const Extents& numbers);
  Name cast(const Name& x, ElementType type);

  /// Says that a symbol is the size of an axis of `tensor`, unless it is known already.
  void find_size(const std::string& symbol, const Name& tensor, std::int64_t axis);
  /// Says that a symbol is the element of this i64 vector of one.
  void define_size(const std::string& symbol, const Name& vector) { known_[symbol] = vector; }
  /// An i64 vector, or a scalar, of the expressions' values.
  Name sizes(std::span<const Dim> dims);
  Name size(const Dim& dim);

 private:
  Name vector_of(const Dim& dim);
  Name vector_of(const Dim::Atom& atom);

  onnx::GraphProto* proto_;
  ModelParts* parts_;
  std::string origin_;
  std::map<std::string, std::pair<Name, std::int64_t>> axes_;  ///< By symbol.
  std::map<Dim, Name, FormLess> computed_;
  std::map<std::string, Name> known_;  ///< By symbol.
};

/// In host_calls.cpp. Gives the call's results.
Names write_host_call(Builder& emit, const Node& node, const Names& x);

/// The domain of the calls that ONNX has no operator for.
inline constexpr const char* host_domain = "tenon.host";

}  // namespace tenon::exporter
