#pragma once

#include <string>
#include <string_view>

#include "support/json.hpp"

namespace perflane {

/// The text that FastVideo hashes: what Python's json.dumps gives with sorted keys and no blanks.
[[nodiscard]] std::string canonical_text(json const& value);

/// 64 lower-case hex digits.
[[nodiscard]] std::string sha256_hex(std::string_view bytes);

/// `prefix` and the first 16 hex digits of the profile's hash, such as "hw-e40b9140c67b134f".
[[nodiscard]] std::string profile_id(std::string_view prefix, json const& profile);

}  // namespace perflane
