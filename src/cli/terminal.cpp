#include "cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <regex>

#include <fmt/format.h>

#include "record/verdict.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace perflane::cli {
namespace {

constexpr char const* erase_line = "\r\x1b[K";

enum class ansi_colour { red = 31, green = 32, yellow = 33 };

bool is_terminal(std::FILE* stream) {
  return ::isatty(::fileno(stream)) == 1 && environment("TERM") != "dumb";
}

std::size_t terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// The line of progress that is on the screen, if any.
std::string& shown_progress() {
  static std::string line;
  return line;
}

ansi_colour colour_of(status verdict) {
  if (verdict == status::pass) {
    return ansi_colour::green;
  }
  return exit_status_of(verdict, false) == exit_status::gate_failed ? ansi_colour::red
                                                                    : ansi_colour::yellow;
}

/// Colours the second group of each match, and keeps the first as it is.
std::string painted(std::string const& text, std::string const& pattern, ansi_colour colour) {
  return std::regex_replace(text, std::regex{pattern},
                            fmt::format("$1\x1b[{}m$2\x1b[0m", static_cast<int>(colour)));
}

std::string coloured_for(std::FILE* stream, std::string const& text) {
  if (!is_terminal(stream) || !environment("NO_COLOR").empty()) {
    return text;
  }
  auto result = painted(text, "(^|\n)(error:)", ansi_colour::red);
  result = painted(result, "(^|\n)(warning:)", ansi_colour::yellow);
  for (auto const name : status_names.all) {
    result = painted(result, fmt::format(R"((^|\s)({})(?=[\s:]|$))", name),
                     colour_of(status_names.parse(name).value()));
  }
  return result;
}

}  // namespace

progress::~progress() {
  if (!shown_progress().empty()) {
    shown_progress().clear();
    std::fputs(erase_line, stderr);
  }
}

void progress::start(std::string_view name) {
  if (!is_terminal(stderr)) {
    return;
  }
  auto const line = fmt::format("{}/{} {}", ++started_, total_, printable(one_line(name)));
  constexpr std::size_t bar_width = 20;
  std::string const done(bar_width * (started_ - 1) / std::max(total_, started_), '=');
  // A line that wrapped could not be erased.
  shown_progress() =
      fmt::format("[{:{}}] {}", done + '>', bar_width, line).substr(0, terminal_columns() - 1);
  fmt::print(stderr, "{}{}", erase_line, shown_progress());
}

void print_lines(std::FILE* stream, std::string const& lines) {
  fmt::print(stderr, "{}", shown_progress().empty() ? "" : erase_line);
  fmt::print(stream, "{}", coloured_for(stream, printable(lines)));
  std::fflush(stream);
  fmt::print(stderr, "{}", shown_progress());
}

}  // namespace perflane::cli
