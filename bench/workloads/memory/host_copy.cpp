#include <gnu/libc-version.h>

#include <cstring>
#include <memory>

#include <fmt/format.h>

#include <perflane/checks.hpp>
#include <perflane/timing.hpp>

#include "common/bandwidth.hpp"
#include "common/thread_pool.hpp"
#include "workloads/memory/host_array.hpp"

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
            .libraries = {{"glibc", gnu_get_libc_version()}},
            .only_moves_data = true};
  }

  void set_up() override {
    pool_ = std::make_unique<thread_pool>(threads_);
    source_ = host_array<std::byte>{bytes_};
    destination_ = host_array<std::byte>{bytes_};
    pool_->for_each_chunk(bytes_, chunk, [&](std::size_t first, std::size_t count) {
      fill_pattern(source_.span().subspan(first, count), seed_at(first));
    });
  }

  [[nodiscard]] output_check check() override {
    poison_destination();
    copy();
    auto result = check_destination();
    poison_destination();
    return result;
  }

  [[nodiscard]] sample run() override {
    double const time_s = time_on_host([&] { copy(); });
    return {.time_s = time_s, .metrics = {{"gbps", gigabytes_per_second(bytes_, time_s)}}};
  }

  [[nodiscard]] output_check check_after_timing() override { return check_destination(); }

  [[nodiscard]] std::optional<std::uint64_t> digest() override {
    return digest_of(destination_.span());
  }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return {{"timing", "host clock around one pass"},
            {"bytes_counted", "once, though each is both read and written"},
            {"threads", std::to_string(threads_)}};
  }

 private:
  static constexpr std::size_t chunk = 2 * mebibyte;

  /// Each chunk has a pattern of its own, so that threads can fill and check them apart.
  static std::uint64_t seed_at(std::size_t first) { return first / chunk; }

  void copy() {
    pool_->for_each_chunk(bytes_, chunk, [&](std::size_t first, std::size_t count) {
      std::memcpy(&destination_.span()[first], &source_.span()[first], count);
    });
  }

  void poison_destination() {
    pool_->for_each_chunk(bytes_, chunk, [&](std::size_t first, std::size_t count) {
      poison(destination_.span().subspan(first, count));
    });
  }

  [[nodiscard]] output_check check_destination() {
    auto const check_chunk = [&](std::size_t first, std::size_t count) {
      return check_pattern(destination_.span().subspan(first, count), seed_at(first));
    };
    return pool_->check_chunks(bytes_, chunk, check_chunk,
                               fmt::format("all {} bytes match the seeded source", bytes_));
  }

  std::size_t bytes_;
  std::size_t threads_;
  std::unique_ptr<thread_pool> pool_;
  host_array<std::byte> source_;
  host_array<std::byte> destination_;
};

registration<host_copy> const host_copy_entry{"host-copy", "memory"};

}  // namespace
}  // namespace perflane::bench
