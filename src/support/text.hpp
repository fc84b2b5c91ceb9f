#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perflane {

[[nodiscard]] std::string trimmed(std::string_view text);
[[nodiscard]] std::string lower_case(std::string_view text);

/// `text` trimmed, and with a space for each no-break space, as in a name pasted from a web page.
[[nodiscard]] std::string plainly_spaced(std::string_view text);

/// The parts between separators, leaving out empty ones.
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);

/// Whether `words` stands in `name` as whole words, in any letter case: "L4" is not in "L40S".
[[nodiscard]] bool contains_words(std::string_view name, std::string_view words);

/// The one of `valid`, which is not empty, that takes the fewest edits.
[[nodiscard]] std::string nearest_name(std::string_view wrong,
                                       std::vector<std::string> const& valid);

/// The remedy for a misspelt name: the nearest of `valid`, then all of them.
[[nodiscard]] std::string suggest(std::string_view wrong, std::vector<std::string> const& valid);

/// Reads 1, true, yes, on and their opposites, in any letter case.
[[nodiscard]] std::optional<bool> parse_switch(std::string_view text);

/// Reads a whole text as a finite number, whatever the locale.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

/// Replaces control characters but for line ends and tabs, so that text cannot drive a terminal.
[[nodiscard]] std::string printable(std::string_view text);

/// The last `max_bytes` of a log, marked when cut.
[[nodiscard]] std::string tail(std::string_view text, std::size_t max_bytes);

/// A value to four significant digits with its unit, and a prefix for small times: "1.382 ms".
[[nodiscard]] std::string format_quantity(double value, std::string_view unit);
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

/// Converts text to UTF-8 with no byte-order mark, from the encoding that ICU detects: UTF-8,
/// UTF-16 or UTF-32, with or without a mark, or Windows-1252, which it knows by the letters of its
/// words. Gives nothing for bytes that it cannot tell or convert.
[[nodiscard]] std::optional<std::string> to_utf8(std::string_view bytes);

}  // namespace perflane
