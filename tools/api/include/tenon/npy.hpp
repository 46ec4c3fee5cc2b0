#pragma once

#include <filesystem>

#include <tenon/tensor.hpp>

namespace tenon {

/// Reads what numpy.save wrote: format versions 1 to 3, C or Fortran order, either byte order.
/// Throws InputError for a file that is missing, damaged, or of a type that no Tensor can hold.
Tensor load_npy(const std::filesystem::path& path);

/// Writes a file for numpy.load. Throws InputError if it cannot.
void save_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace tenon
