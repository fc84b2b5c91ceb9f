#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <vector>

#include <perflane/checks.hpp>

#include "workloads/storage/job_workload.hpp"
#include "workloads/storage/model_memory.hpp"

namespace perflane::bench::storage {
namespace {

constexpr bool has_cuda = PERFLANE_STORAGE_CUDA;
constexpr char const* cuda_is_missing = "not built: install the CUDA Toolkit and run ./run again";

class host_memory final : public model_memory {
 public:
  explicit host_memory(std::size_t bytes) : model_(bytes) {}

  void store(std::span<std::byte const> block, std::uint64_t offset) override {
    std::ranges::copy(block, &model_[offset]);
  }
  void fetch(std::span<std::byte> block, std::uint64_t offset) override {
    std::copy_n(&model_[offset], block.size(), block.begin());
  }
  void poison_all() override { poison(model_); }

 private:
  std::vector<std::byte> model_;
};

io_job read_load_params(settings& params) {
  return with_size_params(params, {.bytes = 2 * gibibyte, .read_block = 4 * mebibyte, .depth = 8});
}

/// Reads a file into a few staging buffers, and copies each block on while the next are read.
class model_load final : public job_workload {
 public:
  explicit model_load(workload_config& config)
      : job_workload{config, {.jobs = {read_load_params(config.params)}}},
        to_gpu_{config.params.choice("to", "gpu", {"gpu", "host"}) == "gpu"},
        bytes_{jobs().front().file_bytes()} {}

  [[nodiscard]] description describe() const override {
    auto about = job_workload::describe();
    if (!to_gpu_) {
      about.host_bytes += bytes_;
      return about;
    }
    about.gpus = 1;
    about.device_bytes = bytes_;
    if constexpr (has_cuda) {
      about.libraries = gpu_memory_libraries();
    } else {
      about.skip_reason = cuda_is_missing;
    }
    return about;
  }

  void set_up() override {
    if (to_gpu_ && !has_cuda) {
      throw std::runtime_error{cuda_is_missing};
    }
    job_workload::set_up();
    if (!to_gpu_) {
      memory_ = std::make_unique<host_memory>(bytes_);
    } else if constexpr (has_cuda) {
      memory_ = make_gpu_memory(bytes_, first_runner().buffers());
    }
  }

  /// Loads the start of the file, as every storage workload rehearses its job.
  [[nodiscard]] output_check check() override {
    memory_->poison_all();
    std::atomic<std::uint64_t> loaded = 0;
    auto const reads = first_runner().trial_run([&](auto block, std::uint64_t offset) {
      memory_->store(block, offset);
      loaded += block.size();
    });
    auto result = combine({{"the reads", reads}, {"the loaded model", check_first(loaded)}});
    memory_->poison_all();
    return result;
  }

  [[nodiscard]] sample run() override {
    return run_into([&](auto block, std::uint64_t offset) { memory_->store(block, offset); });
  }

  [[nodiscard]] output_check check_after_timing() override {
    return combine(
        {{"the reads", first_runner().check_runs()}, {"the loaded model", check_first(bytes_)}});
  }

 private:
  [[nodiscard]] output_check check_first(std::uint64_t bytes) {
    std::vector<std::byte> block(jobs().front().read_block);
    std::optional<std::uint64_t> wrong;
    for (std::uint64_t offset = 0; offset < bytes && !wrong; offset += block.size()) {
      memory_->fetch(block, offset);
      wrong = first_runner().contents().first_wrong(block, offset, verify_mode::every_byte);
    }
    return verdict_on(wrong, "every byte is as in the file");
  }

  bool to_gpu_;
  std::uint64_t bytes_;
  std::unique_ptr<model_memory> memory_;
};

registration<model_load> const model_load_entry{"storage-model-load", "storage"};

}  // namespace
}  // namespace perflane::bench::storage
