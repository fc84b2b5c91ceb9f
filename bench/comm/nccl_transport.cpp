#include "comm/nccl_transport.hpp"

namespace perflane::comm {
namespace {

/// NCCL launches the calls of a group together, which lets one thread drive several GPUs.
void as_one_group(std::function<void()> const& calls) {
  PERFLANE_CUDA_CHECK(nccl().group_start());
  try {
    calls();
  } catch (...) {
    nccl().group_end();
    throw;
  }
  PERFLANE_CUDA_CHECK(nccl().group_end());
}

}  // namespace

nccl_transport::nccl_transport(std::span<gpu_queue const> queues) : gpu_transport{queues} {
  std::vector<int> devices;
  for (auto const& queue : queues) {
    devices.push_back(queue.device);
  }
  std::vector<ncclComm_t> made(devices.size());
  PERFLANE_CUDA_CHECK(
      nccl().comm_init_all(made.data(), static_cast<int>(devices.size()), devices.data()));
  for (auto* const communicator : made) {
    communicators_.emplace_back(communicator, nccl().comm_destroy);
  }
}

void nccl_transport::transfer(std::span<message const> messages) {
  as_one_group([&] {
    for (auto const& [from, to, source, destination, bytes] : messages) {
      PERFLANE_CUDA_CHECK(nccl().send(source, bytes, ncclInt8, to, communicators_.at(from).get(),
                                      queues().at(from).stream));
      PERFLANE_CUDA_CHECK(nccl().receive(destination, bytes, ncclInt8, from,
                                         communicators_.at(to).get(), queues().at(to).stream));
    }
  });
}

void nccl_transport::sum(std::span<std::span<float> const> outputs,
                         std::span<std::span<float> const> inputs) {
  as_one_group([&] {
    for (std::size_t rank = 0; rank < queues().size(); ++rank) {
      PERFLANE_CUDA_CHECK(nccl().all_reduce(inputs[rank].data(), outputs[rank].data(),
                                            inputs[rank].size(), ncclFloat32, ncclSum,
                                            communicators_[rank].get(), queues()[rank].stream));
    }
  });
}

std::string nccl_transport::route() const {
  bool const direct = have_peer_access({queues().front().device, queues().back().device});
  return direct ? "NCCL; the GPUs allow peer access" : "NCCL; the GPUs allow no peer access";
}

}  // namespace perflane::comm
