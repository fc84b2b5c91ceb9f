#pragma once

#include <cstdint>
#include <optional>

#include "workloads/storage/job.hpp"

namespace perflane::bench::storage {

/// A job's requests, pass after pass. No two of one pass overlap, so they may be in flight
/// together, and no cache can answer one with what it kept from another.
class request_order {
 public:
  request_order(io_job job, std::uint64_t seed);

  /// The next request; or nothing, once at the end of each pass.
  [[nodiscard]] std::optional<io_request> next();

 private:
  [[nodiscard]] std::optional<std::uint64_t> next_in_sequence(std::size_t bytes);
  [[nodiscard]] std::optional<std::uint64_t> next_at_random();

  io_job job_;
  std::uint64_t seed_;
  std::uint64_t file_bytes_;
  std::uint64_t blocks_;
  std::uint64_t requests_ = 0;
  std::uint64_t passes_ = 0;
  std::uint64_t position_ = 0;  ///< In this pass: an offset, or an index into the shuffle.
};

}  // namespace perflane::bench::storage
