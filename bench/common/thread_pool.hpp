#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <perflane/workload.hpp>

namespace perflane::bench {

/// Reads the param `threads`. The default is one for each CPU in the affinity mask.
[[nodiscard]] std::size_t read_thread_count(settings& params);

/// Threads that are started once, outside the timed region, and then share out loops.
class thread_pool {
 public:
  /// A loop's body, which handles `count` indices from `first` on. It must not throw.
  using chunk_body = std::function<void(std::size_t first, std::size_t count)>;
  using chunk_check = std::function<output_check(std::size_t first, std::size_t count)>;

  /// Starts `size` - 1 threads, since the calling thread works too.
  explicit thread_pool(std::size_t size);

  /// Covers the indices below `total` and returns when all are done. Each thread takes a new chunk
  /// as it finishes its last, so fast cores never wait for slow ones to finish an equal share.
  void for_each_chunk(std::size_t total, std::size_t chunk, chunk_body const& body);

  /// Runs a check over the chunks, as for_each_chunk does. Returns the failure at the lowest index,
  /// or a pass that says `if_all_pass`.
  [[nodiscard]] output_check check_chunks(std::size_t total, std::size_t chunk,
                                          chunk_check const& check, std::string const& if_all_pass);

 private:
  struct loop {
    std::size_t total = 0;
    std::size_t chunk = 0;
    chunk_body const* body = nullptr;
  };

  void help(std::stop_token const& stop);
  void take_chunks();

  std::mutex mutex_;
  std::condition_variable_any started_;
  std::condition_variable finished_;
  loop loop_;
  std::uint64_t loops_started_ = 0;
  std::size_t busy_helpers_ = 0;
  std::atomic<std::size_t> next_index_ = 0;
  std::vector<std::jthread> helpers_;  // Last, so that they stop before the rest is destroyed.
};

}  // namespace perflane::bench
