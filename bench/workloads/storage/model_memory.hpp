#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

namespace perflane::bench::storage {

/// The memory that a model is loaded into. Each call is complete when it returns.
class model_memory {
 public:
  model_memory() = default;
  model_memory(model_memory const&) = delete;
  model_memory& operator=(model_memory const&) = delete;
  virtual ~model_memory() = default;

  /// Copies a block to `offset`. Threads may store different ranges at once.
  virtual void store(std::span<std::byte const> block, std::uint64_t offset) = 0;
  virtual void fetch(std::span<std::byte> block, std::uint64_t offset) = 0;
  virtual void poison_all() = 0;
};

/// A model's memory on the GPU; defined only in a build with CUDA. `staging`, which blocks are
/// stored from, is pinned while it lives.
[[nodiscard]] std::unique_ptr<model_memory> make_gpu_memory(std::size_t bytes,
                                                            std::span<std::byte> staging);

/// The libraries that make_gpu_memory uses, for description::libraries; defined only in a build
/// with CUDA.
[[nodiscard]] std::map<std::string, std::string> gpu_memory_libraries();

}  // namespace perflane::bench::storage
