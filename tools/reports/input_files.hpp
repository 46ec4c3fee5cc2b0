// Tensors that are given as NAME=FILE.
#pragma once

#include <tenon/tools/model.hpp>

namespace tenon::tools {

struct InputFile {
  std::string name;
  std::filesystem::path path;
  std::optional<Tensor> tensor;  ///< If there is such a file.
};

/// The files for a model's inputs, read before the model is.
class InputFiles {
 public:
  explicit InputFiles(const ModelOptions& options);

  /// Under every name that they might be meant to have.
  const Tensors& examples() const { return examples_; }
  /// Throws InputError for a name that is no input's, or that is given twice.
  Tensors tensors_for(std::span<const primitive::Input> inputs, Notes& notes) const;

 private:
  std::vector<std::vector<InputFile>> arguments_;
  Tensors examples_;
};

}  // namespace tenon::tools
