#pragma once

#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include "telemetry/snapshot.hpp"

namespace perflane {

/// Takes snapshots on a thread of its own, from construction until finish().
class sampler {
 public:
  sampler(std::function<snapshot()> source, std::chrono::milliseconds period);

  /// Stops, takes one last snapshot, and gives them all in order.
  [[nodiscard]] std::vector<snapshot> finish();

 private:
  std::function<snapshot()> source_;
  std::vector<snapshot> series_;
  std::jthread thread_;  // last, so that it stops before the rest is destroyed
};

}  // namespace perflane
