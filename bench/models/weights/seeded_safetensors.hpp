#pragma once

// Seeded weights as a safetensors file, for a benchmark that loads a model without a download.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "models/weights/weight_source.hpp"

namespace perflane::models {

/// Learns a model's tensors by being its source in a dry pass, and then writes them in BF16 with
/// the values that seeded_weights gives.
class seeded_safetensors final : public weight_source {
 public:
  void fill(ops::backend& device, ops::tensor const& out, weight_spec const& spec) const override;

  /// The size of the file.
  [[nodiscard]] std::uint64_t bytes() const;
  /// Hands the file to `append`, a part at a time.
  void write(std::function<void(std::string_view)> const& append) const;

 private:
  [[nodiscard]] std::string header() const;

  mutable std::map<std::string, weight_spec> specs_;  // by name, which is their order in the file
};

}  // namespace perflane::models
