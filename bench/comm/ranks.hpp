#pragma once

#include <functional>

#include "comm/transport.hpp"
#include "ops/tensor.hpp"

namespace perflane::comm {

/// What a model knows of the two ranks that run it: which one it is, and how to reach the other.
class rank {
 public:
  explicit rank(int index) noexcept : index_{index} {}
  rank(rank const&) = delete;
  rank& operator=(rank const&) = delete;
  virtual ~rank() = default;

  [[nodiscard]] int index() const noexcept { return index_; }

  /// Queues a send of `sent` to the other rank, and a receive from it into `received`. Both are
  /// dense, or absent. The other rank must make the matching call.
  virtual void send_recv(ops::tensor const& received, ops::tensor const& sent) = 0;

 private:
  int index_;
};

/// Calls `work` for both ranks, each on its own device, and returns when both have queued all of
/// theirs. They take turns on the host from one send_recv to the next, so they need no locks, and
/// plan their operators undisturbed. An exception in either ends both and comes out here, as does a
/// std::logic_error for calls of send_recv that do not match.
void run_ranks(transport& between, std::function<void(rank&)> const& work);

}  // namespace perflane::comm
