#pragma once

#include <functional>
#include <utility>

#include "bench/workloads/workload_driver.hpp"
#include "workloads/collective/collective_workload.hpp"

namespace perflane::bench {

/// A collective on ranks that a test chooses. No config can do that.
class collective_on final : public collective_workload {
 public:
  using opener = std::function<std::unique_ptr<rank_pair>()>;

  collective_on(opener open, std::vector<pattern> patterns, settings params)
      : collective_workload{params, std::move(patterns)}, open_{std::move(open)} {}

 private:
  [[nodiscard]] std::unique_ptr<rank_pair> open_ranks() const override { return open_(); }

  opener open_;
};

inline settings of_bytes(std::int64_t bytes) { return settings_of("params", {{"bytes", bytes}}); }

}  // namespace perflane::bench
