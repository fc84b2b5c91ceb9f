#include "comm/copy_transport.hpp"

#include <perflane/cuda/error.hpp>

namespace perflane::comm {

copy_transport::copy_transport(per_rank<gpu_queue> const& queues)
    : gpu_transport{queues}, fence_{queues} {
  if (per_rank<int> const devices{queues[0].device, queues[1].device}; devices[0] != devices[1]) {
    enable_peer_access(devices);
    route_ = have_peer_access(devices) ? "copies by peer access"
                                       : "no peer access, so copies pass through host memory";
  }
}

void copy_transport::transfer(std::span<message const> messages) {
  fence_.join();
  for (auto const& sent : messages) {
    on_rank(sent.from, [&] {
      PERFLANE_CUDA_CHECK(cudaMemcpyAsync(sent.destination, sent.source, sent.bytes,
                                          cudaMemcpyDefault, queues().at(sent.from).stream));
    });
  }
  fence_.join();
}

}  // namespace perflane::comm
