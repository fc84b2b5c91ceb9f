#include <gnu/libc-version.h>

#include <cstring>
#include <memory>

#include <perflane/checks.hpp>
#include <perflane/timing.hpp>

#include "memory/bandwidth.hpp"
#include "memory/host_array.hpp"
#include "memory/thread_team.hpp"

namespace perflane::bench {
namespace {

/// memcpy on every core.
class host_copy final : public workload {
 public:
  explicit host_copy(workload_config& config)
      : bytes_{read_bytes(config.params, 512 * mebibyte)},
        threads_{read_thread_count(config.params)} {}

  [[nodiscard]] description describe() const override {
    return {.gpus = 0,
            .host_bytes = 2 * bytes_,
            .metrics = {bandwidth_metric("gbps", bytes_ >= min_gated_bytes)},
            .samples = 11,
            .libraries = {{"glibc", gnu_get_libc_version()}}};
  }

  void set_up() override {
    team_ = std::make_unique<thread_team>(threads_);
    source_ = host_array<std::byte>{bytes_};
    destination_ = host_array<std::byte>{bytes_};
    poison_on_all_threads(source_.span());  // Page faults cost far more than the fill.
    fill_pattern(source_.span(), seed);
  }

  [[nodiscard]] output_check check() override {
    poison_on_all_threads(destination_.span());
    copy();
    auto result = check_pattern(destination_.span(), seed);
    poison_on_all_threads(destination_.span());
    return result;
  }

  [[nodiscard]] sample run() override {
    double const time_s = time_on_host([&] { copy(); });
    return {.time_s = time_s, .metrics = {{"gbps", gigabytes_per_second(bytes_, time_s)}}};
  }

  [[nodiscard]] output_check check_after_timing() override {
    return check_pattern(destination_.span(), seed);
  }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return {{"timing", "host clock around one pass"},
            {"bytes_counted", "once, though each is both read and written"},
            {"threads", std::to_string(threads_)}};
  }

 private:
  static constexpr std::uint64_t seed = 1;
  static constexpr std::size_t chunk = 2 * mebibyte;

  void copy() {
    team_->for_each_chunk(bytes_, chunk, [&](std::size_t first, std::size_t count) {
      std::memcpy(&destination_.span()[first], &source_.span()[first], count);
    });
  }

  void poison_on_all_threads(std::span<std::byte> bytes) {
    team_->for_each_chunk(bytes.size(), chunk, [&](std::size_t first, std::size_t count) {
      poison(bytes.subspan(first, count));
    });
  }

  std::size_t bytes_;
  std::size_t threads_;
  std::unique_ptr<thread_team> team_;
  host_array<std::byte> source_;
  host_array<std::byte> destination_;
};

registration<host_copy> const host_copy_entry{"host-copy", "memory"};

}  // namespace
}  // namespace perflane::bench
