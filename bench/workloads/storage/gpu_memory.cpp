#include <perflane/cuda/buffer.hpp>
#include <perflane/cuda/data.hpp>
#include <perflane/cuda/device.hpp>
#include <perflane/cuda/error.hpp>
#include <perflane/cuda/stream.hpp>

#include "workloads/storage/model_memory.hpp"

namespace perflane::bench::storage {
namespace {

class gpu_memory final : public model_memory {
 public:
  /// The staging buffers are ordinary pages pinned afterwards, which O_DIRECT takes on any system.
  gpu_memory(std::size_t bytes, std::span<std::byte> staging) : model_{memory_kind::device, bytes} {
    PERFLANE_CUDA_CHECK(cudaHostRegister(staging.data(), staging.size(), cudaHostRegisterDefault));
    pinned_.reset(staging.data());
  }

  /// Waiting for the copy costs little, as the drive is busy with the other slots meanwhile.
  void store(std::span<std::byte const> block, std::uint64_t offset) override {
    copy_and_wait(model_.bytes().subspan(offset, block.size()), block, stream_);
  }

  void fetch(std::span<std::byte> block, std::uint64_t offset) override {
    copy_and_wait(block, model_.bytes().subspan(offset, block.size()), stream_);
  }

  void poison_all() override {
    poison(model_.bytes(), stream_);
    stream_.synchronize();
  }

 private:
  cuda_stream stream_;
  buffer model_;
  unique_handle<void*, cudaHostUnregister> pinned_;
};

}  // namespace

std::unique_ptr<model_memory> make_gpu_memory(std::size_t bytes, std::span<std::byte> staging) {
  return std::make_unique<gpu_memory>(bytes, staging);
}

std::map<std::string, std::string> gpu_memory_libraries() {
  return {{"cuda_runtime", cuda_runtime_version()}};
}

}  // namespace perflane::bench::storage
