// A .npy file is a magic string, a version, the header's length, the header (a Python dictionary
// literal), and the elements.
#include <tenon/npy.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <charconv>
#include <fstream>

#include <tenon/internal/files.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/operators.hpp>

namespace tenon {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";

/// NumPy's name for a type, without the byte order: "f4", "b1".
std::string type_code(ElementType type) {
  return fmt::format("{}{}", format_as(type).front(), size_of(type));
}

/// A file that knows how much is left, so that a damaged length is refused and not allocated.
class Source {
 public:
  explicit Source(const std::filesystem::path& path) {
    if (std::error_code ignored; is_other(std::filesystem::status(path, ignored)))
      refuse_file(path, "is not a regular file; name a .npy file");
    file_ = open_file(path);
    remaining_ = file_.seekg(0, std::ios::end).tellg();
    file_.seekg(0);
  }

  std::int64_t remaining() const { return remaining_; }

  std::shared_ptr<std::byte> read(std::int64_t bytes) {
    if (bytes > remaining_) {
      throw InputError(
          fmt::format("is truncated: {} more bytes are needed; save it again", bytes - remaining_));
    }
    remaining_ -= bytes;
    std::shared_ptr<std::byte> data = allocate(bytes);
    if (!file_.read(reinterpret_cast<char*>(data.get()), bytes)) {
      throw InputError("could not be read to its end");
    }
    return data;
  }

  std::string read_text(std::int64_t bytes) {
    return {reinterpret_cast<const char*>(read(bytes).get()), static_cast<std::size_t>(bytes)};
  }

 private:
  std::ifstream file_;
  std::int64_t remaining_ = 0;
};

std::string read_header(Source& source) {
  const std::string start = source.read_text(std::min(source.remaining(), std::ssize(magic)));
  if (start.starts_with("PK")) {
    throw InputError("is a zip archive, such as .npz; save one array with numpy.save");
  }
  if (!magic.starts_with(start)) throw InputError("is not a .npy file; save it with numpy.save");

  const int version = static_cast<unsigned char>(source.read_text(2).front());
  if (version < 1 || version > 3) {
    throw InputError(fmt::format("has .npy version {}, but only 1 to 3 can be read", version));
  }
  std::uint32_t length = 0;
  const int length_bytes = version == 1 ? 2 : 4;
  std::copy_n(source.read(length_bytes).get(), length_bytes, reinterpret_cast<std::byte*>(&length));
  return source.read_text(length);
}

[[noreturn]] void refuse_entry(std::string_view key) {
  throw InputError(fmt::format("has a damaged header, with no valid '{}'; save it again", key));
}

std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

/// The header from the value of `key` onwards.
std::string_view entry(std::string_view header, std::string_view key) {
  const std::size_t position = header.find(fmt::format("'{}'", key));
  if (position == std::string_view::npos) refuse_entry(key);
  return skip(header.substr(position + key.size() + 2), ": ");
}

struct StoredType {
  ElementType element;
  bool is_big_endian;
};

StoredType parse_type(std::string_view header) {
  const std::string_view text = entry(header, "descr");
  if (text.starts_with('[')) throw InputError("holds a structured array; save one of its fields");
  if (!text.starts_with('\'')) refuse_entry("descr");
  const std::string_view name = text.substr(1, text.find('\'', 1) - 1);
  for (const ElementType type : {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64}) {
    if (skip(name, "<>|=") == type_code(type)) return {type, name.starts_with('>')};
  }
  throw InputError(fmt::format(
      "holds the unsupported type '{}'; convert it to bool, integers or floats of 16 to 64 bits",
      name));
}

bool parse_is_fortran(std::string_view header) {
  const std::string_view text = entry(header, "fortran_order");
  if (!text.starts_with("True") && !text.starts_with("False")) refuse_entry("fortran_order");
  return text.starts_with("True");
}

Extents parse_extents(std::string_view header) {
  std::string_view text = entry(header, "shape");
  if (!text.starts_with('(')) refuse_entry("shape");
  Extents extents;
  // Python 2 wrote an L after each number.
  for (text.remove_prefix(1); !(text = skip(text, "L, ")).starts_with(')');) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), extents.emplace_back());
    if (error != std::errc() || std::ssize(extents) > max_rank) refuse_entry("shape");
    text = {end, text.end()};
  }
  return extents;
}

/// The tensor whose transpose the elements of `stored` spell out.
Tensor from_fortran_order(const Tensor& stored) {
  Graph graph;
  const Extents reversed(stored.extents().rbegin(), stored.extents().rend());
  graph.output("tensor", transpose(graph.constant(stored.reshaped(reversed))));
  return interpret(graph, {}).at("tensor");
}

Tensor read_tensor(Source source) {
  const std::string header = read_header(source);
  const auto [type, is_big_endian] = parse_type(header);
  const Extents extents = parse_extents(header);
  Tensor tensor(type, extents, source.read(element_count(extents) * size_of(type)));

  const std::span bytes(tensor.data(), tensor.byte_size());
  if (is_big_endian) {
    std::ranges::for_each(bytes | std::views::chunk(size_of(type)), std::ranges::reverse);
  }
  if (type == boolean) {
    for (std::byte& byte : bytes) byte = std::min(byte, std::byte{1});
  }
  return parse_is_fortran(header) ? from_fortran_order(tensor) : tensor;
}

}  // namespace

Tensor load_npy(const std::filesystem::path& path) {
  Source source(path);
  try {
    return read_tensor(std::move(source));
  } catch (const InputError& error) {
    refuse_file(path, error.what());
  }
}

void save_npy(const std::filesystem::path& path, const Tensor& tensor) {
  if (tensor.type() == bf16) {  // NumPy has no such type.
    const auto widened =
        tensor.elements<BFloat16>() | std::views::transform(&BFloat16::operator float);
    return save_npy(path, Tensor::of(tensor.extents(), widened));
  }
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  size_of(tensor.type()) == 1 ? '|' : '<', type_code(tensor.type()),
                  fmt::join(tensor.extents(), ", "), tensor.rank() == 1 ? "," : "");
  // Spaces and a newline bring the elements to an aligned offset.
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble = magic.size() + 4;
  header.append(alignment - 1 - (preamble + header.size()) % alignment, ' ');
  header += '\n';

  write_file(path, [&](std::ostream& file) {
    file << magic << '\1' << '\0' << static_cast<char>(header.size() % 256)
         << static_cast<char>(header.size() / 256) << header << tensor.bytes();
  });
}

}  // namespace tenon
