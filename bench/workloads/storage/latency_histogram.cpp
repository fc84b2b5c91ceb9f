#include "workloads/storage/latency_histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include <perflane/timing.hpp>

namespace perflane::bench::storage {
namespace {

// A bucket is a number's leading bits and their place, as in a short floating-point number.
constexpr std::size_t kept_bits = 8;
constexpr std::size_t buckets_per_doubling = 1U << (kept_bits - 1);

std::size_t bucket_of(std::uint64_t nanoseconds) {
  auto const dropped_bits = static_cast<std::size_t>(std::bit_width(nanoseconds >> kept_bits));
  return dropped_bits * buckets_per_doubling + (nanoseconds >> dropped_bits);
}

double middle_of(std::size_t bucket) {
  auto const dropped_bits = std::max<std::size_t>(bucket / buckets_per_doubling, 1) - 1;
  auto const leading = static_cast<double>(bucket - dropped_bits * buckets_per_doubling);
  return std::ldexp(leading + 0.5, static_cast<int>(dropped_bits)) * 1e-9;
}

}  // namespace

latency_histogram::latency_histogram()
    : buckets_(bucket_of(std::chrono::nanoseconds::max().count()) + 1) {}

void latency_histogram::add(std::chrono::nanoseconds latency) {
  ++buckets_[bucket_of(latency.count())];
  ++count_;
  total_ += latency;
}

void latency_histogram::add(latency_histogram const& other) {
  std::ranges::transform(buckets_, other.buckets_, buckets_.begin(), std::plus{});
  count_ += other.count_;
  total_ += other.total_;
}

double latency_histogram::total_s() const noexcept { return seconds{total_}.count(); }

double latency_histogram::percentile_s(double share) const {
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    seen += buckets_[bucket];
    if (seen > 0 && static_cast<double>(seen) >= share * static_cast<double>(count_)) {
      return middle_of(bucket);
    }
  }
  return 0.0;
}

}  // namespace perflane::bench::storage
