#include <tenon/internal/files.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <iterator>
#include <random>
#include <system_error>

#include <tenon/error.hpp>

namespace tenon {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() {
  return {errno != 0 ? errno : EIO, std::generic_category()};
}

std::error_code fill(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  std::ofstream file(path, std::ios::binary);
  if (file) write(file);
  file.close();
  return file ? std::error_code() : last_error();
}

std::error_code replace(const fs::path& path, const std::function<void(std::ostream&)>& write,
                        unsigned mode) {
  const fs::path draft = fs::path(path) += fmt::format(".{:08x}.draft", std::random_device()());
  const int made = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (made < 0) return last_error();
  close(made);
  const auto remove = [](const fs::path* leftover) { unlink(leftover->c_str()); };
  const std::unique_ptr<const fs::path, decltype(remove)> remover(&draft);
  std::error_code error = fill(draft, write);
  if (!error) fs::rename(draft, path, error);
  return error;
}

}  // namespace

void refuse_file(const fs::path& path, std::string_view complaint) {
  throw InputError(fmt::format("'{}' {}", path.string(), complaint));
}

std::ifstream open_file(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (status.type() == fs::file_type::not_found)
    refuse_file(path, "does not exist; check the path");
  if (fs::is_directory(status)) refuse_file(path, "is a directory; name a file in it");
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse_file(path, "cannot be read: " + last_error().message());
  if (file.peek() == EOF) refuse_file(path, "is empty; download or save it again");
  if (!fs::is_regular_file(status)) return file;  // A pipe cannot be rewound.

  constexpr std::string_view pointer = "version https://git-lfs.";
  std::string start(pointer.size(), '\0');
  file.read(start.data(), std::ssize(start));
  if (start == pointer)
    refuse_file(path, "is a Git LFS pointer; fetch its contents with `git lfs pull`");
  file.clear();
  file.seekg(0);
  return file;
}

std::string read_text_file(const fs::path& path) {
  std::ifstream file = open_file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

bool has_extension(const fs::path& path, const char* extension) {
  return strcasecmp(path.extension().c_str(), extension) == 0;
}

Descriptor::Descriptor(const fs::path& path)
    : number_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::shared_ptr<std::byte> Descriptor::map(std::int64_t offset, std::int64_t bytes) const {
  const std::int64_t lead = offset % sysconf(_SC_PAGESIZE);
  const auto length = static_cast<std::size_t>(lead + bytes);
  void* mapping = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                       number_, offset - lead);
  if (mapping == MAP_FAILED) return nullptr;
  return {static_cast<std::byte*>(mapping) + lead,
          [=](const std::byte*) { munmap(mapping, length); }};
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) create_directories(folder, error);
  if (error) refuse_file(folder, "cannot be made as a folder: " + error.message());
}

void write_file(const fs::path& path, const std::function<void(std::ostream&)>& write,
                unsigned mode) {
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (is_regular_file(old)) {
    // A link stays a link, and a private file stays private.
    const fs::path target = canonical(path, error);
    if (!error) error = replace(target, write, mode & static_cast<unsigned>(old.permissions()));
  } else {
    // A pipe or a device cannot be replaced.
    error = exists(old) ? fill(path, write) : replace(path, write, mode);
  }
  if (error) refuse_file(path, "cannot be written: " + error.message());
}

void write_file(const fs::path& path, std::string_view contents) {
  write_file(path, [&](std::ostream& file) { file << contents; });
}

}  // namespace tenon
