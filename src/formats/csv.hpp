#pragma once

#include <span>
#include <string>

#include "support/json.hpp"

namespace perflane {

/// CSV with these columns, from an array of objects. What a row lacks, or holds as null, is an
/// empty cell. No text becomes a formula in a spreadsheet.
[[nodiscard]] std::string csv_text(std::span<std::string const> columns, json const& rows);

}  // namespace perflane
