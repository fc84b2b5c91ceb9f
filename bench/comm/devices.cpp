#include "comm/devices.hpp"

#include <stdexcept>
#include <string>

#include <fmt/format.h>

#include <perflane/cuda/error.hpp>

namespace perflane::comm {
namespace {

std::string bus_id_of(int device) {
  std::array<char, 32> id{};
  PERFLANE_CUDA_CHECK(cudaDeviceGetPCIBusId(id.data(), id.size(), device));
  return id.data();
}

bool can_reach(int device, int peer) {
  int reaches = 0;
  PERFLANE_CUDA_CHECK(cudaDeviceCanAccessPeer(&reaches, device, peer));
  return reaches != 0;
}

}  // namespace

device_scope::device_scope(int device) {
  PERFLANE_CUDA_CHECK(cudaGetDevice(&previous_));
  PERFLANE_CUDA_CHECK(cudaSetDevice(device));
}

device_scope::~device_scope() { cudaSetDevice(previous_); }

per_rank<int> two_gpus() {
  int count = 0;
  PERFLANE_CUDA_CHECK(cudaGetDeviceCount(&count));
  if (count < rank_count) {
    throw std::runtime_error{fmt::format("needs 2 GPUs; CUDA sees {}", count)};
  }
  if (auto const id = bus_id_of(0); id == bus_id_of(1)) {
    throw std::runtime_error{
        fmt::format("needs 2 GPUs; the first two devices are slices of the one at {}", id)};
  }
  return {0, 1};
}

bool have_peer_access(per_rank<int> const& devices) {
  return can_reach(devices[0], devices[1]) && can_reach(devices[1], devices[0]);
}

void enable_peer_access(per_rank<int> const& devices) {
  if (!have_peer_access(devices)) {
    return;
  }
  for (int rank = 0; rank < rank_count; ++rank) {
    device_scope const current{devices.at(rank)};
    auto const enabled = cudaDeviceEnablePeerAccess(devices.at(1 - rank), 0);
    if (enabled == cudaErrorPeerAccessAlreadyEnabled) {
      cudaGetLastError();
    } else {
      PERFLANE_CUDA_CHECK(enabled);
    }
  }
}

queue_fence::queue_fence(per_rank<gpu_queue> const& queues)
    : queues_{queues},
      reached_{made_on<cuda_event>(queues[0].device), made_on<cuda_event>(queues[1].device)} {}

void queue_fence::join() {
  for (int rank = 0; rank < rank_count; ++rank) {
    device_scope const current{queues_.at(rank).device};
    reached_.at(rank).record(queues_.at(rank).stream);
  }
  for (int rank = 0; rank < rank_count; ++rank) {
    device_scope const current{queues_.at(rank).device};
    reached_.at(1 - rank).hold_back(queues_.at(rank).stream);
  }
}

}  // namespace perflane::comm
