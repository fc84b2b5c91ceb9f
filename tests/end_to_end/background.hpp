#pragma once

// Programs that run beside a test, such as servers on loopback.

#include <chrono>
#include <csignal>
#include <future>
#include <regex>
#include <stdexcept>
#include <thread>

#include "helpers/scratch.hpp"
#include "support/process.hpp"

namespace perflane::test {

/// Waits until `is_done`, for two minutes at most, and tells whether that came.
template <typename Predicate>
[[nodiscard]] bool eventually(Predicate is_done) {
  auto const deadline = std::chrono::steady_clock::now() + std::chrono::minutes{2};
  while (!is_done()) {
    if (std::chrono::steady_clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  }
  return true;
}

/// A server that takes a free port of 127.0.0.1 and prints it. It ends with the object.
class loopback_server {
 public:
  /// Returns when it listens. Throws std::runtime_error with its output if it never does.
  explicit loopback_server(std::vector<std::string> command, process_setting const& setting = {}) {
    command.insert(command.begin(),
                   {"sh", "-c", R"(echo $$ >"$0/pid"; exec "$@" >"$0/log" 2>&1)", folder_.path()});
    running_ = std::async(std::launch::async, [command, setting] {
      return run_process(command, std::chrono::minutes{10}, setting);
    });
    auto const listens = [&] {
      auto const text = log();
      std::smatch found;
      std::regex_search(text, found,
                        std::regex{R"((?:Listening on\W+|address=)(127\.0\.0\.1:[1-9]\d*)\b)"});
      address_ = found[1];
      return !address_.empty();
    };
    if (!eventually([&] { return listens() || has_ended(); }) || address_.empty()) {
      stop();
      throw std::runtime_error{"the server did not start: " + log()};
    }
  }
  loopback_server(loopback_server const&) = delete;
  loopback_server& operator=(loopback_server const&) = delete;
  ~loopback_server() { stop(); }

  /// HOST:PORT.
  [[nodiscard]] std::string const& address() const { return address_; }
  [[nodiscard]] std::string url() const { return "http://" + address_; }
  [[nodiscard]] std::string log() const { return read_system_file(folder_ / "log"); }

 private:
  [[nodiscard]] bool has_ended() const {
    return running_.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
  }

  void stop() const {
    if (!has_ended()) {
      ::kill(std::stoi(read_system_file(folder_ / "pid")), SIGKILL);
    }
  }

  scratch_folder folder_;
  std::future<process_result> running_;
  std::string address_;
};

}  // namespace perflane::test
