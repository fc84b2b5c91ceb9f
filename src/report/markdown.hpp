#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "machine/lanes.hpp"
#include "report/advice.hpp"

namespace perflane {

// Users' text is made safe by code spans. Backslashes would not do, since GitHub finds @names,
// #numbers and bare links after it has removed them.

enum class markdown_place { paragraph, table_cell };

/// Writes a name as a code span on one line.
[[nodiscard]] std::string markdown_code(std::string_view text,
                                        markdown_place place = markdown_place::paragraph);

/// Writes a sentence on one line, to follow a list mark or other words. Each word that could mean
/// something to Markdown or to GitHub becomes code, and so does what stands between backticks.
[[nodiscard]] std::string markdown_words(std::string_view text,
                                         markdown_place place = markdown_place::paragraph);

/// GitHub takes 65,536 characters in a comment. This leaves room for a few lines around it.
inline constexpr std::size_t max_comment_bytes = 60'000;

/// A summary for a pull request: one screen of totals, causes, gains and a next step, and then
/// every result folded away. A long reason or name is abridged, and what does not fit is left out
/// from the end, and counted. It starts with `above`, and its fold with `folded`; both count
/// towards its size.
[[nodiscard]] std::string markdown_summary(std::span<record const> results, lane_table const& lanes,
                                           audience const& reader = {},
                                           std::string const& above = "",
                                           std::string const& folded = "");

}  // namespace perflane
