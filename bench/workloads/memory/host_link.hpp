#pragma once

#include <cstddef>
#include <cstdint>

#include <perflane/cuda/buffer.hpp>
#include <perflane/cuda/stream.hpp>
#include <perflane/workload.hpp>

namespace perflane::bench {

enum class copier { copy_engine, kernel };

/// Copies between the host and the device, with a seeded source and a destination on each side.
class host_link {
 public:
  /// Work is ordered on `stream`, which must outlive the link. Destinations start poisoned.
  host_link(memory_kind host_memory, copier method, std::size_t bytes, cudaStream_t stream);

  void to_device();
  void to_host();
  void both_ways();

  /// Undoes any migration of managed pages, so that the next copy has to cross the link again.
  void return_pages_to_host();

  void poison_destinations();
  [[nodiscard]] output_check check_device_destination() const;
  [[nodiscard]] output_check check_host_destination() const;
  [[nodiscard]] std::uint64_t digest_destinations() const;

 private:
  void copy(buffer const& to, buffer const& from, cudaStream_t stream) const;

  /// Kernels fill and check pinned memory many times faster than a core does. They cannot reach
  /// pageable memory, and would pull managed pages off the host.
  [[nodiscard]] bool kernels_reach_host() const { return host_memory_ == memory_kind::pinned; }

  memory_kind host_memory_;
  copier method_;
  int kernel_blocks_;
  cudaStream_t stream_;
  cuda_stream side_stream_;
  cuda_event forked_;
  cuda_event joined_;
  buffer host_source_;
  buffer host_destination_;
  buffer device_source_;
  buffer device_destination_;
};

}  // namespace perflane::bench
