#pragma once

#include <optional>

#include "workloads/storage/fio_sections.hpp"
#include "workloads/storage/job.hpp"

namespace perflane::bench::storage {

/// A job's settings, from the options read so far. They start at fio's defaults.
struct fio_settings {
  io_job job{.blocking = true, .direct = false};
  int kb_base = 1024;
  bool is_mixed = false;
  int mixed_read_percent = 50;
  std::optional<fio_line> block_size;
  std::optional<fio_line> directory;
};

/// Applies a section's options to `settings`. Throws input_error for an option or a value that is
/// not supported.
void apply_fio_section(fio_section const& section, fio_settings& settings);

}  // namespace perflane::bench::storage
