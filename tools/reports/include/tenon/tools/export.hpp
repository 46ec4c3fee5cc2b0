// `tenon export`.
#pragma once

#include <tenon/tools/model.hpp>

namespace tenon::tools {

struct Export {
  std::filesystem::path object_file;
  std::filesystem::path header_file;
  std::string function;
  std::string cpu;
  Bindings sizes;
  std::int64_t object_bytes = 0;
  std::int64_t arena_bytes = 0;
};

/// Writes `stem` with ".o" and with ".h", and makes their folder. Its last part names the model.
Export export_files(const ModelOptions& options, const std::filesystem::path& stem,
                    const std::string& cpu, Notes& notes);

}  // namespace tenon::tools
