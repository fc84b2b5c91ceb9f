#pragma once

#include <memory>
#include <vector>

#include "comm/devices.hpp"
#include "comm/nccl_library.hpp"

namespace perflane::comm {

/// A transport by NCCL, with a communicator for each rank, all in this process. Each rank needs a
/// GPU of its own.
class nccl_transport final : public gpu_transport {
 public:
  explicit nccl_transport(std::span<gpu_queue const> queues);

  void transfer(std::span<message const> messages) override;
  [[nodiscard]] std::string route() const override;

  /// Queues an all-reduce: each rank's output becomes the sum of all the inputs.
  void sum(std::span<std::span<float> const> outputs, std::span<std::span<float> const> inputs);

 private:
  std::vector<std::unique_ptr<ncclComm, decltype(&ncclCommDestroy)>> communicators_;
};

}  // namespace perflane::comm
