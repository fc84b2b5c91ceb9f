#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "record/summary.hpp"

namespace perflane::fleet {

/// Of two nodes that differ, either may be the odd one.
inline constexpr std::size_t fewest_comparable_nodes = 3;

/// How far behind the median a node may be, as fractions of it.
struct margins {
  double least = 0.05;  ///< The margin however alike the nodes are.
  double most = 0.20;   ///< The margin however few they are.

  /// The margin however much they differ. Where half run at half speed, those are a third behind.
  [[nodiscard]] double widest() const { return std::max(most, 0.30); }
};

/// One gated metric on the nodes of one cohort, or on all the nodes of several.
struct cohort_metric {
  std::string benchmark_id;
  perflane::cohort cohort;  ///< Across cohorts, it has no hardware id and no software id.
  metric spec;
  fleet::margins margins;
  double absolute_margin = 0.0;          ///< In the metric's unit; a shortfall must pass this too.
  std::map<std::string, double> values;  ///< Each node's best.
  std::map<std::string, double> second_best;  ///< Of each node that has run more than once.
  bool spans_cohorts = false;

  // What compare_nodes finds.
  double median = 0.0;
  std::optional<double> limit;  ///< The worst value that passes; nothing among too few nodes.
  bool is_too_spread = false;   ///< The nodes differ so much that a pass says nothing.

  /// How much worse than the median a value is, as a fraction of the median.
  [[nodiscard]] double shortfall_of(double value) const;
  [[nodiscard]] bool is_behind(double value) const;
};

/// Gives each metric its median and limit. All share one allowance of false alarms.
void compare_nodes(std::vector<cohort_metric>& metrics);

/// Keeps of each record only what the comparison needs, since a fleet makes many.
class fleet_values {
 public:
  void add(std::string const& node, record const& result);

  /// The metrics with their medians and limits, in order of benchmark. Where the nodes of one piece
  /// of work differ in hardware or software, all are compared, and so is each cohort that can be.
  [[nodiscard]] std::vector<cohort_metric> compared() const;

 private:
  struct metric_across_cohorts {
    cohort_metric all_nodes;
    std::map<cohort, cohort_metric> by_cohort;
  };

  /// By benchmark, work, and the metric's name and unit.
  std::map<std::tuple<std::string, cohort, std::string, std::string>, metric_across_cohorts>
      metrics_;
};

}  // namespace perflane::fleet
