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

/// Trimmed, and with a space for each no-break space, as in a name pasted from a web page.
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

/// Four significant digits and the unit, with a prefix for small times: "1.382 ms".
[[nodiscard]] std::string format_quantity(double value, std::string_view unit);
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

}  // namespace perflane
