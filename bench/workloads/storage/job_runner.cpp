#include "workloads/storage/job_runner.hpp"

#include <algorithm>
#include <random>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <perflane/checks.hpp>
#include <perflane/timing.hpp>

namespace perflane::bench::storage {
namespace {

constexpr std::uint64_t rehearsed_bytes = 32 * mebibyte;
constexpr double rehearsal_s = 0.03;
constexpr std::size_t sweep_depth = 16;

/// About 1 MiB, and aligned for the job.
std::size_t sweep_block(io_job const& job) {
  return std::max<std::size_t>(mebibyte / job.alignment(), 1) * job.alignment();
}

}  // namespace

output_check verdict_on(std::optional<std::uint64_t> wrong_offset, std::string if_right) {
  if (wrong_offset) {
    return {.passed = false,
            .detail = fmt::format("the data at offset {} is not what was written", *wrong_offset)};
  }
  return {.passed = true, .detail = std::move(if_right)};
}

std::uint64_t job_runner::host_bytes(io_job const& job) {
  return 2 * job.depth * job.largest_block() + sweep_depth * sweep_block(job) +
         job.file_bytes() / file_contents::grain_of(job);
}

job_runner::job_runner(io_job const& job, fs::path const& folder, io_engine_kind kind)
    : job_{job},
      io_engine_{kind},
      file_{folder, job.direct},
      contents_{job, std::random_device{}()},
      timed_{job, file_, contents_, verify_mode::stamps} {
  file_.allocate(job.file_bytes());
  // Blocks that were never written read as zeros without troubling the drive.
  if (job.reads() || job.random || job.overwrite) {
    std::ignore = sweep(job.file_bytes(), 0);
  }
  file_.sync();
}

output_check job_runner::trial_run(block_sink const& sink) {
  auto brief = job_;
  brief.bytes =
      std::min(job_.bytes, std::max<std::uint64_t>(rehearsed_bytes, job_.largest_block()));
  brief.loop_bytes = 0;
  brief.loops = 1;
  brief.time_based = false;
  brief.runtime_s = rehearsal_s;
  auto const result = run_untimed(brief, verify_mode::every_byte, sink);
  return result.passed ? sweep(brief.file_bytes(), 100) : result;
}

io_stats job_runner::run(block_sink const& sink) {
  if (job_.ramp_s > 0.0) {
    auto ramp = job_;
    ramp.time_based = true;
    ramp.runtime_s = job_.ramp_s;
    std::ignore = run_untimed(ramp, verify_mode::stamps);
  }
  double allocation_s = 0.0;
  if (job_.starts_empty) {
    file_.empty();
    allocation_s = time_on_host([&] { file_.allocate(job_.file_bytes()); });
  }
  auto done = timed_.run(io_engine_, sink);
  done.time_s += allocation_s;
  return done;
}

output_check job_runner::check_runs() const {
  if (job_.direct && file_.is_cached()) {
    throw std::runtime_error{
        fmt::format("{} went through the page cache in spite of O_DIRECT, so no drive was "
                    "measured; use another file system, or blocks that are multiples of 4096",
                    file_.name())};
  }
  return verdict_on(timed_.first_wrong(), "every stamp is right");
}

output_check job_runner::check_after_runs() {
  return combine({{"the timed reads", check_runs()}, {"the file", sweep(job_.file_bytes(), 100)}});
}

output_check job_runner::sweep(std::uint64_t bytes, int read_percent) {
  auto const block = sweep_block(job_);
  return run_untimed({.bytes = bytes,
                      .read_block = block,
                      .write_block = block,
                      .read_percent = read_percent,
                      .depth = sweep_depth,
                      .direct = job_.direct,
                      .short_last_block = true},
                     verify_mode::every_byte);
}

output_check job_runner::run_untimed(io_job const& job, verify_mode checking,
                                     block_sink const& sink) {
  job_io untimed{job, file_, contents_, checking};
  std::ignore = untimed.run(io_engine_, sink);
  return verdict_on(untimed.first_wrong(),
                    "the data reads back as written: each timed read by its stamps, and every byte "
                    "of the file after timing");
}

}  // namespace perflane::bench::storage
