#pragma once

// The calls in a project's CMake or Python code, found without running it.

#include <string>
#include <vector>

#include "support/files.hpp"

namespace perflane {

/// A call of a CMake command, or the head of a Python function.
struct source_call {
  std::string name;  ///< In lower case.
  std::vector<std::string> words;
  fs::path file;
  std::size_t last_line = 0;

  /// Whether it calls perflane_add_tests(), or hands that name to another command.
  [[nodiscard]] bool adds_tests() const;
};

/// Each `NAME(WORDS)` outside comments, up to its first closing bracket. Both languages start a
/// comment with #. `file` is relative to `top`.
[[nodiscard]] std::vector<source_call> calls_in(fs::path const& top, fs::path const& file);

/// The calls in all CMake code under `top` that add perflane's tests.
[[nodiscard]] std::vector<source_call> calls_that_add_tests(fs::path const& top);

}  // namespace perflane
