#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace perflane {

inline constexpr std::size_t baseline_window = 5;

/// A cohort's rolling baseline: its last eligible records since the latest accepted shift.
class baseline {
 public:
  /// `history` is oldest first, and may hold other cohorts.
  baseline(std::span<record const> history, cohort const& subject);

  [[nodiscard]] std::vector<record> const& records() const noexcept { return records_; }
  [[nodiscard]] bool has_values() const;
  [[nodiscard]] std::optional<double> median_of(std::string const& metric) const;

 private:
  std::vector<record> records_;
};

/// The median of a metric over the records that have it.
[[nodiscard]] std::optional<double> median_in(std::span<record const> records,
                                              std::string const& metric);

/// The newest trusted record that has the subject's names but did other work, on any machine.
[[nodiscard]] record const* conflicting_recipe(std::span<record const> history,
                                               cohort const& subject);

}  // namespace perflane
