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
};

/// Whether a slower machine would make the metric worse. It would not raise a peak of memory.
[[nodiscard]] bool measures_speed(metric const& spec);

}  // namespace perflane
