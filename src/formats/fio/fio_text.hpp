#pragma once

// What parsing fio's output as one JSON document would lose.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace perflane {

/// Each report in fio's output. Reports may follow one another, and lie among its notes and its
/// plain report. One that is cut off is included, so that it is refused.
[[nodiscard]] std::vector<std::string_view> fio_reports(std::string_view text);

/// The names and values of a report's "global options" in their order, with any that repeat.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> fio_global_options(
    std::string_view report);

}  // namespace perflane
