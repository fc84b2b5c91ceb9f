#pragma once

// What the dataframe workloads share: their timing, their metrics, and when they check.

#include <optional>

#include <perflane/cuda/timer.hpp>
#include <perflane/workload.hpp>

#include "workloads/dataframe/invariants.hpp"

namespace perflane::bench::dataframe {

/// An operation's size, known without a GPU.
struct footprint {
  std::size_t input_rows;
  std::size_t device_bytes;  ///< An upper bound, with the inputs and the check.
  std::size_t host_bytes = 0;
};

[[nodiscard]] std::size_t read_rows(settings& params, std::string_view key, std::int64_t fallback);

[[nodiscard]] description describe_table_work(footprint size);
[[nodiscard]] std::map<std::string, std::string> table_work_notes();

/// The length of a sample, which is the mean of launches back to back. They stay below the power
/// limit, so a short window is steady.
inline constexpr seconds table_sample_window{0.25};

[[nodiscard]] sample table_sample(double time_s, std::size_t rows, std::size_t moved_bytes,
                                  std::size_t peak_bytes);

/// The workload that times and checks one operation on tables. An Operation has:
///
///     static Shape read_shape(settings& params);
///     static footprint footprint_of(Shape);
///     Operation(context const&, Shape);                     // makes the inputs
///     Result run(context const&) const;
///     output_check check(context const&, Result const&) const;
///     std::size_t moved_bytes(Result const&) const;         // the least it could read and write
template <typename Operation>
class table_workload final : public workload {
 public:
  explicit table_workload(workload_config& config) : shape_{Operation::read_shape(config.params)} {}

  [[nodiscard]] description describe() const override {
    return describe_table_work(Operation::footprint_of(shape_));
  }

  void set_up() override {
    timer_.emplace(gpu_.emplace().stream());
    operation_.emplace(*gpu_, shape_);
  }

  [[nodiscard]] output_check check() override {
    gpu_->poison_allocations(true);
    launch();
    gpu_->poison_allocations(false);
    auto verdict = check_after_timing();
    result_.reset();
    gpu_->reset_peak();
    return verdict;
  }

  [[nodiscard]] sample run() override {
    auto const time_s = timer_->sustained([&] { launch(); }, table_sample_window);
    return table_sample(time_s, Operation::footprint_of(shape_).input_rows,
                        operation_->moved_bytes(*result_), gpu_->peak_bytes());
  }

  [[nodiscard]] output_check check_after_timing() override {
    return result_ ? operation_->check(*gpu_, *result_) : output_check{false, "there is no result"};
  }

  [[nodiscard]] std::optional<std::uint64_t> digest() override {
    return fingerprint_of(*gpu_, result_.value()).checksum;
  }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return table_work_notes();
  }

 private:
  void launch() {
    result_.reset();  // First, so that two results never take up memory together.
    result_.emplace(operation_->run(*gpu_));
  }

  decltype(Operation::read_shape(std::declval<settings&>())) shape_;
  std::optional<context> gpu_;
  std::optional<gpu_timer> timer_;
  std::optional<Operation> operation_;
  std::optional<decltype(operation_->run(*gpu_))> result_;
};

}  // namespace perflane::bench::dataframe
