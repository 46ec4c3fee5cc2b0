#pragma once

#include <filesystem>
#include <map>
#include <string>

#include <tenon/tensor.hpp>

namespace tenon::importer {

/// The file that an external `location` names. It must stay within the folder as it is spelled.
/// Symbolic links are followed, since those are the doing of the folder's owner and not of the
/// model.
std::filesystem::path external_file(const std::filesystem::path& folder,
                                    const std::string& location);

/// The elements of a tensor like `header`, from the file in `folder` that its external_data
/// `entries` point to. Unless they are few or misaligned they are mapped, and not read.
std::shared_ptr<std::byte> external_data(const std::filesystem::path& folder,
                                         const std::map<std::string, std::string>& entries,
                                         const Tensor& header);

}  // namespace tenon::importer
