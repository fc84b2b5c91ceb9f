#include <memory>

#include <fmt/format.h>

#include <perflane/cuda/device.hpp>

#include "common/metrics.hpp"
#include "workloads/gemm/checked_gemm.hpp"
#include "workloads/telemetry/machine_test.hpp"

namespace perflane::bench {
namespace {

constexpr ops::matmul_shape load_shape{.m = 8192, .n = 8192, .k = 8192};

/// Keeps the tensor cores full while the runner reads the GPU's sensors.
class loaded_gpu final : public workload {
 public:
  explicit loaded_gpu(workload_config& config)
      : window_{config.params.number("seconds", 2, {2, 600})} {}

  [[nodiscard]] description describe() const override {
    description about{.features = {"bf16"},
                      .device_bytes = ops::cublaslt_context::workspace_bytes +
                                      checked_gemm::device_bytes(format(), load_shape),
                      .metrics = sensor_metrics(),
                      .warmups = 0,
                      .samples = 1,
                      .libraries = {{"cublaslt", ops::cublaslt_version()},
                                    {"cuda_runtime", cuda_runtime_version()}},
                      .machine_test = machine_test_kind::load};
    // Not gated: this tests the machine, and gemm-sustained the code.
    about.metrics.push_back(compute_metric("tflops", false, "bf16"));
    return about;
  }

  void set_up() override {
    gpu_ = std::make_unique<resources>();
    gpu_->work.tune(gpu_->timer, plan_cache::from_environment());
  }

  /// A second of the load, which the sensors need to catch up with it.
  [[nodiscard]] output_check check() override {
    gpu_->work.poison_output();
    static_cast<void>(time_per_launch(seconds{1}));
    auto result = gpu_->work.check_output(format());
    gpu_->work.poison_output();
    return result;
  }

  [[nodiscard]] sample run() override {
    double const time_s = time_per_launch(window_);
    return {.time_s = time_s, .metrics = {{"tflops", load_shape.flops() / time_s * 1e-12}}};
  }

  [[nodiscard]] output_check check_after_timing() override {
    return gpu_->work.check_output(format());
  }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return {{"timing", fmt::format("sustained: BF16 GEMMs of {} square, back to back for {} s",
                                   load_shape.m, window_.count())}};
  }

 private:
  [[nodiscard]] static precision const& format() { return precision_named("bf16"); }

  struct resources {
    cuda_stream stream;
    gpu_timer timer{stream};
    ops::cublaslt_context context{stream};
    checked_gemm work{context, format(), load_shape};
  };

  [[nodiscard]] double time_per_launch(seconds window) {
    return gpu_->timer.sustained([&] { gpu_->work.launch(); }, window);
  }

  seconds window_;
  std::unique_ptr<resources> gpu_;
};

registration<loaded_gpu> const load_entry{"telemetry-load", "telemetry"};

}  // namespace
}  // namespace perflane::bench
