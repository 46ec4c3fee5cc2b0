#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <support/random.hpp>
#include <tenon/npy.hpp>

#include <support/folder.hpp>

namespace tenon::test {
namespace {

using namespace std::string_literals;
using Catch::Matchers::ContainsSubstring;

std::string header(std::string_view type, std::string_view shape,
                   std::string_view order = "False") {
  return fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}", type, order, shape);
}

std::string file(const std::string& dictionary, const std::string& data, char version = 1) {
  const std::string length = static_cast<char>(dictionary.size() + 1) + "\0\0\0"s;
  return "\x93NUMPY"s + version + '\0' + length.substr(0, version == 1 ? 2 : 4) + dictionary +
         '\n' + data;
}

Tensor load(const std::string& bytes) {
  return load_npy(Folder().write("array.npy", bytes));
}

TEST_CASE("every type and shape comes back from a file bit for bit") {
  const Folder folder;
  Random random(1);
  for (const ElementType type : {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64}) {
    for (const Extents& extents : {Extents{}, {5}, {2, 0, 3}, {3, 1, 7}}) {
      const Tensor tensor = random.awkward_tensor(type, extents);
      save_npy(folder / "array.npy", tensor);
      CHECK(load_npy(folder / "array.npy") == tensor);
    }
  }
}

TEST_CASE("a file has the bytes that numpy.save writes") {
  const Folder folder;
  save_npy(folder / "array.npy", vector_of<std::int16_t>({1, -2}));
  CHECK(folder.read("array.npy") ==
        file(fmt::format("{:117}", header("'<i2'", "(2,)")), "\x01\x00\xfe\xff"s));
}

TEST_CASE("all three versions of the header are read") {
  for (const char version : {1, 2, 3}) {
    CHECK(load(file(header("'|u1'", "(2,)"), "\1\2", version)) == vector_of<std::uint8_t>({1, 2}));
  }
}

TEST_CASE("big-endian elements are swapped") {
  CHECK(load(file(header("'>f4'", "(2,)"), "\x3f\x80\0\0\xc0\0\0\0"s)) == floats({1, -2}));
}

TEST_CASE("Fortran order is rearranged") {
  CHECK(load(file(header("'|i1'", "(2, 3, 2)", "True"), "\0\6\2\10\4\12\1\7\3\11\5\13"s)) ==
        Tensor::of<std::int8_t>({2, 3, 2}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
}

TEST_CASE("any byte but zero is a true boolean") {
  CHECK(load(file(header("'|b1'", "(2,)"), "\0\xff"s)) == vector_of({false, true}));
}

TEST_CASE("a file cut off anywhere is refused") {
  const std::string whole = file(header("'<f4'", "(2,)"), "12345678");
  for (std::size_t size = 1; size < whole.size(); ++size) {
    CHECK_THROWS_WITH(load(whole.substr(0, size)), ContainsSubstring("array.npy' is truncated"));
  }
}

TEST_CASE("an unfit file is refused with the cause") {
  const std::pair<std::string, std::string> cases[] = {
      {"", "is empty"},
      {"1,2,3\n4,5,6\n", "not a .npy file"},
      {"PK\3\4 and so on", ".npz"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
      {file(header("'<f4'", "()"), "1234", 4), "version 4"},
      {file(header("'<c8'", "()"), "12345678"), "unsupported type '<c8'"},
      {file(header("'|O'", "()"), "pickle"), "unsupported type '|O'"},
      {file(header("[('a', '<f4')]", "()"), "1234"), "structured"},
      {file(header("'<f4'", "(two,)"), ""), "'shape'"},
      {file("{'descr': '<f4', 'fortran_order': False, 'shape': (1", ""), "'shape'"},
      {file("{'descr': '<f4', 'shape': ()}", "1234"), "'fortran_order'"},
      {file(header("'<f4'", "(-1,)"), ""), "negative"},
      {file(header("'<f4'", "(1000000000000,)"), ""), "truncated"},
      {file(header("'<f4'", "(4294967296, 4294967296)"), ""), "too many elements"},
  };
  for (const auto& [bytes, cause] : cases) {
    CHECK_THROWS_AS(load(bytes), InputError);
    CHECK_THROWS_WITH(load(bytes), ContainsSubstring(cause));
  }
}

TEST_CASE("a path that cannot be used is named") {
  const Folder folder;
  CHECK_THROWS_WITH(load_npy(folder / "none.npy"), ContainsSubstring("none.npy' does not exist"));
  CHECK_THROWS_WITH(load_npy(folder / "."), ContainsSubstring("is a directory"));
  CHECK_THROWS_WITH(save_npy(folder / "none/array.npy", floats({1})),
                    ContainsSubstring("array.npy' cannot be written"));
}

}  // namespace
}  // namespace tenon::test
