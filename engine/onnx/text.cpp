#include "text.hpp"

#include <fmt/format.h>
#include <onnx/defs/parser.h>

#include <algorithm>
#include <clocale>

#include <tenon/internal/float_mode.hpp>

#include "model.hpp"

namespace tenon::importer {
namespace {

/// ONNX's text parser recurses without a limit of its own.
void check_nesting(std::string_view text) {
  int depth = 0;
  char skip_until = '\0';  // What ends the string or the comment that we are in.
  for (std::size_t k = 0; k < text.size(); ++k) {
    const char letter = text[k];
    if (skip_until != '\0') {
      if (letter == '\\' && skip_until == '"') ++k;
      if (letter == skip_until) skip_until = '\0';
    } else if (letter == '"' || letter == '#') {
      skip_until = letter == '"' ? '"' : '\n';
    } else if (letter == ')' || letter == '}') {
      --depth;
    } else if ((letter == '(' || letter == '{') && ++depth > deepest_nesting) {
      throw InputError(
          fmt::format("the ONNX text nests more than {} levels deep", deepest_nesting));
    }
  }
}

/// While it lives, this thread reads "0.5" as a half, whatever locale the application has set.
class PlainNumbers {
 public:
  PlainNumbers() = default;
  PlainNumbers(const PlainNumbers&) = delete;
  PlainNumbers& operator=(const PlainNumbers&) = delete;
  ~PlainNumbers() { freelocale(uselocale(previous_)); }

 private:
  locale_t previous_ = uselocale(newlocale(LC_ALL_MASK, "C", nullptr));
};

/// What is wrong with the text, or nothing.
std::string parse(const std::string& text, onnx::ModelProto& proto) {
  if (text.contains('\0')) return "it holds binary data or UTF-16; save it as UTF-8";
  const PlainNumbers plain_numbers;
  const FloatMode mode;
  onnx::OnnxParser parser(text.c_str());
  if (parser.EndOfInput()) return "it is blank";
  try {
    const onnx::Common::Status status = parser.Parse(proto);
    return status.IsOK() ? "" : status.ErrorMessage();
  } catch (const std::logic_error&) {
    return "a number is malformed or out of range at " + parser.GetCurrentPos();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

}  // namespace

onnx::ModelProto parse_text(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::string lines(text);
  // The parser ends a comment only at a line feed.
  if (!lines.contains('\n')) std::ranges::replace(lines, '\r', '\n');
  check_nesting(lines);
  onnx::ModelProto proto;
  if (std::string complaint = parse(lines, proto); !complaint.empty()) {
    std::erase(complaint, '\r');
    std::ranges::replace(complaint, '\n', ' ');
    throw InputError("the text is not a valid ONNX model: " + complaint);
  }
  return proto;
}

}  // namespace tenon::importer
