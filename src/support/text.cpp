#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace perflane {
namespace {

/// Lower-case words, each between single spaces. Bytes past ASCII count as letters.
std::string spaced_words(std::string_view text) {
  std::string words = " ";
  for (char const letter : lower_case(plainly_spaced(text))) {
    auto const byte = static_cast<unsigned char>(letter);
    if (std::isalnum(byte) != 0 || byte >= 0x80) {
      words += letter;
    } else if (words.back() != ' ') {
      words += ' ';
    }
  }
  return words.back() == ' ' ? words : words + ' ';
}

/// The fewest letters to add, drop, change or swap with their neighbour.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  auto above = row;
  auto two_above = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    std::swap(two_above, above);
    std::swap(above, row);
    row[0] = i;
    for (std::size_t j = 1; j < row.size(); ++j) {
      auto const change = above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      row[j] = std::min({change, above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

/// The place of the mark that makes the first line of `text` a CI system's command, if it has one.
std::optional<std::size_t> find_log_command(std::string_view text) {
  auto const opens_group = [&](std::string_view mark) {
    return text.starts_with(mark) && text.substr(mark.size(), 1).find_first_of(" \t\n") == 0;
  };
  if (std::ranges::any_of(std::array{"---", "+++", "~~~", "^^^"}, opens_group)) {
    return 0;
  }
  // GitHub also passes over Unicode's blanks, so every byte past ASCII counts as one.
  auto const is_blank = [](unsigned char byte) { return std::isblank(byte) != 0 || byte >= 0x80; };
  auto const at = static_cast<std::size_t>(std::ranges::find_if_not(text, is_blank) - text.begin());
  return text.substr(at).starts_with("::") ? std::optional{at} : std::nullopt;
}

}  // namespace

std::string trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  auto const first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) {
    return {};
  }
  return std::string{text.substr(first, text.find_last_not_of(blanks) - first + 1)};
}

std::string lower_case(std::string_view text) {
  std::string lowered{text};
  for (char& letter : lowered) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lowered;
}

std::string plainly_spaced(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00a0";
  std::string plain;
  while (!text.empty()) {
    bool const is_no_break = text.starts_with(no_break_space);
    plain += is_no_break ? ' ' : text.front();
    text.remove_prefix(is_no_break ? no_break_space.size() : 1);
  }
  return trimmed(plain);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start < text.size();) {
    auto const end = std::min(text.find(separator, start), text.size());
    if (end > start) {
      parts.emplace_back(text.substr(start, end - start));
    }
    start = end + 1;
  }
  return parts;
}

bool natural_order::operator()(std::string const& left, std::string const& right) const {
  auto const order = ::strverscmp(left.c_str(), right.c_str());  // It stops at a zero byte.
  return order == 0 ? left < right : order < 0;
}

bool contains_words(std::string_view name, std::string_view words) {
  auto const wanted = spaced_words(words);
  return wanted != " " && spaced_words(name).find(wanted) != std::string::npos;
}

std::string nearest_name(std::string_view wrong, std::vector<std::string> const& valid) {
  auto const typed = lower_case(wrong.substr(0, 100));
  std::string nearest;
  auto fewest_edits = std::string::npos;
  for (auto const& name : valid) {
    auto const lowered = lower_case(name);
    auto const edits = edit_distance(typed, lowered);
    // A slip is two edits, or fewer in a short name. A case's name may also lack its arguments.
    auto const most_edits = std::min<std::size_t>(std::max(typed.size(), name.size()) / 3, 2);
    bool const is_near = edits <= most_edits || lowered.starts_with(typed + '/');
    if (is_near && edits < fewest_edits) {
      nearest = name;
      fewest_edits = edits;
    }
  }
  return nearest;
}

std::string suggest(std::string_view wrong, std::vector<std::string> const& valid) {
  if (valid.empty()) {
    return "remove it";
  }
  auto const meant = nearest_name(wrong, valid);
  return meant.empty()
             ? fmt::format("write one of {}", fmt::join(valid, ", "))
             : fmt::format("did you mean \"{}\"? Valid: {}", meant, fmt::join(valid, ", "));
}

std::optional<bool> parse_switch(std::string_view text) {
  auto const word = lower_case(trimmed(text));
  if (word == "1" || word == "true" || word == "yes" || word == "on") {
    return true;
  }
  if (word == "0" || word == "false" || word == "no" || word == "off") {
    return false;
  }
  return std::nullopt;
}

std::optional<double> parse_number(std::string_view text) {
  auto const digits = trimmed(text);
  auto const* const end = digits.data() + digits.size();
  double value = 0.0;
  auto const parsed = std::from_chars(digits.data(), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

std::string printable(std::string_view text) {
  std::string safe{text};
  std::ranges::replace_if(
      safe,
      [](unsigned char byte) { return std::iscntrl(byte) != 0 && byte != '\n' && byte != '\t'; },
      '?');
  for (std::size_t line = 0; line < safe.size();
       line = std::min(safe.find('\n', line), safe.size()) + 1) {
    if (auto const mark = find_log_command(std::string_view{safe}.substr(line))) {
      safe[line + *mark] = '?';
    }
  }
  return without_log_tags(std::move(safe), "?");
}

std::string without_log_tags(std::string text, std::string_view replacement) {
  for (auto at = text.find("##"); at != std::string::npos; at = text.find("##", at + 1)) {
    auto const end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz", at + 2);
    if (end != std::string::npos && text[end] == '[') {
      text.replace(at + 1, 1, replacement);
    }
  }
  return text;
}

std::string one_line(std::string_view text) {
  std::string line{text};
  std::ranges::replace_if(
      line, [](char letter) { return letter == '\n' || letter == '\r' || letter == '\t'; }, ' ');
  return line;
}

std::string quoted_log(std::string_view log) {
  std::string quoted;
  for (auto const& line : split(log, '\n')) {
    quoted += fmt::format("  | {}\n", line);
  }
  return printable(quoted);
}

std::string abridged(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) {
    return std::string{text};
  }
  auto const next_character = [&](std::size_t at) {
    while (at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U) {
      ++at;
    }
    return at;
  };
  return fmt::format("{} ... {}", text.substr(0, next_character(max_bytes * 2 / 3)),
                     text.substr(next_character(text.size() - max_bytes / 4)));
}

std::string tail(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) {
    return std::string{text};
  }
  return fmt::format("[...]{}", text.substr(text.size() - max_bytes));
}

std::string format_quantity(double value, std::string_view unit) {
  if ((unit == "B" || unit == "B/s") && value >= 1e6) {
    return format_quantity(value / 1e9, fmt::format("G{}", unit));
  }
  if (unit == "s" && value > 0 && value < 1) {
    return value < 1e-3 ? fmt::format("{:.4g} us", value * 1e6)
                        : fmt::format("{:.4g} ms", value * 1e3);
  }
  auto const digits =
      std::abs(value) >= 1000 ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
  return unit.empty() ? digits : fmt::format("{} {}", digits, unit);
}

std::string format_bytes(std::uint64_t bytes) {
  return format_quantity(static_cast<double>(bytes) / 1e9, "GB");
}

}  // namespace perflane
