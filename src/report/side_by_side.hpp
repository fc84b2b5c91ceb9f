#pragma once

#include "report/platforms.hpp"

namespace perflane {

/// One platform's part of a `metric_pair`.
struct pair_side {
  work_figures work;
  metric_rates rates;
  std::optional<double> per_dollar;
};

/// One metric of a piece of work that both platforms did.
struct metric_pair {
  std::string metric;
  pair_side a;
  pair_side b;

  [[nodiscard]] double speedup() const { return b.rates.rate / a.rates.rate; }
};

struct unpaired_work {
  std::string platform;
  work_figures work;
  std::string reason;
};

struct platform_comparison {
  platform a;
  platform b;
  /// B's speed over A's: a geometric mean in which each piece of work counts once.
  std::optional<double> speedup;
  std::vector<metric_pair> pairs;
  std::vector<unpaired_work> unpaired;
  std::vector<std::string> notes;
};

/// Pairs the equal work of two platforms, and lists the rest.
[[nodiscard]] platform_comparison side_by_side(platform const& a, platform const& b);

/// The output of `platforms --json`.
void map_fields(json_mapper& io, platform_comparison& compared);

/// A comparison for a terminal, with a narrow table for each kind of figure.
[[nodiscard]] std::string side_by_side_text(platform_comparison const& compared);

}  // namespace perflane
