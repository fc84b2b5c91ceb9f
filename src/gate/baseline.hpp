#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace perflane {

inline constexpr std::size_t baseline_window = 5;
inline constexpr std::size_t noise_window = 20;

/// How much a metric varies from one process to the next.
struct noise {
  double deviation = 0.0;
  std::size_t runs = 0;
};

/// What a cohort's eligible records, since its latest accepted shift, say to expect.
class baseline {
 public:
  /// `history` is oldest first, and may hold other cohorts.
  baseline(std::span<record const> history, cohort const& subject);

  /// The rolling baseline: the last few, oldest first.
  [[nodiscard]] std::span<record const> records() const noexcept;
  /// The latest batch that someone seeded or accepted. It does not roll, so drift shows against it.
  [[nodiscard]] std::span<record const> anchors() const noexcept { return anchors_; }

  [[nodiscard]] bool has_values() const;
  [[nodiscard]] std::optional<double> median_of(std::string const& metric) const;
  [[nodiscard]] noise noise_of(std::string const& metric) const;
  /// Whether this physical GPU, or host, is among those that the noise comes from.
  [[nodiscard]] bool has_seen(std::string const& unit) const;

 private:
  std::vector<record> recent_;  // up to noise_window
  std::vector<record> anchors_;
};

/// The median of a metric over the records that have it.
[[nodiscard]] std::optional<double> median_in(std::span<record const> records,
                                              std::string const& metric);

/// The newest trusted record that has the subject's names but did other work, on any machine.
[[nodiscard]] record const* conflicting_recipe(std::span<record const> history,
                                               cohort const& subject);

}  // namespace perflane
