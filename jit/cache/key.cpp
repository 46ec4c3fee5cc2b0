#include "cache/key.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <link.h>

#include "cache/serialize.hpp"
#include "onednn/onednn.hpp"

namespace tenon::jit {
namespace {

std::string_view find_build_id(std::string_view notes, std::size_t alignment) {
  const auto padded = [&](std::size_t size) { return round_up(size, alignment).value(); };
  while (notes.size() >= sizeof(ElfW(Nhdr))) {
    const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes.data());
    const std::size_t start = padded(sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID) return notes.substr(start, note.n_descsz);
    notes = notes.substr(std::min<std::size_t>(padded(start + note.n_descsz), notes.size()));
  }
  return {};
}

/// The linker's hash of the file that holds this code, LLVM included.
std::string_view build_id() {
  static const char inside = 0;
  Dl_info file{};
  dladdr(&inside, &file);
  const auto* start = static_cast<const char*>(file.dli_fbase);
  const auto& header = *reinterpret_cast<const ElfW(Ehdr)*>(start);
  // Notes lie in the first segment, which is mapped as the file has it.
  for (const auto& segment :
       std::span(reinterpret_cast<const ElfW(Phdr)*>(start + header.e_phoff), header.e_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::string_view id =
        find_build_id({start + segment.p_offset, segment.p_filesz}, segment.p_align);
    if (!id.empty()) return id;
  }
  throw InternalError("the cache needs a build ID; link Tenon with --build-id");
}

}  // namespace

Digest key_of_settings(const CompileOptions& options, const Target& target) {
  // By name, so that this stops compiling when there is a new option.
  const auto& [threads, kernels, instruction_set, passes, winograd, poison, lists_code, realtime,
               flush_denormals, cache_folder, cache_limit_bytes, arena] = options;
  const auto& [disabled, dump, fast_math, rules, extra_passes] = passes;
  const std::string text =
      fmt::format("{} {} {} {} {} {} {} {} {}", threads, std::to_underlying(kernels), winograd,
                  poison, lists_code, realtime, flush_denormals, disabled, fast_math);
  const std::string library = onednn_identity();
  return digest_parts(std::to_array<std::string_view>(
      {text, target.triple, target.cpu, target.features, library, build_id()}));
}

Digest key_of_source(const Digest& settings, const GraphSource& source) {
  std::string files;
  for (const std::filesystem::path& file : source.files) files += bytes_of(digest_file(file));
  return digest_parts(
      std::to_array<std::string_view>({"source", bytes_of(settings), source.settings, files}));
}

Digest key_of_graph(const Digest& settings, const Graph& graph, bool is_optimised) {
  const Digest contents = digest_parts(serialize_graph(graph).parts());
  return digest_parts(std::to_array<std::string_view>(
      {is_optimised ? "optimised" : "graph", bytes_of(settings), bytes_of(contents)}));
}

}  // namespace tenon::jit
