#pragma once

// The syntax of a fio job file: sections, comments and variables.

#include <string>
#include <vector>

#include "support/files.hpp"

namespace perflane::bench::storage {

/// A line of the file: `key=value`, a bare `key`, or a section's `[key]`.
struct fio_line {
  std::string place;  ///< "FILE:LINE"
  std::string key;
  std::string value;

  /// Throws input_error, with the place and the key before `problem`.
  [[noreturn]] void reject(std::string const& problem) const;
};

struct fio_section {
  fio_line heading;
  std::vector<fio_line> options;
};

/// Reads a job file into its sections. Throws input_error for bad syntax.
[[nodiscard]] std::vector<fio_section> read_fio_sections(fs::path const& file);

}  // namespace perflane::bench::storage
