#include "formats/csv/cells.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <string>
#include <utility>
#include <vector>

#include "formats/exported.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// The cell with `mark` for every other way of marking thousands, and a hyphen for the minus sign.
std::string with_plain_marks(std::string_view cell, char mark) {
  constexpr std::string_view minus_sign = "\u2212";
  constexpr std::array<std::string_view, 6> marks{" ", "'", "\u00a0", "\u2009", "\u202f", "\u2019"};
  std::string plain;
  while (!cell.empty()) {
    auto const* const other =
        std::ranges::find_if(marks, [&](auto spelling) { return cell.starts_with(spelling); });
    if (other != marks.end()) {
      plain += mark;
      cell.remove_prefix(other->size());
    } else if (cell.starts_with(minus_sign)) {
      plain += '-';
      cell.remove_prefix(minus_sign.size());
    } else {
      plain += cell.front();
      cell.remove_prefix(1);
    }
  }
  return plain;
}

/// Whether `mark` groups thousands: in "1,234,567", or "12,34,567" as in India, but not in "0,123"
/// or "1234,567".
bool groups_thousands(std::string_view digits, char mark) {
  auto const groups = split(digits, mark);
  if (std::ssize(groups) != std::ranges::count(digits, mark) + 1) {
    return false;
  }
  return groups.front().size() <= 3 && !digits.starts_with('0') && groups.back().size() == 3 &&
         std::all_of(groups.begin() + 1, groups.end(), [&](auto const& group) {
           return group.size() == 3 || (group.size() == 2 && mark == ',');
         });
}

/// Gives what follows the first of `formats` that `text` begins with, or null.
char const* read_first_of(char const* text, std::vector<char const*> const& formats,
                          std::tm& calendar) {
  for (auto const* const format : formats) {
    auto attempt = calendar;
    auto const* const rest = ::strptime(text, format, &attempt);
    // %Y also takes the "25" of a short year, and the day of a date that has its year last.
    if (rest != nullptr && attempt.tm_year >= 70 && attempt.tm_year < 200) {
      calendar = attempt;
      return rest;
    }
  }
  return nullptr;
}

std::optional<instant> time_of_date(std::string const& cell, convention style) {
  std::vector<char const*> dates{"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d",  "%d.%m.%Y", "%d.%m.%y",
                                 "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d-%b-%y"};
  if (style == convention::american) {
    dates.insert(dates.end(), {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"});
  } else {
    dates.insert(dates.end(), {"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"});
  }
  std::tm calendar{};
  auto const* rest = read_first_of(cell.c_str(), dates, calendar);
  if (rest != nullptr && *rest != '\0') {
    rest = read_first_of(rest + 1, {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M"}, calendar);
  }
  if (rest == nullptr) {
    return std::nullopt;
  }
  // What is left is a fraction and a zone, which parse_timestamp knows.
  std::array<char, 32> iso{};
  std::strftime(iso.data(), iso.size(), "%Y-%m-%dT%H:%M:%S", &calendar);
  std::string remainder{rest};
  std::ranges::replace(remainder, ',', '.');
  if (remainder.ends_with(" UTC")) {
    remainder.resize(remainder.size() - 4);
  }
  return parse_timestamp(iso.data() + remainder);
}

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

std::string csv_value_cell(json_field const& cell) {
  if (cell.value().is_boolean()) {
    return cell.value() == true ? "True" : "False";  // As pandas reads them.
  }
  return cell.as_number() ? cell.spelled() : csv_text_cell(cell.as_text());
}

}  // namespace

std::optional<double> parse_cell_number(std::string_view cell, convention style) {
  auto const [decimal, thousands] =
      style == convention::american ? std::pair{'.', ','} : std::pair{',', '.'};
  auto text = with_plain_marks(cell.substr(cell.starts_with('+') ? 1 : 0), thousands);
  bool const mixes_marks =
      cell.find(thousands) != std::string_view::npos &&
      std::ranges::count(text, thousands) != std::ranges::count(cell, thousands);
  std::size_t const start = text.starts_with('-') ? 1 : 0;
  auto const end = std::min(text.find_first_of(std::string{decimal, 'e', 'E'}), text.size());
  if (text.find(thousands) != std::string::npos &&
      (mixes_marks || text.rfind(thousands) > end ||
       text.find_first_of("eE") != std::string::npos ||
       !groups_thousands(std::string_view{text}.substr(start, end - start), thousands))) {
    return std::nullopt;
  }
  std::erase(text, thousands);
  std::ranges::replace(text, decimal, '.');
  return parse_number(text);
}

std::optional<instant> time_of_count(double count) {
  constexpr double unix_epoch_in_days = 25569;  // Spreadsheets count from 30 December 1899.
  double seconds = count;
  if (count < 1e5) {
    seconds = (count - unix_epoch_in_days) * 86400;
  } else if (count > 1e11) {
    seconds = count / 1e3;
  }
  if (seconds < 1e8 || seconds > 5e9) {
    return std::nullopt;
  }
  return instant{std::chrono::microseconds{std::llround(seconds * 1e6)}};
}

std::optional<instant> parse_cell_time(std::string_view cell, convention style) {
  auto const count = parse_cell_number(cell, style);
  return count ? time_of_count(*count) : time_of_date(std::string{cell}, style);
}

bool is_blank_cell(std::string_view cell) {
  constexpr std::array<std::string_view, 10> words{
      "", "-", "n/a", "na", "#n/a", "nan", "null", "none", "[n/a]", "[not supported]"};
  return std::ranges::find(words, lower_case(cell)) != words.end();
}

std::string csv_text(std::span<std::string const> columns, json const& rows) {
  std::string text;
  auto const add_line = [&](auto cell_of) {
    for (auto const& column : columns) {
      text += cell_of(column) + (&column == &columns.back() ? '\n' : ',');
    }
  };
  add_line(csv_text_cell);
  for (auto const& row : rows) {
    add_line([&](std::string const& column) { return csv_value_cell(json_field{row}[column]); });
  }
  return text;
}

}  // namespace perflane
