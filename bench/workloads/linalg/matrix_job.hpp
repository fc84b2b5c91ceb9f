#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <perflane/cuda/timer.hpp>
#include <perflane/workload.hpp>

namespace perflane::bench::linalg {

/// What an operation on matrices of n square counts as, whichever algorithm does it.
struct nominal_work {
  int flops_per_cube = 0;  ///< The FLOPs are this times n^3.
  int matrices_moved = 0;  ///< Inputs read once and outputs written once.
};

/// What the matrix workloads share: their params, their timing and their metrics.
class matrix_job {
 public:
  /// Reads the params `size` and `seconds`.
  matrix_job(settings& params, std::int64_t default_size, std::int64_t max_size,
             double default_window_s, nominal_work work);

  [[nodiscard]] std::int64_t size() const noexcept { return size_; }

  /// The workload's description, to which the caller adds its memory and its libraries.
  [[nodiscard]] description describe() const;

  /// Repeats `launch`, at least once, until the sample's seconds are spent. The time is the mean.
  [[nodiscard]] sample measure(gpu_timer& timer, launcher const& launch,
                               std::uint64_t held_bytes) const;

  [[nodiscard]] sample sample_of(double time_s, std::uint64_t held_bytes) const;

  [[nodiscard]] std::map<std::string, std::string> notes() const;

 private:
  std::int64_t size_;
  double window_s_;
  nominal_work work_;
};

}  // namespace perflane::bench::linalg
