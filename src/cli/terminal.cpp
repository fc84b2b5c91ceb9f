#include "cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <regex>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "record/verdict.hpp"
#include "support/environment.hpp"
#include "support/steps.hpp"
#include "support/text.hpp"

namespace perflane::cli {
namespace {

constexpr char const* erase_line = "\r\x1b[K";

enum class ansi_colour { red = 31, green = 32, yellow = 33 };

bool is_terminal(std::FILE* stream) {
  return ::isatty(::fileno(stream)) == 1 && environment("TERM") != "dumb";
}

std::size_t terminal_columns(std::FILE* stream) {
  winsize size{};
  return ::ioctl(::fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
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
  result = painted(result, "(^|\n)(Verdict: passed)", ansi_colour::green);
  result = painted(result, "(^|\n)(Verdict: failed)", ansi_colour::red);
  result = painted(result, "(^|\n)(Verdict: undecided)", ansi_colour::yellow);
  for (auto const name : status_names.all) {
    result = painted(result, fmt::format(R"((^|\s)({})(?=[\s:]|$))", name),
                     colour_of(status_names.parse(name).value()));
  }
  return result;
}

/// Breaks a sentence between words, and indents what follows. It keeps whole what stands between
/// backticks, which may be a command to copy, and so it does a table's row and a quoted log.
std::string wrapped_line(std::string_view line, std::size_t columns) {
  auto const indent = std::min(line.find_first_not_of(' '), line.size());
  if (line.find("  ", indent) != std::string_view::npos || line.substr(indent).starts_with('|')) {
    return std::string{line};
  }
  std::string text;
  std::size_t row_start = 0;
  for (std::size_t word = 0, end = indent; word < line.size(); word = end) {
    bool is_quoted = false;
    for (end += word == 0 ? 0 : 1; end < line.size() && (line[end] != ' ' || is_quoted); ++end) {
      is_quoted = is_quoted != (line[end] == '`');
    }
    if (word > 0 && text.size() - row_start + end - word > columns) {
      row_start = text.size() + 1;
      text += '\n' + std::string(indent + 3, ' ');  // The word brings one more space.
    }
    text += line.substr(word, end - word);
  }
  return text;
}

std::string wrapped_for(std::FILE* stream, std::string const& lines) {
  if (!is_terminal(stream)) {
    return lines;
  }
  std::string text;
  std::istringstream source{lines};
  for (std::string line; std::getline(source, line);) {
    text += wrapped_line(line, terminal_columns(stream)) + '\n';
  }
  return text;
}

}  // namespace

progress::progress(std::size_t total) : total_{total} {
  step_listener() = [this](work_step const& step) {
    auto words = fmt::format(", {} {} of at most {}", step.noun, step.done + 1, step.most);
    if (step.done == 1) {
      steps_began_s_ = monotonic_s();
    } else if (total_ == 1) {
      auto const each_s = (monotonic_s() - steps_began_s_) / static_cast<double>(step.done - 1);
      words += fmt::format(", up to {} left",
                           format_duration(each_s * static_cast<double>(step.most - step.done)));
    }
    show(words);
  };
}

progress::~progress() {
  step_listener() = nullptr;
  if (!shown_progress().empty()) {
    shown_progress().clear();
    std::fputs(erase_line, stderr);
  }
}

void progress::start(std::string_view name, std::size_t count) {
  constexpr double shortest_pace_s = 5;  // Any less says little of the items to come.
  finished_ = std::exchange(started_, std::min(started_ + count, total_));
  name_ = printable(one_line(name));
  if (auto const elapsed_s = monotonic_s() - began_s_;
      finished_ > 0 && elapsed_s >= shortest_pace_s) {
    auto const pace_s = elapsed_s / static_cast<double>(finished_);
    left_ = fmt::format(", about {} left",
                        format_duration(pace_s * static_cast<double>(total_ - finished_)));
  }
  show("");
}

void progress::show(std::string const& step) {
  constexpr double log_period_s = 30;
  auto const now_s = monotonic_s();
  auto const line = fmt::format("{}/{} {}{}{}", finished_ + 1, total_, name_, step, left_);
  if (!is_terminal(stderr)) {
    if (now_s - logged_s_ >= log_period_s) {
      logged_s_ = now_s;
      print_lines(stderr, line + '\n');
    }
    return;
  }
  constexpr std::size_t bar_width = 20;
  std::string const done(bar_width * finished_ / std::max(total_, finished_ + 1), '=');
  // A line that wrapped could not be erased.
  shown_progress() = fmt::format("[{:{}}] {}", done + '>', bar_width, line)
                         .substr(0, terminal_columns(stderr) - 1);
  fmt::print(stderr, "{}{}", erase_line, shown_progress());
}

void print_lines(std::FILE* stream, std::string const& lines) {
  fmt::print(stderr, "{}", shown_progress().empty() ? "" : erase_line);
  fmt::print(stream, "{}", coloured_for(stream, printable(wrapped_for(stream, lines))));
  std::fflush(stream);
  fmt::print(stderr, "{}", shown_progress());
}

}  // namespace perflane::cli
