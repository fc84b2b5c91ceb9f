#include "formats/fio/fio_text.hpp"

#include <algorithm>

namespace perflane {
namespace {

/// Removes the string with which `text` starts, and gives what is between its quotes.
std::string_view take_string(std::string_view& text) {
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') {
    end += text[end] == '\\' ? 2 : 1;
  }
  auto const inner = text.substr(1, end - 1);
  text.remove_prefix(std::min(end + 1, text.size()));
  return inner;
}

/// Removes the start of `text` up to the first of these characters; false if it has none.
bool skip_to(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_of(characters), text.size()));
  return !text.empty();
}

struct object_text {
  std::string_view text;
  bool is_closed = false;
};

/// Removes the JSON object with which `text` starts, or all of `text` if that is never closed.
object_text take_object(std::string_view& text) {
  auto const whole = text;
  int depth = 0;
  while (skip_to(text, "{}\"")) {
    if (text.front() == '"') {
      take_string(text);
      continue;
    }
    depth += text.front() == '{' ? 1 : -1;
    text.remove_prefix(1);
    if (depth == 0) {
      break;
    }
  }
  return {whole.substr(0, whole.size() - text.size()), depth == 0};
}

}  // namespace

std::vector<std::string_view> fio_reports(std::string_view text) {
  std::vector<std::string_view> reports;
  while (skip_to(text, "{")) {
    // A brace in a note, or in a job's name, is followed by no key.
    auto const next = text.find_first_not_of(" \t\r\n", 1);
    if (next != std::string_view::npos && text[next] != '"') {
      text.remove_prefix(1);
    } else if (auto const object = take_object(text);
               object.text.find(R"("fio version")") != std::string_view::npos ||
               (!object.is_closed && !reports.empty())) {
      reports.push_back(object.text);
    }
  }
  return reports;
}

std::vector<std::pair<std::string, std::string>> fio_global_options(std::string_view report) {
  std::vector<std::pair<std::string, std::string>> options;
  report.remove_prefix(std::min(report.find(R"("global options")"), report.size()));
  if (!skip_to(report, "{,") || report.front() != '{') {
    return options;
  }
  // fio writes every value as a string.
  for (auto rest = take_object(report).text; skip_to(rest, "\"");) {
    auto const name = take_string(rest);
    if (skip_to(rest, "\",") && rest.front() == '"') {
      options.emplace_back(name, take_string(rest));
    }
  }
  return options;
}

}  // namespace perflane
