#include "wire.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/wire_format_lite.h>

#include <functional>

#include <tenon/internal/pages.hpp>

namespace tenon::importer {
namespace {

namespace io = google::protobuf::io;
using google::protobuf::MessageLite;
using google::protobuf::internal::WireFormatLite;

bool merge_field(io::CodedInputStream& input, std::uint32_t tag, MessageLite& message) {
  std::string field;
  {
    io::StringOutputStream stream(&field);
    io::CodedOutputStream output(&stream);
    if (!WireFormatLite::SkipField(&input, tag, &output)) return false;
  }
  return message.MergeFromString(field);
}

/// Merges the fields up to the input's limit into `message`, but for those of one `number`. For
/// each of those it calls `read`, with the limit at the field's end.
bool read_message(io::CodedInputStream& input, MessageLite& message, int number,
                  const std::function<bool()>& read) {
  while (const std::uint32_t tag = input.ReadTag()) {
    if (tag != WireFormatLite::MakeTag(number, WireFormatLite::WIRETYPE_LENGTH_DELIMITED)) {
      if (!merge_field(input, tag, message)) return false;
      continue;
    }
    int length = 0;
    if (!input.ReadVarintSizeAsInt(&length)) return false;
    const io::CodedInputStream::Limit outer = input.PushLimit(length);
    // A field that claims to outrun its message gets no more than the message's limit.
    if (input.BytesUntilLimit() != length || !read() || input.BytesUntilLimit() != 0) return false;
    input.PopLimit(outer);
  }
  return input.ConsumedEntireMessage();
}

/// Calls `read_raw` at the `raw_data` of each of the main graph's initializers.
bool read_model(io::CodedInputStream& input, onnx::ModelProto& model,
                const std::function<bool(const onnx::TensorProto&, int bytes)>& read_raw) {
  const auto read_initializer = [&] {
    onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
    return read_message(input, tensor, onnx::TensorProto::kRawDataFieldNumber,
                        [&] { return read_raw(tensor, input.BytesUntilLimit()); });
  };
  return read_message(input, model, onnx::ModelProto::kGraphFieldNumber, [&] {
    return read_message(input, *model.mutable_graph(), onnx::GraphProto::kInitializerFieldNumber,
                        read_initializer);
  });
}

}  // namespace

bool parse_model(std::istream& file, onnx::ModelProto& model, RawWeights& weights) {
  constexpr int block_bytes = 256 << 10;
  io::IstreamInputStream stream(&file, block_bytes);
  io::CodedInputStream input(&stream);
  return read_model(input, model, [&](const onnx::TensorProto& tensor, int bytes) {
    weights[&tensor] = {allocate_pages(bytes), bytes};
    return input.ReadRaw(weights[&tensor].data.get(), bytes);
  });
}

onnx::ModelProto parse_outline(int descriptor) {
  io::FileInputStream stream(descriptor);
  io::CodedInputStream input(&stream);
  onnx::ModelProto model;
  read_model(input, model, [&](const onnx::TensorProto&, int bytes) { return input.Skip(bytes); });
  return model;
}

}  // namespace tenon::importer
