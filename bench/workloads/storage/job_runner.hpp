#pragma once

#include <perflane/workload.hpp>

#include "workloads/storage/job_io.hpp"

namespace perflane::bench::storage {

/// One copy of a job, with its file.
class job_runner {
 public:
  /// The host memory that one runner of this job takes.
  [[nodiscard]] static std::uint64_t host_bytes(io_job const& job);

  /// Allocates the file, and fills it unless the job is to do just that.
  job_runner(io_job const& job, fs::path const& folder, io_engine_kind kind);

  /// Does a little of the job, and compares every byte that it reads.
  [[nodiscard]] output_check trial_run(block_sink const& sink = {});

  /// Runs and times the job. It checks only the stamps of what it reads, which costs next to
  /// nothing.
  [[nodiscard]] io_stats run(block_sink const& sink = {});

  /// Whether the runs read what was written. Throws if they went through the page cache.
  [[nodiscard]] output_check check_runs() const;

  /// Does check_runs, and then reads the whole file and compares every byte.
  [[nodiscard]] output_check check_after_runs();

  [[nodiscard]] file_contents const& contents() const noexcept { return contents_; }
  [[nodiscard]] std::span<std::byte> buffers() const { return timed_.memory(); }

 private:
  /// Reads or writes the first `bytes` in order, in large blocks.
  [[nodiscard]] output_check sweep(std::uint64_t bytes, int read_percent);
  [[nodiscard]] output_check run_untimed(io_job const& job, verify_mode checking,
                                         block_sink const& sink = {});

  io_job job_;
  io_engine_kind io_engine_;
  scratch_file file_;
  file_contents contents_;
  job_io timed_;
};

/// Passes, saying `if_right`, unless there is a wrong offset.
[[nodiscard]] output_check verdict_on(std::optional<std::uint64_t> wrong_offset,
                                      std::string if_right);

}  // namespace perflane::bench::storage
