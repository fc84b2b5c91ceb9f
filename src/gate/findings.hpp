#pragma once

#include <string>
#include <vector>

#include "gate/policy.hpp"

namespace perflane {

/// Every metric of a measurement against its limits, with the sentences that a reason is made of.
struct findings {
  findings(measurement const& measured, baseline const& base, policy const& limits);

  [[nodiscard]] bool met_baseline() const;

  verdict result;  ///< The verdict, but for its status and reason.
  std::vector<std::string> missing;
  std::vector<std::string> failed;
  std::vector<std::string> held;

 private:
  void examine(reading const& item, baseline const& base, std::string const& machine_id,
               policy const& limits);
  void compare(metric const& spec, double value, static_limit const& limit);
  void compare(metric const& spec, double value, double base, regression_rule const& rule,
               rule_kind against);
  void note_detectable(metric const& spec, double slowdown);

  bool output_was_checked_;
};

/// A comparison's loss as "2.00% worse" or "2.00% better". A pair's interval follows. The
/// comparison must have a loss.
[[nodiscard]] std::string change_in_words(comparison const& made);

/// Adds a gain to a verdict. One of more than two times that no output check backs is a warning
/// instead, since work that is left out is fast too.
void note_gain(verdict& judged, metric const& spec, comparison const& made,
               bool output_was_checked);

/// The rule for a metric's distance from the baseline's anchors, on a machine with this `history`.
[[nodiscard]] regression_rule drift_rule(baseline const& base, std::string const& machine_id,
                                         metric const& spec, policy const& limits, noise history);

/// Whether a slower machine would make the metric worse. It would not raise a peak of memory.
[[nodiscard]] bool measures_speed(metric const& spec);

}  // namespace perflane
