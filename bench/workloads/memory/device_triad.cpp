#include <memory>

#include <perflane/cuda/data.hpp>
#include <perflane/cuda/device.hpp>
#include <perflane/cuda/timer.hpp>

#include "common/bandwidth.hpp"
#include "workloads/memory/kernels.hpp"
#include "workloads/memory/triad.hpp"

namespace perflane::bench {
namespace {

/// The triad on the GPU, over device or managed memory.
class device_triad final : public workload {
 public:
  explicit device_triad(workload_config& config)
      : bytes_{read_bytes(config.params, 256 * mebibyte, sizeof(float)) / sizeof(float) *
               sizeof(float)},
        managed_{config.params.choice("memory", "device", {"device", "managed"}) == "managed"} {
    if (managed_) {
      limit_managed_bytes(config.params, bytes_);
    }
  }

  [[nodiscard]] description describe() const override {
    description about{.device_bytes = 3 * bytes_,
                      .host_bytes = bytes_,
                      .metrics = {bandwidth_metric("gbps", bytes_ >= min_gated_bytes, "dram")},
                      .warmups = 2,
                      .samples = 31,
                      .libraries = {{"cuda_runtime", cuda_runtime_version()}},
                      .only_moves_data = true};
    if (managed_) {
      about.features.emplace_back("managed_memory");
    }
    return about;
  }

  void set_up() override {
    gpu_ =
        std::make_unique<resources>(managed_ ? memory_kind::managed : memory_kind::device, bytes_);
    fill_uniform(gpu_->b.as<float>(), triad::b_seed, gpu_->stream);
    fill_uniform(gpu_->c.as<float>(), triad::c_seed, gpu_->stream);
  }

  [[nodiscard]] output_check check() override {
    poison(gpu_->a.bytes(), gpu_->stream);
    launch();
    auto result = check_output();
    poison(gpu_->a.bytes(), gpu_->stream);
    return result;
  }

  [[nodiscard]] sample run() override {
    double const time_s = gpu_->timer.rested([&] { launch(); }, copy_rest);
    return {.time_s = time_s, .metrics = {{"gbps", gigabytes_per_second(3 * bytes_, time_s)}}};
  }

  [[nodiscard]] output_check check_after_timing() override { return check_output(); }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return {{"timing", rested_copy_note}, {"bytes_counted", triad::bytes_counted}};
  }

 private:
  struct resources {
    resources(memory_kind kind, std::size_t bytes)
        : a{kind, bytes}, b{kind, bytes}, c{kind, bytes}, a_on_host{memory_kind::pageable, bytes} {}

    cuda_stream stream;
    gpu_timer timer{stream};
    buffer a;
    buffer b;
    buffer c;
    buffer a_on_host;
  };

  void launch() {
    launch_triad(gpu_->a.as<float>(), gpu_->b.as<float>(), gpu_->c.as<float>(), gpu_->stream);
  }

  [[nodiscard]] output_check check_output() const {
    copy_and_wait(gpu_->a_on_host.bytes(), gpu_->a.bytes(), gpu_->stream);
    return triad::check(gpu_->a_on_host.as<float>());
  }

  std::size_t bytes_;  // of each array
  bool managed_;
  std::unique_ptr<resources> gpu_;
};

registration<device_triad> const device_triad_entry{"device-triad", "memory"};

}  // namespace
}  // namespace perflane::bench
