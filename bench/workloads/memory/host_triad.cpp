#include <memory>

#include <fmt/format.h>

#include <perflane/checks.hpp>
#include <perflane/seeded.hpp>
#include <perflane/timing.hpp>

#include "common/bandwidth.hpp"
#include "common/thread_pool.hpp"
#include "workloads/memory/host_array.hpp"
#include "workloads/memory/triad.hpp"

namespace perflane::bench {
namespace {

/// The triad on every core.
class host_triad final : public workload {
 public:
  explicit host_triad(workload_config& config)
      : size_{read_bytes(config.params, 256 * mebibyte, sizeof(float)) / sizeof(float)},
        threads_{read_thread_count(config.params)} {}

  [[nodiscard]] description describe() const override {
    return {.gpus = 0,
            .host_bytes = bytes_moved(),
            .metrics = {bandwidth_metric("gbps", size_ * sizeof(float) >= min_gated_bytes)},
            .samples = 11,
            .only_moves_data = true};
  }

  void set_up() override {
    pool_ = std::make_unique<thread_pool>(threads_);
    a_ = host_array<float>{size_};
    b_ = host_array<float>{size_};
    c_ = host_array<float>{size_};
    for_each_element([b = b_.span(), c = c_.span()](std::size_t i) {
      b[i] = seeded_uniform(triad::b_seed, i);
      c[i] = seeded_uniform(triad::c_seed, i);
    });
  }

  [[nodiscard]] output_check check() override {
    poison_output();
    compute();
    auto result = check_output();
    poison_output();
    return result;
  }

  [[nodiscard]] sample run() override {
    double const time_s = time_on_host([&] { compute(); });
    return {.time_s = time_s, .metrics = {{"gbps", gigabytes_per_second(bytes_moved(), time_s)}}};
  }

  [[nodiscard]] output_check check_after_timing() override { return check_output(); }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return {{"timing", "host clock around one pass"},
            {"bytes_counted", triad::bytes_counted},
            {"threads", std::to_string(threads_)}};
  }

 private:
  static constexpr std::size_t chunk = mebibyte / sizeof(float);

  [[nodiscard]] std::size_t bytes_moved() const { return 3 * size_ * sizeof(float); }

  template <typename Body>
  void for_each_element(Body const& body) {
    pool_->for_each_chunk(size_, chunk, [&](std::size_t first, std::size_t count) {
      for (auto i = first; i < first + count; ++i) {
        body(i);
      }
    });
  }

  void compute() {
    for_each_element([a = a_.span(), b = b_.span(), c = c_.span()](std::size_t i) {
      a[i] = b[i] + triad::scale * c[i];
    });
  }

  void poison_output() {
    pool_->for_each_chunk(size_, chunk, [&](std::size_t first, std::size_t count) {
      poison(std::as_writable_bytes(a_.span().subspan(first, count)));
    });
  }

  [[nodiscard]] output_check check_output() {
    auto const check_chunk = [&](std::size_t first, std::size_t count) {
      return triad::check(a_.span().subspan(first, count), first);
    };
    return pool_->check_chunks(size_, chunk, check_chunk,
                               fmt::format("all {} values equal b + {} c", size_, triad::scale));
  }

  std::size_t size_;
  std::size_t threads_;
  std::unique_ptr<thread_pool> pool_;
  host_array<float> a_;
  host_array<float> b_;
  host_array<float> c_;
};

registration<host_triad> const host_triad_entry{"host-triad", "memory"};

}  // namespace
}  // namespace perflane::bench
