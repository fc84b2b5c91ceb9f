#include "gate/cohort_change.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "gate/baseline.hpp"
#include "gate/machine_test.hpp"
#include "record/verdict.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// Such as "libraries/cudnn 9.14.0 to 9.19.0".
std::vector<std::string> differences(json const& old_document, json const& new_document,
                                     char const* part) {
  auto const profile = [&](json const& document) {
    auto const found = document.value(part, json{});
    return found.is_object() && !found.empty() ? found.flatten() : json::object();
  };
  auto const before = profile(old_document);
  auto const after = profile(new_document);
  auto both = before;
  both.update(after);

  std::vector<std::string> found;
  for (auto const& field : both.items()) {
    auto const text = [&](json const& side) {
      auto const value = side.value(field.key(), json{});
      return value.is_string() ? value.get<std::string>()
                               : (value.is_null() ? "none" : value.dump());
    };
    if (text(before) != text(after)) {
      found.push_back(fmt::format("{} {} to {}", field.key().substr(1), text(before), text(after)));
    }
  }
  return found;
}

}  // namespace

std::vector<std::string> cohort_differences(json const& old_document, json const& new_document) {
  auto const before = cohort_in(old_document);
  auto const after = cohort_in(new_document);
  std::vector<std::string> found;
  auto const compare = [&](char const* label, std::string cohort::*id, char const* part = nullptr) {
    if (before.*id == after.*id) {
      return;
    }
    auto what = part ? differences(old_document, new_document, part) : std::vector<std::string>{};
    // The recipe repeats the names, which have lines of their own.
    std::erase_if(what, [](std::string const& line) { return line.starts_with("benchmark/"); });
    if (what.empty()) {
      auto const shown = [&](cohort const& side) { return (side.*id).empty() ? "none" : side.*id; };
      what.push_back(fmt::format("{} to {}", shown(before), shown(after)));
    }
    found.push_back(fmt::format("{}: {}", label, fmt::join(what, ", ")));
  };
  compare("workload", &cohort::workload_id);
  compare("variant", &cohort::variant_id);
  compare("version", &cohort::benchmark_version);
  compare("recipe", &cohort::recipe_fingerprint, "recipe");
  compare("hardware", &cohort::hardware_profile_id, "hardware_profile");
  compare("software", &cohort::software_profile_id, "software_profile");
  return found;
}

std::optional<software_change> change_from_previous_cohort(json const& identity,
                                                           measurement const& measured,
                                                           std::span<record const> history) {
  auto const subject = cohort_in(identity);
  auto const previous = std::find_if(history.rbegin(), history.rend(), [&](record const& past) {
    auto but_for_software = past.cohort;
    but_for_software.software_profile_id = subject.software_profile_id;
    return past.eligible && past.cohort != subject && but_for_software == subject;
  });
  if (previous == history.rend() || baseline{history, subject}.has_values() ||
      (measured.telemetry && is_machine_test(*measured.telemetry))) {
    return std::nullopt;
  }

  auto what = differences(*previous->document, identity, "software_profile");
  if (what.empty()) {
    what.push_back(
        fmt::format("{} to {}", previous->cohort.software_profile_id, subject.software_profile_id));
  }
  baseline const old{history, previous->cohort};
  std::vector<std::string> changes;
  for (auto const& metric : measured.readings) {
    if (auto const before = old.median_of(metric.spec.name);
        metric.spec.gated && metric.value && before > 0.0) {
      auto const gain =
          (metric.spec.better == direction::higher ? 1 : -1) * (*metric.value / *before - 1);
      changes.push_back(fmt::format("{} went from {} to {}, {:.1f}% {}", metric.spec.name,
                                    format_quantity(*before, metric.spec.unit),
                                    format_quantity(*metric.value, metric.spec.unit),
                                    100 * std::abs(gain), gain < 0 ? "worse" : "better"));
    }
  }
  if (changes.empty()) {
    changes.emplace_back("no metric can be compared");
  }
  return software_change{
      previous->cohort.software_profile_id,
      fmt::format("new software ({}) opens a new cohort; against the previous one, {}",
                  fmt::join(what, ", "), fmt::join(changes, "; "))};
}

bool lost_its_baseline(record const& run) {
  return run.text("comparison_status") == status_names[status::calibration_needed] &&
         !run.text("previous_software_profile_id").empty();
}

}  // namespace perflane
