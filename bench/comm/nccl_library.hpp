#pragma once

#include <string>
#include <vector>

#include <nccl.h>

#include <perflane/cuda/error.hpp>
#include <perflane/workload.hpp>

namespace perflane {

void throw_on_failure(ncclResult_t status, char const* call, char const* file, int line);

namespace comm {

/// The functions of NCCL that are used. It is loaded and not linked, so that a worker's other
/// workloads neither need it nor pay for it.
struct nccl_library {
  /// Loads the first of `files` that can be loaded, and never unloads it. Throws, with the remedy,
  /// if none can.
  explicit nccl_library(std::vector<std::string> const& files);

  /// NCCL's version, such as "2.28.9". Needs no GPU.
  [[nodiscard]] std::string version() const;

  decltype(&ncclGetVersion) get_version = nullptr;
  decltype(&ncclGetErrorString) get_error_string = nullptr;
  decltype(&ncclCommInitAll) comm_init_all = nullptr;
  decltype(&ncclCommDestroy) comm_destroy = nullptr;
  decltype(&ncclGroupStart) group_start = nullptr;
  decltype(&ncclGroupEnd) group_end = nullptr;
  decltype(&ncclSend) send = nullptr;
  decltype(&ncclRecv) receive = nullptr;
  decltype(&ncclAllReduce) all_reduce = nullptr;
  char const* (*get_last_error)(ncclComm_t) = nullptr;  ///< Null before NCCL 2.13.
};

/// Loads, on first use, the NCCL that the build found, or else the system's.
[[nodiscard]] nccl_library const& nccl();

/// Adds NCCL's version to a workload's libraries, and the variables that change its route or its
/// algorithm; or else its absence as the reason to skip.
void describe_nccl(description& about);

}  // namespace comm
}  // namespace perflane
