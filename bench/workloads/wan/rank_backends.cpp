#include "workloads/wan/rank_backends.hpp"

#include <stdexcept>

#ifdef PERFLANE_HAVE_CUDNN
#include "comm/copy_transport.hpp"
#include "ops/cuda/cuda_backend.hpp"
#endif
#ifdef PERFLANE_HAVE_NCCL
#include "comm/nccl_transport.hpp"
#endif

namespace perflane::bench {
namespace {

using comm::per_rank;

[[maybe_unused]] constexpr char const* nccl_not_built =
    "not built: install " PERFLANE_NCCL_NEEDS " and run ./run again";

#ifdef PERFLANE_HAVE_CUDNN

/// The libraries expect a handle's device to be the current one when it is destroyed, too.
struct destroy_on_device {
  void operator()(ops::backend const* backend) const noexcept {
    cudaSetDevice(device);
    delete backend;
    cudaSetDevice(0);
  }

  int device;
};

std::unique_ptr<comm::transport> join_gpus(per_rank<comm::gpu_queue> const& queues) {
  if (queues[0].device == queues[1].device) {
    return std::make_unique<comm::copy_transport>(queues);
  }
#ifdef PERFLANE_HAVE_NCCL
  return std::make_unique<comm::nccl_transport>(queues);
#else
  throw std::runtime_error{nccl_not_built};
#endif
}

rank_backends open_gpu_ranks(int devices,
                             std::function<std::unique_ptr<ops::backend>()> const& open) {
  auto const ordinals = devices == 1 ? per_rank<int>{0, 0} : comm::two_gpus();
  rank_backends opened;
  per_rank<comm::gpu_queue> queues;
  for (int rank = 0; rank < comm::rank_count; ++rank) {
    int const device = ordinals.at(rank);
    comm::device_scope const current{device};
    auto& backend = opened.of_rank.at(rank);
    backend.reset(open().release(), destroy_on_device{device});
    queues.at(rank) = {device, dynamic_cast<ops::cuda_backend&>(*backend).stream()};
  }
  opened.between = join_gpus(queues);
  return opened;
}

#endif

}  // namespace

rank_backends open_ranks(backend_choice const& kind, [[maybe_unused]] int devices,
                         std::unique_ptr<ops::backend> (backend_choice::*open)() const) {
  auto const open_one = [&] { return (kind.*open)(); };
#ifdef PERFLANE_HAVE_CUDNN
  if (kind.on_gpu()) {
    return open_gpu_ranks(devices, open_one);
  }
#endif
  return {{open_one(), open_one()}, std::make_unique<comm::host_transport>()};
}

void describe_two_gpus(description& about) {
  about.uses_gpu_link = true;
  if (about.skip_reason.empty()) {
#ifdef PERFLANE_HAVE_NCCL
    comm::describe_nccl(about);
#else
    about.skip_reason = nccl_not_built;
    about.missing_library = "nccl";
#endif
  }
}

}  // namespace perflane::bench
