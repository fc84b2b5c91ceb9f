#include "formats/csv.hpp"

#include <nlohmann/json.hpp>

#include "formats/exported.hpp"
#include "support/lookup.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::string csv_text_cell(std::string_view written) {
  auto text = trimmed(well_formed(written));
  if (text.find_first_of("=+-@") == 0) {
    text.insert(0, 1, '\'');
  }
  // Some spreadsheets split at semicolons and tabs too.
  if (text.find_first_of(",;\t\n\"") == std::string::npos) {
    return text;
  }
  std::string quoted = "\"";
  for (char const letter : text) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

std::string csv_value_cell(json const& value) {
  if (value.is_boolean()) {
    return value == true ? "True" : "False";  // As pandas reads them.
  }
  return number_at(value, {}) ? value.dump() : csv_text_cell(text_at(value, {}));
}

}  // namespace

std::string csv_text(std::span<std::string const> columns, json const& rows) {
  std::string text;
  auto const add_line = [&](auto cell_of) {
    for (auto const& column : columns) {
      text += cell_of(column) + (&column == &columns.back() ? '\n' : ',');
    }
  };
  add_line(csv_text_cell);
  for (auto const& row : rows) {
    add_line([&](std::string const& column) { return csv_value_cell(value_at(row, {column})); });
  }
  return text;
}

}  // namespace perflane
