#include <memory>

#include <perflane/cuda/data.hpp>
#include <perflane/cuda/device.hpp>
#include <perflane/cuda/timer.hpp>

#include "common/bandwidth.hpp"
#include "workloads/memory/kernels.hpp"

namespace perflane::bench {
namespace {

/// A copy within device memory, by cudaMemcpyAsync and by a kernel.
class device_copy final : public workload {
 public:
  explicit device_copy(workload_config& config)
      : bytes_{read_bytes(config.params, 512 * mebibyte)} {}

  [[nodiscard]] description describe() const override {
    bool const gated = bytes_ >= min_gated_bytes;
    return {.device_bytes = 3 * bytes_,
            .metrics = {bandwidth_metric("memcpy_gbps", gated, "dram", 2.0),
                        bandwidth_metric("kernel_gbps", gated, "dram", 2.0)},
            .warmups = 2,
            .samples = 31,
            .libraries = {{"cuda_runtime", cuda_runtime_version()}},
            .only_moves_data = true};
  }

  void set_up() override {
    gpu_ = std::make_unique<resources>(bytes_);
    fill_pattern(gpu_->source.bytes(), seed, gpu_->stream);
  }

  [[nodiscard]] output_check check() override {
    poison_destinations();
    launch_memcpy();
    launch_kernel();
    auto result = check_destinations();
    poison_destinations();
    return result;
  }

  [[nodiscard]] sample run() override {
    double const memcpy_s = gpu_->timer.rested([&] { launch_memcpy(); }, copy_rest);
    double const kernel_s = gpu_->timer.rested([&] { launch_kernel(); }, copy_rest);
    return {.time_s = memcpy_s + kernel_s,
            .metrics = {{"memcpy_gbps", gigabytes_per_second(bytes_, memcpy_s)},
                        {"kernel_gbps", gigabytes_per_second(bytes_, kernel_s)}}};
  }

  [[nodiscard]] output_check check_after_timing() override { return check_destinations(); }

  [[nodiscard]] std::optional<std::uint64_t> digest() override {
    return digest_of(gpu_->by_memcpy.bytes(), gpu_->stream) +
           digest_of(gpu_->by_kernel.bytes(), gpu_->stream);
  }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return {{"timing", rested_copy_note},
            {"bytes_counted", "once; the memory carries twice the rate, reading and writing"}};
  }

 private:
  static constexpr std::uint64_t seed = 1;

  struct resources {
    explicit resources(std::size_t bytes)
        : source{memory_kind::device, bytes},
          by_memcpy{memory_kind::device, bytes},
          by_kernel{memory_kind::device, bytes} {}

    cuda_stream stream;
    gpu_timer timer{stream};
    buffer source;
    buffer by_memcpy;
    buffer by_kernel;
  };

  void launch_memcpy() { copy_async(gpu_->by_memcpy.bytes(), gpu_->source.bytes(), gpu_->stream); }

  void launch_kernel() {
    copy_by_kernel(gpu_->by_kernel.bytes(), gpu_->source.bytes(), gpu_->stream);
  }

  void poison_destinations() {
    poison(gpu_->by_memcpy.bytes(), gpu_->stream);
    poison(gpu_->by_kernel.bytes(), gpu_->stream);
  }

  [[nodiscard]] output_check check_destinations() const {
    return combine({{"memcpy", check_pattern(gpu_->by_memcpy.bytes(), seed, gpu_->stream)},
                    {"kernel", check_pattern(gpu_->by_kernel.bytes(), seed, gpu_->stream)}});
  }

  std::size_t bytes_;
  std::unique_ptr<resources> gpu_;
};

registration<device_copy> const device_copy_entry{"device-copy", "memory"};

}  // namespace
}  // namespace perflane::bench
