#include <memory>

#include <fmt/format.h>

#include <perflane/checks.hpp>
#include <perflane/cpus.hpp>
#include <perflane/cuda/device.hpp>
#include <perflane/cuda/error.hpp>
#include <perflane/cuda/timer.hpp>

#include "common/bandwidth.hpp"
#include "workloads/memory/host_link.hpp"
#include "workloads/memory/kernels.hpp"

namespace perflane::bench {
namespace {

/// The fixed cost of a kernel launch and of a small pinned copy.
class latency final : public workload {
 public:
  explicit latency(workload_config& config)
      : bytes_{static_cast<std::size_t>(config.params.integer("bytes", 8, {1, mebibyte}))} {}

  [[nodiscard]] description describe() const override {
    // Round trips depend on what else the host is doing; queued launches only on the GPU.
    return {.device_bytes = 2 * bytes_,
            .host_bytes = 2 * bytes_,
            .metrics = {{.name = "queued_launch_s", .unit = "s"},
                        {.name = "launch_s", .unit = "s", .gated = false},
                        {.name = "to_device_s", .unit = "s", .gated = false},
                        {.name = "to_host_s", .unit = "s", .gated = false}},
            .warmups = 2,
            .samples = 15,
            .libraries = {{"cuda_runtime", cuda_runtime_version()}},
            .only_moves_data = true};
  }

  void set_up() override {
    cpu_ = allowed_cpus().front();
    gpu_ = std::make_unique<resources>(bytes_);
    PERFLANE_CUDA_CHECK(
        cudaMemsetAsync(gpu_->counter.data(), 0, gpu_->counter.size(), gpu_->stream));
  }

  [[nodiscard]] output_check check() override {
    gpu_->link.poison_destinations();
    launch_kernel();
    gpu_->link.to_device();
    gpu_->link.to_host();
    auto result = check_outputs();
    gpu_->link.poison_destinations();
    return result;
  }

  [[nodiscard]] sample run() override {
    cpu_pin const pin{cpu_};
    double const launch_s = round_trip([&] { launch_kernel(); });
    return {.time_s = launch_s,
            .metrics = {{"launch_s", launch_s},
                        {"queued_launch_s", queued_launch()},
                        {"to_device_s", round_trip([&] { gpu_->link.to_device(); })},
                        {"to_host_s", round_trip([&] { gpu_->link.to_host(); })}}};
  }

  [[nodiscard]] output_check check_after_timing() override { return check_outputs(); }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return {{"timing", fmt::format("host clock, mean of {} calls that each wait for the GPU; "
                                   "queued_launch_s: events, mean of {} launches queued ahead",
                                   round_trips, queue_depth)},
            {"cpu", std::to_string(cpu_)}};
  }

 private:
  static constexpr int round_trips = 200;
  static constexpr int queue_depth = 32;

  struct resources {
    explicit resources(std::size_t bytes)
        : link{memory_kind::pinned, copier::copy_engine, bytes, stream} {}

    cuda_stream stream;
    gpu_timer timer{stream};
    buffer counter{memory_kind::device, sizeof(std::uint64_t)};
    host_link link;
  };

  void launch_kernel() {
    launch_increment(gpu_->counter.as<std::uint64_t>().data(), gpu_->stream);
    ++launches_;
  }

  [[nodiscard]] double round_trip(launcher const& launch) const {
    double const total_s = time_on_host([&] {
      for (int i = 0; i < round_trips; ++i) {
        launch();
        gpu_->stream.synchronize();
      }
    });
    return total_s / round_trips;
  }

  [[nodiscard]] double queued_launch() {
    auto const fill_queue = [&] {
      for (int i = 0; i < queue_depth; ++i) {
        launch_kernel();
      }
    };
    return gpu_->timer.rested(fill_queue, copy_rest) / queue_depth;
  }

  [[nodiscard]] output_check check_outputs() const {
    std::uint64_t counted = 0;
    copy_and_wait(std::as_writable_bytes(std::span{&counted, 1}), gpu_->counter.bytes(),
                  gpu_->stream);
    return combine(
        {{"kernels", {counted == launches_, fmt::format("{} of {} ran", counted, launches_)}},
         {"to device", gpu_->link.check_device_destination()},
         {"to host", gpu_->link.check_host_destination()}});
  }

  std::size_t bytes_;
  int cpu_ = 0;
  std::uint64_t launches_ = 0;
  std::unique_ptr<resources> gpu_;
};

registration<latency> const latency_entry{"latency", "memory"};

}  // namespace
}  // namespace perflane::bench
