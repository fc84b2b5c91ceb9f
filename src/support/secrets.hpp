#pragma once

#include <string>
#include <string_view>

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

}  // namespace perflane
