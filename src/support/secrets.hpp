#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/json.hpp"

namespace perflane {

/// `text` with `***` for each `secret` in it.
[[nodiscard]] std::string masked(std::string_view text, std::string_view secret);

/// `text` with `***` for the value of each variable whose name marks it as a secret, such as
/// HF_TOKEN. A program's log goes into its record, and records are uploaded. Call it before
/// cutting a text, or part of a secret may stay.
[[nodiscard]] std::string without_secrets(std::string text);

/// Applies without_secrets to each text in a document. It is not for ids, which a CACHE_KEY may
/// well equal.
void mask_secrets_in(json& document);

/// The values of the variables that a config hands to its program. Any of them may be a secret,
/// whatever its name.
class passed_values {
 public:
  /// Also adds each line of the value, and its spellings in JSON, a URL and base64.
  void add(std::string_view value);

  /// A program's words without secrets, and with `***` for each value. A value of under 4
  /// characters, or a number of under 8, is masked only as a whole word.
  [[nodiscard]] std::string masked_text(std::string_view text) const;
  /// A name or an id with `***` for each value of at least 8 characters.
  [[nodiscard]] std::string masked_name(std::string_view name) const;
  /// A document whose texts and keys are masked, as texts and as names.
  [[nodiscard]] json masked_document(json const& document) const;

 private:
  [[nodiscard]] std::string masked_from(std::size_t least_size, std::string_view text) const;

  std::vector<std::string> values_;
};

}  // namespace perflane
