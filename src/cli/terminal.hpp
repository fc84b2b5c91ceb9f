#pragma once

// Colour and wrapped lines, which are only for people at a terminal, and progress.

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>

#include "support/clock.hpp"

namespace perflane::cli {

/// Shows on standard error which of `total` items has started, its step (support/steps.hpp), and
/// the time left at the pace so far. A terminal's line is replaced by the next one, and erased at
/// the end. A log gets a line at most every half minute.
class progress {
 public:
  explicit progress(std::size_t total);
  progress(progress const&) = delete;
  progress& operator=(progress const&) = delete;
  progress(progress&&) = delete;
  progress& operator=(progress&&) = delete;
  ~progress();

  /// Starts `count` items together, after the last ones have ended. `name` is that of the first.
  void start(std::string_view name, std::size_t count = 1);

 private:
  void show(std::string const& step);

  std::size_t total_;
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
  std::string name_;
  std::string left_;  ///< The words for the time left; empty until there is a pace.
  double began_s_ = monotonic_s();
  double logged_s_ = began_s_;
  double steps_began_s_ = began_s_;
};

/// Writes whole lines to `stream` at once, made printable, above any line of progress. On a
/// terminal it wraps sentences, and colours verdicts, errors and warnings, unless NO_COLOR or
/// TERM=dumb says otherwise.
void print_lines(std::FILE* stream, std::string const& lines);

}  // namespace perflane::cli
