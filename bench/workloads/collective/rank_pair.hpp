#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "comm/transport.hpp"

namespace perflane::bench {

/// An array of one length on each rank.
using rank_arrays = comm::per_rank<std::span<float>>;

/// The two ranks that a collective is timed on.
class rank_pair {
 public:
  rank_pair() = default;
  rank_pair(rank_pair const&) = delete;
  rank_pair& operator=(rank_pair const&) = delete;
  virtual ~rank_pair() = default;

  /// Allocates `count` floats on a rank, which last as long as the pair.
  [[nodiscard]] virtual std::span<float> allocate(int rank, std::size_t count) = 0;

  /// Copies between the host and a rank's memory, either way, after all that the rank has queued.
  /// It waits for the copy.
  virtual void copy(int rank, std::span<float> to, std::span<float const> from) = 0;

  [[nodiscard]] virtual comm::transport& between() = 0;

  /// Queues an all-reduce.
  virtual void sum(rank_arrays const& outputs, rank_arrays const& inputs) = 0;

  /// Seconds from a common start until both ranks have done what `queue` gives them.
  [[nodiscard]] virtual double time(std::function<void()> const& queue) = 0;
};

}  // namespace perflane::bench
