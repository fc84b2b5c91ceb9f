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

/// Orders names by the numbers in them, so that "batch4" comes before "batch16".
struct natural_order {
  [[nodiscard]] bool operator()(std::string const& left, std::string const& right) const;
};

/// The one of `valid` for which `wrong` is the likeliest slip; empty if none is near it.
[[nodiscard]] std::string nearest_name(std::string_view wrong,
                                       std::vector<std::string> const& valid);

/// The remedy for a misspelt name: the nearest of `valid` if one is near, then all of them.
[[nodiscard]] std::string suggest(std::string_view wrong, std::vector<std::string> const& valid);

/// Reads 1, true, yes, on and their opposites, in any letter case.
[[nodiscard]] std::optional<bool> parse_switch(std::string_view text);

/// Reads a whole text as a finite number, whatever the locale.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

/// Makes text safe for a terminal and a CI log. A `?` replaces each control character but for line
/// ends and tabs, and one character of whatever a CI system would obey: `::` at the start of a
/// line, also after blanks; Buildkite's `--- `, `+++ `, `~~~ ` and `^^^ ` there; and `##[`
/// anywhere.
[[nodiscard]] std::string printable(std::string_view text);

/// Puts `replacement` for the second `#` of each `##[` or `##word[`, which CI systems obey anywhere
/// in a line. In JSON, `\u0023` does that and keeps the value.
[[nodiscard]] std::string without_log_tags(std::string text, std::string_view replacement);

/// `text` with a space for each line end and tab. A program's words pass through this on their way
/// into a message, so that they cannot pose as a line of ours.
[[nodiscard]] std::string one_line(std::string_view text);

/// Shortens a list of names, which is not empty, to one line such as "gemm and 3 more".
template <typename Names>
[[nodiscard]] std::string first_and_more(Names const& names) {
  return one_line(*names.begin()) +
         (names.size() == 1 ? "" : " and " + std::to_string(names.size() - 1) + " more");
}

/// Each line of a program's log behind a bar, which sets it apart from our own lines.
[[nodiscard]] std::string quoted_log(std::string_view log);

/// `text`, or if it is longer than `max_bytes` its start and its end, cut between characters.
[[nodiscard]] std::string abridged(std::string_view text, std::size_t max_bytes);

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
