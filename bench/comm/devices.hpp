#pragma once

#include <vector>

#include <perflane/cuda/stream.hpp>

#include "comm/transport.hpp"

namespace perflane::comm {

/// The device and the stream on which a rank queues its work. Someone else owns the stream.
struct gpu_queue {
  int device = 0;
  cudaStream_t stream = nullptr;
};

/// Makes a device the calling thread's current one while it lives.
class [[nodiscard]] device_scope {
 public:
  explicit device_scope(int device);
  device_scope(device_scope const&) = delete;
  device_scope& operator=(device_scope const&) = delete;
  ~device_scope();

 private:
  int previous_ = 0;
};

/// Creates a stream or an event on `device`. Each belongs to the device that was current when it
/// was made.
template <typename Resource>
[[nodiscard]] Resource made_on(int device) {
  device_scope const current{device};
  return {};
}

/// The base of the transports between ranks that each have a queue on a GPU.
class gpu_transport : public transport {
 public:
  explicit gpu_transport(std::span<gpu_queue const> queues)
      : queues_{queues.begin(), queues.end()} {}

  void on_rank(int rank, std::function<void()> const& work) const final {
    device_scope const current{queues_.at(rank).device};
    work();
  }

 protected:
  [[nodiscard]] std::vector<gpu_queue> const& queues() const noexcept { return queues_; }

 private:
  std::vector<gpu_queue> queues_;
};

/// Returns devices 0 and 1. Throws unless they are two GPUs, and not one or two slices of one: what
/// ran there must never be recorded as the work of two.
[[nodiscard]] per_rank<int> two_gpus();

/// Lets each of two GPUs reach the other's memory, if they can.
void enable_peer_access(per_rank<int> const& devices);
[[nodiscard]] bool have_peer_access(per_rank<int> const& devices);

/// Joins two queues without making the host wait.
class queue_fence {
 public:
  explicit queue_fence(per_rank<gpu_queue> const& queues);

  /// Makes later work on either queue wait for all that both queues hold now.
  void join();

 private:
  per_rank<gpu_queue> queues_;
  per_rank<cuda_event> reached_;
};

}  // namespace perflane::comm
