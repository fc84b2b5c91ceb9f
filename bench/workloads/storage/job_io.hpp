#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "workloads/storage/file_contents.hpp"
#include "workloads/storage/io_engine.hpp"
#include "workloads/storage/latency_histogram.hpp"
#include "workloads/storage/page_buffer.hpp"
#include "workloads/storage/request_order.hpp"
#include "workloads/storage/scratch_file.hpp"

namespace perflane::bench::storage {

/// The time, bytes and latencies of one run of a job.
struct io_stats {
  double time_s = 0.0;
  double end_fsync_s = 0.0;  ///< A part of `time_s`.
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;
  latency_histogram latencies;

  /// Adds a run that went on at the same time.
  void add_beside(io_stats const& other);
};

/// Takes each block as it is read, possibly on several threads at once.
using block_sink = std::function<void(std::span<std::byte const> block, std::uint64_t offset)>;

/// A job's requests to a file: fills what is written, checks what is read, and times each.
class job_io final : private request_source {
 public:
  /// The file and its contents must outlive it.
  job_io(io_job const& job, scratch_file const& file, file_contents& contents,
         verify_mode checking);

  /// Runs the job, from the block where the last run stopped. Throws if a request fails.
  [[nodiscard]] io_stats run(io_engine_kind kind, block_sink const& sink = {});

  /// The offset of the first wrong grain that any run has read.
  [[nodiscard]] std::optional<std::uint64_t> first_wrong() const { return first_wrong_; }

  /// The buffers of all the slots.
  [[nodiscard]] std::span<std::byte> memory() const { return memory_.bytes(); }

 private:
  using clock = std::chrono::steady_clock;

  struct slot_state {
    std::span<std::byte> buffer;
    io_request request;
    clock::time_point started;
    /// Where in the period the noise starts that the buffer still holds.
    std::optional<std::uint64_t> noise_phase;
  };

  std::optional<transfer> start(std::size_t slot) noexcept override;
  void finish(std::size_t slot, std::int64_t result) noexcept override;

  [[nodiscard]] std::optional<io_request> take_request();
  void accept(slot_state const& slot, std::int64_t result);
  void sync_if_due(std::uint64_t writes) const;

  io_job job_;
  scratch_file const& file_;
  file_contents& contents_;
  verify_mode checking_;
  page_buffer memory_;
  std::vector<slot_state> slots_;
  block_sink sink_;

  std::mutex mutex_;  // Guards the rest while an I/O engine runs.
  request_order order_;
  std::uint64_t bytes_left_ = 0;
  clock::time_point deadline_;
  bool pass_is_over_ = false;
  io_stats stats_;
  std::optional<std::uint64_t> first_wrong_;
  std::exception_ptr failure_;
};

}  // namespace perflane::bench::storage
