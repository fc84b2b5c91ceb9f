#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "models/weights/weight_source.hpp"

namespace perflane::models {

enum class file_access {
  mapped,  ///< A tensor's bytes are read when it is first used.
  read,    ///< A whole file is read into memory when it is opened.
};

/// The tensors of a checkpoint in the safetensors format.
/// Every error is a std::runtime_error that names the file, and the tensor if there is one.
class safetensors final : public weight_source {
 public:
  /// Opens one file, or a folder with one file or with the shards that its index names.
  explicit safetensors(std::filesystem::path const& location,
                       file_access access = file_access::mapped);

  /// The tensor of this name, in host memory that lasts as long as this object.
  [[nodiscard]] ops::tensor at(std::string const& name) const;

  void fill(ops::backend& device, ops::tensor const& out, weight_spec const& spec) const override;
  [[nodiscard]] bool offers(std::string const& name) const override {
    return entries_.contains(name);
  }

 private:
  struct entry {
    std::string file;
    ops::tensor values;
    std::string problem;  // An error, kept until the tensor is asked for, as many never are.
  };

  void add_file(std::filesystem::path const& file, file_access access);

  std::string location_;
  std::vector<std::shared_ptr<void>> mappings_;
  std::map<std::string, entry> entries_;
};

}  // namespace perflane::models
