// The under-load test without its load: the stand-in NVML says what the GPU does meanwhile.

#include <cstdlib>
#include <string>

#include "workloads/telemetry/machine_test.hpp"

namespace {

class scripted_load : public perflane::workload {
 public:
  explicit scripted_load(perflane::workload_config& /*config*/) {}

  [[nodiscard]] perflane::description describe() const override {
    perflane::description about{.device_bytes = 700'000'000,
                                .metrics = perflane::bench::sensor_metrics(),
                                .machine_test = perflane::machine_test_kind::load};
    about.metrics.push_back({.name = "tflops",
                             .unit = "TFLOPS",
                             .direction = perflane::better::higher,
                             .kind = perflane::metric_kind::compute,
                             .gated = false,
                             .peak = "bf16"});
    return about;
  }

  void set_up() override {}

  [[nodiscard]] perflane::output_check check() override { return {true, "as scripted"}; }

  [[nodiscard]] perflane::sample run() override {
    char const* const rate = std::getenv("SCRIPTED_RATE");
    return {.time_s = 0.001, .metrics = {{"tflops", std::stod(rate == nullptr ? "100" : rate)}}};
  }
};

perflane::registration<scripted_load> const load_entry{"scripted-load", "telemetry"};

}  // namespace
