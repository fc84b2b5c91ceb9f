#pragma once

#include "comm/devices.hpp"

namespace perflane::comm {

/// A transport by cudaMemcpyAsync, each copy queued by its sender. Unlike NCCL, it also takes two
/// ranks on one GPU.
class copy_transport final : public gpu_transport {
 public:
  explicit copy_transport(per_rank<gpu_queue> const& queues);

  void transfer(std::span<message const> messages) override;
  [[nodiscard]] std::string route() const override { return route_; }

 private:
  queue_fence fence_;
  std::string route_ = "copies within one GPU";
};

}  // namespace perflane::comm
