#pragma once

#include <memory>

#include "comm/transport.hpp"
#include "ops/backend_choice.hpp"

namespace perflane::bench {

/// A back end for each of two ranks, and what joins them. The first rank's device is the current
/// one.
struct rank_backends {
  comm::per_rank<std::shared_ptr<ops::backend>> of_rank;
  std::unique_ptr<comm::transport> between;  // Last, since it uses their streams.
};

/// Opens two ranks, each with a back end that `open` makes. With two `devices` they are on two
/// GPUs, joined by NCCL.
[[nodiscard]] rank_backends open_ranks(backend_choice const& kind, int devices,
                                       std::unique_ptr<ops::backend> (backend_choice::*open)()
                                           const);

/// Adds what two GPUs need to the description of work on one.
void describe_two_gpus(description& about);

}  // namespace perflane::bench
