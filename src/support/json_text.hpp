#pragma once

#include <cstddef>
#include <new>
#include <string>
#include <string_view>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace perflane {

inline constexpr std::size_t max_json_depth = 32;
inline constexpr std::size_t max_json_keys = 1024;                    // in one object
inline constexpr std::size_t max_json_items = std::size_t{1} << 20U;  // in one list

enum class json_source {
  /// Edited by people: up to 1 MiB. A repeated key is a mistake, and so is NaN.
  handwritten,
  /// Up to 64 MiB. The last of repeated keys wins; NaN and Infinity read as such.
  generated,
};

/// Calls `read`, which reads the file `name`. Running out of memory becomes an input_error.
template <typename Read>
auto within_memory(std::string const& name, Read read) {
  try {
    return read();
  } catch (std::bad_alloc const&) {
    throw input_error{name + ": does not fit in the memory that this process may use; split it"};
  }
}

/// Parses JSON in any common encoding, with comments and trailing commas. Throws input_error with
/// `name` and the line.
[[nodiscard]] json parse_json(std::string_view bytes, std::string const& name, json_source source);
[[nodiscard]] json read_json(fs::path const& file, json_source source);

/// Strict, indented JSON: non-finite numbers become null and broken UTF-8 is replaced.
[[nodiscard]] std::string to_text(json const& document);
/// Strict JSON on one line, with the line end.
[[nodiscard]] std::string json_line(json const& document);

/// The text that FastVideo hashes: what Python's json.dumps gives with sorted keys and no blanks.
[[nodiscard]] std::string canonical_text(json const& value);

/// 64 lower-case hex digits.
[[nodiscard]] std::string sha256_hex(std::string_view bytes);

/// `prefix` and the first 16 hex digits of the profile's hash, such as "hw-e40b9140c67b134f".
[[nodiscard]] std::string profile_id(std::string_view prefix, json const& profile);

}  // namespace perflane
