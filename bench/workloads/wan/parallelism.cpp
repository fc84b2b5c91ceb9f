#include "workloads/wan/parallelism.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "comm/transport.hpp"

namespace perflane::bench {

parallelism::parallelism(workload_config& config, bool on_gpu) {
  constexpr int unset = -1;
  constexpr char const* sharing = "two_ranks_on_one_device";
  auto const size = [&](char const* key) {
    return static_cast<int>(config.init_kwargs.integer(key, unset, {unset, 1024}));
  };
  int const tensor_parallel = size("tp_size");
  int const written = size("sp_size");
  devices = std::max({1, size("num_gpus"), tensor_parallel, written});
  int const sequence_parallel = written == unset ? devices : written;  // As in FastVideo.

  if (config.params.flag(sharing, false)) {
    if (devices > 1) {
      config.params.reject(
          sharing, fmt::format("uses one device, but the config asks for {} GPUs; remove it, or "
                               "remove num_gpus, sp_size and tp_size and lower required_gpus",
                               devices));
    }
    ranks = comm::rank_count;
  } else if (devices == 1) {
    return;
  } else if (!on_gpu) {
    config.params.reject(
        "backend", fmt::format("uses no GPU, but the config asks for {}; for two ranks on the "
                               "host, require no GPU and set params.{}",
                               devices, sharing));
  } else if (tensor_parallel > 1) {
    skip_reason = fmt::format("needs tp_size {}, and perflane's Wan has no tensor parallelism",
                              tensor_parallel);
  } else if (devices != comm::rank_count || sequence_parallel != devices) {
    skip_reason = fmt::format(
        "needs sp_size {} on {} GPUs, and perflane's Wan runs on one, or on two with sp_size 2",
        sequence_parallel, devices);
  } else {
    ranks = devices;
  }
}

}  // namespace perflane::bench
