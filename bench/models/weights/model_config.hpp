#pragma once

// A model's config.json, and what its values may be. All errors are json_field's, so they name the
// file and the key.

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/json_field.hpp"

namespace perflane::models {

/// Owns a parsed config.json.
class model_config {
 public:
  explicit model_config(std::filesystem::path const& file);
  /// Parses a config that is built into the program. Errors call it `name`.
  model_config(std::string name, std::string_view text);

  /// A view of the whole config, valid while this object lives.
  [[nodiscard]] json_field root() const& { return {*document_, name_}; }
  void root() const&& = delete;

  /// A copy in which the object `section` has the values of the JSON object `defaults` for the keys
  /// that it lacks or sets to null.
  [[nodiscard]] model_config with_defaults(std::string const& section,
                                           std::string_view defaults) const;

 private:
  std::string name_;
  shared_json document_;
};

/// Throws input_error about `key`, which should have been `expected`.
[[noreturn]] void reject(json_field const& config, std::string const& key,
                         std::string_view expected);

/// Guards a feature that is not implemented: `key` must be absent, null, or equal to this JSON.
void allow_only_value(json_field const& config, std::string const& key, std::string_view supported);

/// A size, from 1 to `max`.
[[nodiscard]] std::int64_t read_size(json_field const& config, std::string const& key,
                                     std::int64_t max = 1 << 20);
[[nodiscard]] std::string read_choice(json_field const& config, std::string const& key,
                                      std::vector<std::string_view> const& supported);
[[nodiscard]] double read_positive(json_field const& config, std::string const& key);
/// A norm's epsilon, above 0 and below 1.
[[nodiscard]] float read_epsilon(json_field const& config, std::string const& key);
[[nodiscard]] bool read_bool(json_field const& config, std::string const& key, bool fallback);

/// The items of a list that must have exactly `length` of them.
[[nodiscard]] std::vector<json_field> read_list(json_field const& config, std::string const& key,
                                                std::size_t length);
/// Unlike json_field::flag it takes no text, since to Python "false" is true.
[[nodiscard]] bool as_bool(json_field const& field);
/// A number of either sign that is finite in FP32.
[[nodiscard]] double as_number(json_field const& field);

}  // namespace perflane::models
