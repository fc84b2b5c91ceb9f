#pragma once

// How bytes get from one rank to another. A rank is one queue of work with its own memory: a stream
// of a GPU, or the host itself.

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <string>

namespace perflane::comm {

inline constexpr int rank_count = 2;

template <typename T>
using per_rank = std::array<T, rank_count>;

struct message {
  int from = 0;
  int to = 0;
  void const* source = nullptr;
  void* destination = nullptr;
  std::size_t bytes = 0;
};

/// Moves messages between ranks. One call serves all ranks, so none can be left waiting on a GPU
/// for a peer that is still busy on the host.
class transport {
 public:
  transport() = default;
  transport(transport const&) = delete;
  transport& operator=(transport const&) = delete;
  virtual ~transport() = default;

  /// Queues the messages. They see all that their ranks have queued so far; what the ranks queue
  /// later sees them, and may overwrite their sources.
  virtual void transfer(std::span<message const> messages) = 0;

  /// Calls `work` with this rank's device as the current one.
  virtual void on_rank(int /*rank*/, std::function<void()> const& work) const { work(); }

  /// Describes the path that the bytes take, for a record's notes.
  [[nodiscard]] virtual std::string route() const = 0;
};

/// A transport by memcpy, for the reference back end.
class host_transport : public transport {
 public:
  void transfer(std::span<message const> messages) override;
  [[nodiscard]] std::string route() const override { return "copies in host memory"; }
};

/// A transport that moves nothing, for a dry pass, which has addresses but no memory.
class dry_transport final : public transport {
 public:
  void transfer(std::span<message const> /*messages*/) override {}
  [[nodiscard]] std::string route() const override { return "none"; }
};

}  // namespace perflane::comm
