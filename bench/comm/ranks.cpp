#include "comm/ranks.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <thread>
#include <vector>

#include <fmt/format.h>

namespace perflane::comm {
namespace {

/// One rank's side of a send_recv.
struct send_recv_operands {
  ops::tensor received;
  ops::tensor sent;
};

std::vector<message> messages_of(per_rank<send_recv_operands> const& operands) {
  auto const text = [](ops::tensor const& x) { return x ? x.text() : "nothing"; };
  std::vector<message> messages;
  for (int from = 0; from < rank_count; ++from) {
    int const to = 1 - from;
    auto const& sent = operands.at(from).sent;
    auto const& received = operands.at(to).received;
    if (!sent && !received) {
      continue;
    }
    if (sent.type != received.type || sent.shape != received.shape) {
      throw std::logic_error{fmt::format("rank {} sends {}, but rank {} expects {}", from,
                                         text(sent), to, text(received))};
    }
    ops::require(sent.is_dense() && received.is_dense(), "ranks send only dense tensors");
    messages.push_back({from, to, sent.data(), received.data(), sent.bytes()});
  }
  return messages;
}

/// Rank 1, as a coroutine of rank 0. It has a thread only for its stack, since a send_recv lies
/// deep in a model's calls; the two never run at once.
class second_rank final : public rank {
 public:
  second_rank(transport const& between, std::function<void(rank&)> const& work)
      : rank{1}, thread_{[this, &between, &work] { run(between, work); }} {}
  second_rank(second_rank const&) = delete;
  second_rank& operator=(second_rank const&) = delete;

  ~second_rank() override {
    std::scoped_lock const lock{mutex_};
    abandoned_ = true;
    turn_changed_.notify_one();
  }

  /// Runs this rank to its next send_recv, and returns that call's operands; nothing once its work
  /// has ended.
  std::optional<send_recv_operands> resume() {
    std::unique_lock lock{mutex_};
    has_turn_ = true;
    turn_changed_.notify_one();
    turn_changed_.wait(lock, [&] { return !has_turn_ || ended_; });
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    return ended_ ? std::nullopt : std::optional{operands_};
  }

  void send_recv(ops::tensor const& received, ops::tensor const& sent) override {
    std::unique_lock lock{mutex_};
    operands_ = {received, sent};
    has_turn_ = false;
    turn_changed_.notify_one();
    await_turn(lock);
  }

 private:
  void await_turn(std::unique_lock<std::mutex>& lock) {
    turn_changed_.wait(lock, [&] { return has_turn_ || abandoned_; });
    if (abandoned_) {
      throw std::runtime_error{"the first rank has failed"};
    }
  }

  void run(transport const& between, std::function<void(rank&)> const& work) {
    try {
      std::unique_lock lock{mutex_};
      await_turn(lock);
      lock.unlock();
      between.on_rank(index(), [&] { work(*this); });
    } catch (...) {
      failure_ = std::current_exception();
    }
    std::scoped_lock const lock{mutex_};
    ended_ = true;
    turn_changed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable turn_changed_;
  bool has_turn_ = false;
  bool ended_ = false;
  bool abandoned_ = false;
  send_recv_operands operands_;
  std::exception_ptr failure_;
  std::jthread thread_;  // Last, so that it ends before the rest is destroyed.
};

class first_rank final : public rank {
 public:
  first_rank(transport& between, second_rank& other)
      : rank{0}, between_{&between}, other_{&other} {}

  void send_recv(ops::tensor const& received, ops::tensor const& sent) override {
    auto const others = other_->resume();
    if (!others) {
      throw std::logic_error{"rank 0 calls send_recv, but rank 1 has ended"};
    }
    between_->transfer(messages_of({send_recv_operands{received, sent}, *others}));
  }

 private:
  transport* between_;
  second_rank* other_;
};

}  // namespace

void run_ranks(transport& between, std::function<void(rank&)> const& work) {
  second_rank second{between, work};
  first_rank first{between, second};
  between.on_rank(first.index(), [&] { work(first); });
  if (second.resume()) {
    throw std::logic_error{"rank 1 calls send_recv, but rank 0 has ended"};
  }
}

}  // namespace perflane::comm
