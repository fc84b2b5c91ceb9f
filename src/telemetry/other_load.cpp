#include "telemetry/other_load.hpp"

#include <thread>

namespace perflane {

bool is_busy(sensor_reading const& other_load) { return other_load.value >= 20.0; }

sensor_reading load_of_others(std::function<snapshot()> const& read_sensors) {
  // NVML averages over as much as a second, in which our own last worker may still show.
  constexpr int polls = 15;
  auto load = read_sensors()[sensor::utilization];
  for (int i = 0; i < polls && is_busy(load); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
    load = read_sensors()[sensor::utilization];
  }
  return load;
}

}  // namespace perflane
