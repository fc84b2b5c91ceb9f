#include <thread>

#include <perflane/timing.hpp>
#include <perflane/workload.hpp>

#include "workloads/telemetry/machine_test.hpp"

namespace perflane::bench {
namespace {

/// Leaves the GPU alone while the runner reads its sensors.
class idle_gpu final : public workload {
 public:
  explicit idle_gpu(workload_config& config)
      : window_{config.params.number("seconds", 1, {0.01, 600})} {}

  [[nodiscard]] description describe() const override {
    // The warm-up lets the sensors, which average over as much as a second, forget earlier work.
    return {.metrics = sensor_metrics(),
            .warmups = 1,
            .samples = 1,
            .machine_test = machine_test_kind::idle};
  }

  void set_up() override {}

  [[nodiscard]] output_check check() override {
    return {.passed = true, .detail = "no work, so no output; the sensors are judged instead"};
  }

  [[nodiscard]] sample run() override {
    return {.time_s = time_on_host([&] { std::this_thread::sleep_for(window_); })};
  }

 private:
  seconds window_;
};

registration<idle_gpu> const idle_entry{"telemetry-idle", "telemetry"};

}  // namespace
}  // namespace perflane::bench
