#pragma once

// What each collective does, what it must leave in the outputs, and how its bytes count.

#include <string>
#include <vector>

#include "workloads/collective/rank_pair.hpp"

namespace perflane::bench {

/// Element `index` of a rank's input. The sum of two is exact in FP32, so no check has a tolerance.
[[nodiscard]] float collective_input(int rank, std::size_t index);

/// One collective, such as an all-reduce: how it is queued, checked and counted.
struct pattern {
  /// A reported bandwidth: `factor` times the bytes of one rank's input, over the time.
  struct rate {
    std::string metric;
    double factor = 1.0;
    bool gated = true;
  };

  std::string name;
  std::vector<rate> rates;
  std::vector<int> receivers;  ///< The ranks whose outputs it writes.
  std::function<void(rank_pair&, rank_arrays const& outputs, rank_arrays const& inputs)> queue;
  /// Element `index` of a receiver's output, which has `count` of them.
  std::function<float(int rank, std::size_t index, std::size_t count)> expected;
};

/// Copies between two GPUs: each way alone, then both at once.
[[nodiscard]] std::vector<pattern> peer_copy_patterns();

// NCCL's collectives. Their metrics `algbw` and `busbw` are those of nccl-tests.
[[nodiscard]] pattern all_reduce_pattern();
[[nodiscard]] pattern all_to_all_pattern();

}  // namespace perflane::bench
