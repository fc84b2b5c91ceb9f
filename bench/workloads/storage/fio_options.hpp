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
  std::uint64_t file_bytes = 0;  ///< `filesize`, which outranks `size`.
  std::size_t range_block = 0;   ///< `bsrange`, which outranks `bs`.
  std::optional<fio_line> block_size;
  std::optional<fio_line> directory;
  std::optional<fio_line> filename;

  /// The path that fio would open, less the file's name if the job gives none.
  [[nodiscard]] fs::path target() const;
};

/// Applies a section's options to `settings`, and adds those that are not supported to `refusals`.
void apply_fio_section(fio_section const& section, fio_settings& settings, fio_refusals& refusals);

}  // namespace perflane::bench::storage
