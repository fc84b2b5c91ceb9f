// Keeps users' text as text in Markdown.

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "report/markdown.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::string on_one_line(std::string_view text) { return trimmed(printable(one_line(text))); }

/// Whether a word means nothing to Markdown or to GitHub, and so needs no code span.
bool is_inert(std::string_view word) {
  if (word.ends_with(':')) {  // Elsewhere a colon makes a link or an emoji.
    word.remove_suffix(1);
  }
  auto const is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter >= 0x80 ||
           std::string_view{".,;%()+-/'\"=?"}.find(static_cast<char>(letter)) != std::string::npos;
  };
  auto const lower = lower_case(word);
  return std::ranges::all_of(word, is_plain) && lower.find("www.") == std::string::npos &&
         lower.find("gh-") == std::string::npos;
}

}  // namespace

std::string markdown_code(std::string_view text, markdown_place place) {
  std::string content;
  for (char const letter : on_one_line(text)) {
    // A table is cut into cells before its code spans are read.
    content += letter == '|' && place == markdown_place::table_cell ? "\\|" : std::string{letter};
  }
  std::string fence = "`";
  while (content.find(fence) != std::string::npos) {
    fence += '`';
  }
  return content.empty() ? ""
                         : fmt::format("{0}{1}{2}{1}{0}", fence, fence == "`" ? "" : " ", content);
}

std::string markdown_words(std::string_view text, markdown_place place) {
  auto const line = on_one_line(text);
  std::string result;
  for (std::string_view rest = line; !rest.empty();) {
    auto const closing = rest.starts_with('`') ? rest.find('`', 1) : std::string_view::npos;
    auto const end = rest.find(' ', closing == std::string_view::npos ? 0 : closing);
    auto const word = rest.substr(0, end);
    if (closing != std::string_view::npos && closing > 1 && is_inert(word.substr(closing + 1))) {
      result += markdown_code(word.substr(1, closing - 1), place);
      result += word.substr(closing + 1);
    } else {
      result += is_inert(word) ? std::string{word} : markdown_code(word, place);
    }
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    result += rest.empty() ? "" : " ";
  }
  return result;
}

}  // namespace perflane
