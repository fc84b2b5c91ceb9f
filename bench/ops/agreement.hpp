#pragma once

// Checks on what operators computed, for workloads and tests alike.

#include <cstdint>
#include <span>
#include <vector>

#include <perflane/workload.hpp>

#include "ops/context.hpp"

namespace perflane::ops {

/// |values - reference| / |reference| in the Euclidean norm. It is NaN if either is not finite.
[[nodiscard]] double relative_error(std::span<float const> values,
                                    std::span<float const> reference);

/// Passes when the relative_error of `values` is at most `limit`.
[[nodiscard]] output_check check_against_reference(std::span<float const> values,
                                                   std::span<float const> reference, double limit);

/// Collects a relative error for each row, so that a batch cannot hide one wrong row.
class row_errors {
 public:
  void add(std::span<float const> values, std::span<float const> reference) {
    errors_.push_back(relative_error(values, reference));
  }

  /// Passes when every row's error is within `limit`, but for the worst `excused_share` of the
  /// rows. A NaN in any row fails.
  [[nodiscard]] output_check check(double limit, double excused_share = 0.0) const;

 private:
  std::vector<double> errors_;
};

/// A hash and a few counts of an output that is too large to compare with a reference.
class output_digest {
 public:
  output_digest(context const& device, tensor const& x);

  /// Passes when every value is finite, and more than `share` of them differ from the one before.
  [[nodiscard]] output_check check_varied(double share = 0.5) const;
  /// Passes when check_varied does and every bit is as in `earlier`.
  [[nodiscard]] output_check check_repeats(output_digest const& earlier, double share = 0.5) const;

  [[nodiscard]] std::uint64_t hash() const noexcept { return summary_.hash; }

 private:
  std::int64_t count_;
  value_summary summary_;
};

}  // namespace perflane::ops
