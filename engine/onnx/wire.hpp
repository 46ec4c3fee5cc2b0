// Parsing a binary model so that each weight is read once, into the memory where it will stay.
#pragma once

#include <onnx/onnx_pb.h>

#include <cstddef>
#include <cstdint>
#include <istream>
#include <map>
#include <memory>

namespace tenon::importer {

struct RawData {
  std::shared_ptr<std::byte> data;
  std::int64_t bytes = 0;
};

using RawWeights = std::map<const onnx::TensorProto*, RawData>;

/// As protobuf's own parser, but the `raw_data` of the main graph's initializers goes to `weights`.
/// In protobuf's strings it would be unaligned, copied as they grow, and slow to be given back.
/// Returns false for a stream that is truncated or damaged.
bool parse_model(std::istream& file, onnx::ModelProto& model, RawWeights& weights);

/// As much of the open file as can be parsed, with that `raw_data` skipped.
onnx::ModelProto parse_outline(int descriptor);

}  // namespace tenon::importer
