#pragma once

#include <optional>

#include "workloads/storage/fio_sections.hpp"
#include "workloads/storage/job.hpp"

namespace perflane::bench::storage {

/// What the options so far have said. It starts at fio's defaults.
struct fio_settings {
  io_job job{.blocking = true, .direct = false};
  int kb_base = 1024;
  bool is_mixed = false;
  int mixed_read_percent = 50;
  std::optional<fio_line> block_size;
  std::optional<fio_line> directory;
};

/// Throws input_error for an option or a value that is not supported.
void apply_fio_section(fio_section const& section, fio_settings& settings);

}  // namespace perflane::bench::storage
