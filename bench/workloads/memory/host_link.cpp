#include "workloads/memory/host_link.hpp"

#include <perflane/cuda/data.hpp>
#include <perflane/cuda/device.hpp>
#include <perflane/cuda/error.hpp>

#include "workloads/memory/kernels.hpp"

namespace perflane::bench {
namespace {

constexpr std::uint64_t host_seed = 1;
constexpr std::uint64_t device_seed = 2;

// Enough to fill the link, while the kernel for the other direction fits beside them.
constexpr int link_blocks_per_sm = 2;

}  // namespace

host_link::host_link(memory_kind host_memory, copier method, std::size_t bytes, cudaStream_t stream)
    : host_memory_{host_memory},
      method_{method},
      kernel_blocks_{link_blocks_per_sm * device_attribute(cudaDevAttrMultiProcessorCount)},
      stream_{stream},
      host_source_{host_memory, bytes},
      host_destination_{host_memory, bytes},
      device_source_{memory_kind::device, bytes},
      device_destination_{memory_kind::device, bytes} {
  if (kernels_reach_host()) {
    fill_pattern(host_source_.bytes(), host_seed, stream_);
  } else {
    fill_pattern(host_source_.bytes(), host_seed);
  }
  fill_pattern(device_source_.bytes(), device_seed, stream_);
  poison_destinations();
}

void host_link::to_device() { copy(device_destination_, host_source_, stream_); }

void host_link::to_host() {
  copy(host_destination_, device_source_, stream_);
  if (host_memory_ == memory_kind::managed) {
    // The driver may have brought the pages to the data, which has then not left the GPU yet.
    prefetch_to_host(host_destination_.bytes(), stream_);
  }
}

void host_link::both_ways() {
  forked_.record(stream_);
  forked_.hold_back(side_stream_);
  copy(device_destination_, host_source_, side_stream_);
  to_host();
  joined_.record(side_stream_);
  joined_.hold_back(stream_);
}

void host_link::return_pages_to_host() {
  if (host_memory_ == memory_kind::managed) {
    prefetch_to_host(host_source_.bytes(), stream_);
  }
}

void host_link::poison_destinations() {
  poison(device_destination_.bytes(), stream_);
  if (kernels_reach_host()) {
    poison(host_destination_.bytes(), stream_);
  } else {
    PERFLANE_CUDA_CHECK(cudaStreamSynchronize(stream_));
    poison(host_destination_.bytes());
  }
}

output_check host_link::check_device_destination() const {
  return check_pattern(device_destination_.bytes(), host_seed, stream_);
}

output_check host_link::check_host_destination() const {
  if (kernels_reach_host()) {
    return check_pattern(host_destination_.bytes(), device_seed, stream_);
  }
  PERFLANE_CUDA_CHECK(cudaStreamSynchronize(stream_));
  return check_pattern(host_destination_.bytes(), device_seed);
}

std::uint64_t host_link::digest_destinations() const {
  // First, since it waits for the stream.
  auto const on_device = digest_of(device_destination_.bytes(), stream_);
  return on_device + digest_of(host_destination_.bytes());
}

void host_link::copy(buffer const& to, buffer const& from, cudaStream_t stream) const {
  if (method_ == copier::kernel) {
    copy_by_kernel(to.bytes(), from.bytes(), stream, kernel_blocks_);
  } else {
    copy_async(to.bytes(), from.bytes(), stream);
  }
}

}  // namespace perflane::bench
