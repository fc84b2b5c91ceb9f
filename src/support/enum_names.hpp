#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace perflane {

/// The spellings of an enumeration, in the order of its enumerators.
template <typename Enum, std::size_t Count>
struct enum_names {
  std::array<std::string_view, Count> all;

  [[nodiscard]] constexpr std::string_view operator[](Enum value) const {
    return all.at(static_cast<std::size_t>(value));
  }

  [[nodiscard]] constexpr std::optional<Enum> parse(std::string_view name) const {
    for (std::size_t i = 0; i < Count; ++i) {
      if (all.at(i) == name) {
        return static_cast<Enum>(i);
      }
    }
    return std::nullopt;
  }
};

}  // namespace perflane
