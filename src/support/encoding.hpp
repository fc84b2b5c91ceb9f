#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace perflane {

/// Text as editors save it, as UTF-8 with no byte-order mark. Recognises UTF-8, UTF-16 and UTF-32
/// with or without a mark, and takes what is none of them for Windows-1252. Gives nothing for bytes
/// that are not text.
[[nodiscard]] std::optional<std::string> to_utf8(std::string_view bytes);

}  // namespace perflane
