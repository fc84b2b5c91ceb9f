#pragma once

// Numbers and times as spreadsheets spell them. A cell alone may not tell which convention it
// follows, so each parser reads by one, and csv_table finds which one the file keeps to.

#include <optional>
#include <span>
#include <string_view>

#include "support/clock.hpp"
#include "support/json.hpp"

namespace perflane {

/// The two ways to read "1,234" and "01/02/2025".
enum class convention {
  american,  ///< A decimal point; the month first.
  european,  ///< A decimal comma; the day first.
};

/// Reads a number. Thousands may be marked by the other of point and comma, by blanks or by
/// apostrophes.
[[nodiscard]] std::optional<double> parse_cell_number(std::string_view cell, convention style);

/// Reads a spreadsheet's count of days, or Unix seconds or milliseconds, told apart by their size.
[[nodiscard]] std::optional<instant> time_of_count(double count);

/// Reads ISO 8601, a date with slashes or points and perhaps a time, or a count. Without a zone it
/// is taken as UTC.
[[nodiscard]] std::optional<instant> parse_cell_time(std::string_view cell, convention style);

/// Whether the cell stands for "no value": empty, "N/A", "nan", "[Not Supported]" and the like.
[[nodiscard]] bool is_blank_cell(std::string_view cell);

/// CSV with these columns, from an array of objects. What a row lacks, or holds as null, is an
/// empty cell. No text becomes a formula in a spreadsheet.
[[nodiscard]] std::string csv_text(std::span<std::string const> columns, json const& rows);

}  // namespace perflane
