#pragma once

// The part of a comment that is not folded away. It fits one screen, whatever the results.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "machine/lanes.hpp"
#include "report/advice.hpp"

namespace perflane {

/// The rows of one screen, less one for a link.
inline constexpr std::size_t screen_rows = 24;

/// The rows that Markdown takes on GitHub's page, counting 100 bytes to a row and none for a blank
/// line.
[[nodiscard]] std::size_t rendered_rows(std::string_view markdown);

struct ranked_text {
  int rank = 0;  ///< The highest ranks give way first, and of those the last.
  std::string markdown;
};

/// The parts that fit, joined in their order.
[[nodiscard]] std::string fitted(std::span<ranked_text const> parts, std::size_t most_rows);

/// A sentence that is safe for Markdown, shortened to about two rows.
[[nodiscard]] std::string brief_words(std::string_view text);

/// The largest causes with their worst benchmarks, the gains, some warnings and one next step.
[[nodiscard]] std::vector<ranked_text> highlights_of(std::span<record const> results,
                                                     lane_table const& lanes,
                                                     audience const& reader);

}  // namespace perflane
