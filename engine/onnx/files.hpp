// Reading files, with errors that say what is wrong with the usual unfit ones.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include <tenon/tensor.hpp>

namespace tenon::importer {

/// Throws InputError for a file that is missing, unreadable, empty, a directory or a Git LFS
/// pointer.
std::ifstream open_file(const std::filesystem::path& path);

std::string read_text_file(const std::filesystem::path& path);

/// Reads `bytes` bytes from the file in `folder` that a tensor's external_data `entries` point to.
std::shared_ptr<std::byte> read_external_data(const std::filesystem::path& folder,
                                              const std::map<std::string, std::string>& entries,
                                              std::int64_t bytes);

}  // namespace tenon::importer
