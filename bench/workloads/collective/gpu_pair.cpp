#include "workloads/collective/gpu_pair.hpp"

#include <stdexcept>

namespace perflane::bench {

using comm::device_scope;
using comm::made_on;

gpu_pair::gpu_pair(comm::per_rank<int> const& devices)
    : streams_{made_on<cuda_stream>(devices[0]), made_on<cuda_stream>(devices[1])},
      queues_{{{devices[0], streams_[0]}, {devices[1], streams_[1]}}} {}

std::span<float> gpu_pair::allocate(int rank, std::size_t count) {
  device_scope const current{queues_.at(rank).device};
  return allocations_.emplace_back(memory_kind::device, count * sizeof(float)).as<float>();
}

void gpu_pair::copy(int rank, std::span<float> to, std::span<float const> from) {
  device_scope const current{queues_.at(rank).device};
  copy_and_wait(std::as_writable_bytes(to), std::as_bytes(from), streams_.at(rank));
}

/// Events of two GPUs cannot be compared, so both are the first's, and fences tie in the second.
double gpu_pair::time(std::function<void()> const& queue) {
  device_scope const current{queues_[0].device};
  cuda_event start;
  cuda_event stop;
  fence_.join();
  start.record(streams_[0]);
  fence_.join();
  queue();
  fence_.join();
  stop.record(streams_[0]);
  return stop.seconds_since(start);
}

void copying_pair::sum(rank_arrays const& /*outputs*/, rank_arrays const& /*inputs*/) {
  throw std::logic_error{"an all-reduce needs NCCL"};
}

}  // namespace perflane::bench
