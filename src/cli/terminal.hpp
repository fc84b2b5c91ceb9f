#pragma once

// Colour, wrapped lines and progress, which are for people at a terminal. Logs and pipes get none.

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>

namespace perflane::cli {

/// If standard error is a terminal, shows there which of `total` items has started. The line is
/// replaced by the next one, and erased at the end.
class progress {
 public:
  explicit progress(std::size_t total) : total_{total} {}
  progress(progress const&) = delete;
  progress& operator=(progress const&) = delete;
  progress(progress&&) = delete;
  progress& operator=(progress&&) = delete;
  ~progress();

  void start(std::string_view name);

 private:
  std::size_t total_;
  std::size_t started_ = 0;
};

/// Writes whole lines to `stream` at once, made printable, above any line of progress. On a
/// terminal it wraps sentences, and colours verdicts, errors and warnings, unless NO_COLOR or
/// TERM=dumb says otherwise.
void print_lines(std::FILE* stream, std::string const& lines);

}  // namespace perflane::cli
