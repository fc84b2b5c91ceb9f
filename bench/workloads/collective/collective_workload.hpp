#pragma once

#include <memory>

#include <perflane/workload.hpp>

#include "workloads/collective/patterns.hpp"

namespace perflane::bench {

/// Times and checks patterns on the ranks that a subclass opens.
class collective_workload : public workload {
 public:
  /// Each sample is the mean of this many launches back to back, as in nccl-tests.
  static constexpr int launches = 20;

  /// Reads the param `bytes`, the size of each rank's input.
  collective_workload(settings& params, std::vector<pattern> patterns);

  [[nodiscard]] description describe() const override;
  void set_up() override;
  [[nodiscard]] output_check check() override;
  [[nodiscard]] sample run() override;
  [[nodiscard]] output_check check_after_timing() override;
  [[nodiscard]] std::map<std::string, std::string> notes() const override;

 private:
  [[nodiscard]] virtual std::unique_ptr<rank_pair> open_ranks() const = 0;

  [[nodiscard]] std::size_t count() const { return bytes_ / sizeof(float); }
  void poison_outputs();
  [[nodiscard]] output_check check_outputs();

  std::size_t bytes_;
  std::vector<pattern> patterns_;
  std::unique_ptr<rank_pair> ranks_;
  std::vector<float> on_host_;
  rank_arrays inputs_;
  std::vector<rank_arrays> outputs_;  // Each pattern has its own, or it would hide another's fault.
};

}  // namespace perflane::bench
