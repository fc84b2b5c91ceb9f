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

[[nodiscard]] output_check check_against_reference(std::span<float const> values,
                                                   std::span<float const> reference, double limit);

/// Relative errors that each count alone, so that a batch cannot hide a row that is wrong.
class row_errors {
 public:
  void add(std::span<float const> values, std::span<float const> reference) {
    errors_.push_back(relative_error(values, reference));
  }

  /// The worst rows may be excused, up to this share of all. None may be NaN.
  [[nodiscard]] output_check check(double limit, double excused_share = 0.0) const;

 private:
  std::vector<double> errors_;
};

/// What can be said of an output too large to compute twice.
class output_digest {
 public:
  /// Reads `x` a part at a time.
  output_digest(context const& device, tensor const& x);

  /// Passes when every value is finite, and most differ from the one before.
  [[nodiscard]] output_check check_varied() const;
  /// The same, and every bit must be as in `earlier`.
  [[nodiscard]] output_check check_repeats(output_digest const& earlier) const;

  [[nodiscard]] std::uint64_t hash() const noexcept { return hash_; }

 private:
  std::int64_t count_;
  std::int64_t not_finite_ = 0;
  std::int64_t changes_ = 0;
  std::uint64_t hash_ = 0;
};

}  // namespace perflane::ops
