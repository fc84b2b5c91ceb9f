#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace perflane::bench::storage {

/// Counts any number of latencies in fixed memory, each to within 0.4%.
class latency_histogram {
 public:
  latency_histogram();

  void add(std::chrono::nanoseconds latency);
  void add(latency_histogram const& other);

  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }
  [[nodiscard]] double total_s() const noexcept;

  /// The least latency that `share` of them do not exceed; 0 if there are none.
  [[nodiscard]] double percentile_s(double share) const;

 private:
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  std::chrono::nanoseconds total_{};
};

}  // namespace perflane::bench::storage
