#include "gate/cohort_change.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.hpp"

namespace perflane {
namespace {

/// A line for each field in which two profiles differ, such as "libraries/cudnn 9.14.0 to 9.19.0".
std::vector<std::string> differences(json const& old_profile, json const& new_profile) {
  auto const flattened = [](json const& profile) {
    return profile.is_object() && !profile.empty() ? profile.flatten() : json::object();
  };
  auto const before = flattened(old_profile);
  auto const after = flattened(new_profile);
  auto both = before;
  both.update(after);

  std::vector<std::string> found;
  for (auto const& field : both.items()) {
    auto const text = [&](json const& side) {
      auto const value = json_field{side}[field.key()];
      return value.value().is_null() ? "none" : value.spelled();
    };
    if (text(before) != text(after)) {
      found.push_back(fmt::format("{} {} to {}", field.key().substr(1), text(before), text(after)));
    }
  }
  return found;
}

}  // namespace

std::vector<std::string> cohort_differences(identity const& before, identity const& after) {
  std::vector<std::string> found;
  auto const compare = [&](char const* label, std::string cohort::*id,
                           json identity::*part = nullptr) {
    if (before.cohort.*id == after.cohort.*id) {
      return;
    }
    auto what =
        part != nullptr ? differences(before.*part, after.*part) : std::vector<std::string>{};
    // The recipe repeats the names, which have lines of their own.
    std::erase_if(what, [](std::string const& line) { return line.starts_with("benchmark/"); });
    if (what.empty()) {
      auto const shown = [&](cohort const& side) { return (side.*id).empty() ? "none" : side.*id; };
      what.push_back(fmt::format("{} to {}", shown(before.cohort), shown(after.cohort)));
    }
    found.push_back(fmt::format("{}: {}", label, fmt::join(what, ", ")));
  };
  compare("workload", &cohort::workload_id);
  compare("variant", &cohort::variant_id);
  compare("version", &cohort::benchmark_version);
  compare("recipe", &cohort::recipe_fingerprint, &identity::recipe);
  compare("hardware", &cohort::hardware_profile_id, &identity::hardware_profile);
  compare("software", &cohort::software_profile_id, &identity::software_profile);
  return found;
}

void name_update(verdict& judged, identity const& current, measurement const& measured,
                 baseline const& base) {
  auto const* const previous = base.before_update();
  if (previous == nullptr || measured.is_broken() || current.kind == benchmark_kind::machine_test) {
    return;
  }
  std::vector<std::string> changes;
  for (auto const& metric : measured.readings) {
    if (auto const before = base.median_of(metric.spec.name);
        metric.spec.gated && metric.value && before > 0.0) {
      auto const gain = -worse_sign(metric.spec) * (*metric.value / *before - 1);
      changes.push_back(fmt::format("{} went from {} to {}, {:.1f}% {}", metric.spec.name,
                                    format_quantity(*before, metric.spec.unit),
                                    format_quantity(*metric.value, metric.spec.unit),
                                    100 * std::abs(gain), gain < 0 ? "worse" : "better"));
    }
  }
  if (changes.empty()) {
    changes.emplace_back("no metric can be compared");
  }
  std::vector<std::string> updates;
  for (auto const& line : cohort_differences(previous->identity, current)) {
    auto const colon = line.find(':');
    updates.push_back(fmt::format("new {} ({})", line.substr(0, colon), line.substr(colon + 2)));
  }
  judged.update = fmt::to_string(fmt::join(updates, " and "));
  auto const& text = judged.warnings.emplace_back(fmt::format(
      "this is {}; against the baseline before it, {}", judged.update, fmt::join(changes, "; ")));
  judged.reason += fmt::format(" Note that {}.", text);
  auto const if_changed = [&](std::string cohort::*id) {
    auto const& before = previous->identity.cohort.*id;
    return before == current.cohort.*id ? "" : before;
  };
  judged.previous_software_profile_id = if_changed(&cohort::software_profile_id);
  judged.previous_hardware_profile_id = if_changed(&cohort::hardware_profile_id);
}

}  // namespace perflane
