#pragma once

// How a workload's picture lies among a record's notes: as a data URL, which a page can show as it
// is.

#include <string_view>

namespace perflane {

inline constexpr char const* picture_note = "picture";
inline constexpr std::string_view picture_prefix = "data:image/jpeg;base64,";

[[nodiscard]] constexpr bool is_picture(std::string_view name, std::string_view note) {
  return name == picture_note && note.starts_with(picture_prefix);
}

}  // namespace perflane
