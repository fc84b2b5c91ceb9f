#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "common/units.hpp"

namespace perflane::bench::storage {

/// No drive takes a direct request that is not a multiple of this.
inline constexpr std::size_t sector_bytes = 512;
inline constexpr std::int64_t max_block_bytes = 256 * mebibyte;
inline constexpr std::int64_t max_file_bytes = 16384 * gibibyte;
inline constexpr std::int64_t max_depth = 1024;

/// How many requests an engine that queues hands to the kernel, or takes back, in one call.
struct io_batches {
  std::size_t submit = 1;        ///< At most. Fewer go as soon as no more can be queued.
  std::size_t complete_min = 1;  ///< It waits for so many before it queues any more.
  std::size_t complete_max = 1;

  bool operator==(io_batches const&) const = default;
};

/// One stream of requests to one file, as a job of fio's is.
struct io_job {
  std::string name;  ///< Begins the names of its metrics, unless it is empty.
  std::uint64_t bytes = 0;
  std::size_t read_block = 4096;
  std::size_t write_block = 4096;
  int read_percent = 100;  ///< The share of the requests that are reads.
  bool random = false;
  std::size_t depth = 1;
  io_batches batches;
  bool blocking = false;  ///< Asks for pread and pwrite, whatever else the machine allows.
  bool direct = true;
  /// Uses a last block that is short. Without this, as in fio, what is left over at the end is not
  /// used.
  bool short_last_block = false;

  std::uint64_t loop_bytes = 0;  ///< What one loop moves; 0 for the whole file, once.
  int loops = 1;
  double runtime_s = 0.0;   ///< Stops the job early; 0 for no limit.
  bool time_based = false;  ///< Goes round the file until `runtime_s` is over.
  double ramp_s = 0.0;      ///< Seconds of untimed work before each timed run.

  int fsync_every = 0;  ///< The writes between two calls of fsync; 0 for never.
  int fdatasync_every = 0;
  bool end_fsync = false;
  bool overwrite = false;     ///< Fills the file first even for a sequential write.
  bool starts_empty = false;  ///< Each run allocates the file anew, on the clock.

  int copies = 1;          ///< Copies that run side by side, each with a file of its own.
  bool stonewall = false;  ///< Waits for the jobs before it, instead of running beside them.

  [[nodiscard]] bool reads() const { return read_percent > 0; }
  [[nodiscard]] bool writes() const { return read_percent < 100; }

  [[nodiscard]] std::size_t largest_block() const {
    return std::max(reads() ? read_block : 0, writes() ? write_block : 0);
  }

  /// Every offset and length is a multiple of this.
  [[nodiscard]] std::size_t alignment() const {
    return std::gcd(reads() ? read_block : 0, writes() ? write_block : 0);
  }

  [[nodiscard]] std::uint64_t file_bytes() const {
    return short_last_block ? bytes : bytes - bytes % largest_block();
  }
};

struct job_plan {
  std::vector<io_job> jobs;
  std::string folder;        ///< The folder that the jobs name; or empty.
  bool names_files = false;  ///< A job names its file, for which a scratch file stands in.
};

struct io_request {
  bool is_write = false;
  std::uint64_t offset = 0;
  std::size_t bytes = 0;
};

}  // namespace perflane::bench::storage
