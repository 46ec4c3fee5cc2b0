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

/// The elements of a tensor like `header`, from the file in `folder` that its external_data
/// `entries` point to. Unless they are few or misaligned they are mapped, and not read.
///
/// The location must stay within the folder as it is spelled. Symbolic links are followed, since
/// those are the doing of the folder's owner and not of the model.
std::shared_ptr<std::byte> external_data(const std::filesystem::path& folder,
                                         const std::map<std::string, std::string>& entries,
                                         const Tensor& header);

}  // namespace tenon::importer
