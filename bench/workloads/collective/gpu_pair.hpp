#pragma once

#include <vector>

#include <perflane/cuda/buffer.hpp>

#include "comm/copy_transport.hpp"
#include "workloads/collective/rank_pair.hpp"

namespace perflane::bench {

/// Two ranks on GPUs, with a stream on each device. A subclass adds the transport.
class gpu_pair : public rank_pair {
 public:
  explicit gpu_pair(comm::per_rank<int> const& devices);

  [[nodiscard]] std::span<float> allocate(int rank, std::size_t count) override;
  void copy(int rank, std::span<float> to, std::span<float const> from) override;
  [[nodiscard]] double time(std::function<void()> const& queue) override;

 protected:
  [[nodiscard]] comm::per_rank<comm::gpu_queue> const& queues() const { return queues_; }

 private:
  comm::per_rank<cuda_stream> streams_;
  comm::per_rank<comm::gpu_queue> queues_;
  comm::queue_fence fence_{queues_};
  std::vector<buffer> allocations_;
};

/// Two ranks joined by CUDA's copies. They cannot all-reduce.
class copying_pair final : public gpu_pair {
 public:
  using gpu_pair::gpu_pair;

  [[nodiscard]] comm::transport& between() override { return copies_; }
  void sum(rank_arrays const& outputs, rank_arrays const& inputs) override;

 private:
  comm::copy_transport copies_{queues()};
};

}  // namespace perflane::bench
