#include "health/checkup.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "gate/heat.hpp"
#include "gate/machine_evidence.hpp"
#include "gate/machine_test.hpp"
#include "runner/identity.hpp"
#include "support/lookup.hpp"

namespace perflane {
namespace {

range_check beside_floor(reading const& metric, std::optional<healthy_floor> const& floor) {
  range_check check{.name = metric.spec.name,
                    .value = metric.value,
                    .unit = metric.spec.unit,
                    .source = "lanes.json has no range for this on this machine"};
  if (floor) {
    check.min = floor->min;
    check.source = floor->source;
    check.if_outside = floor->warns_only ? range_state::warning : range_state::failed;
    check.remedy = "Run `perflane doctor`.";
  }
  if (!metric.value) {
    check.source = metric.missing_reason;
  }
  return check;
}

/// The metrics that have a floor; if none has, those that say most.
void add_rates(health_result& result, measurement const& measured, std::string const& device,
               lane_table const& lanes) {
  std::vector<range_check> without_floor;
  for (auto const& metric : measured.readings) {
    if (auto const floor = lanes.floor_of(device, result.benchmark_id, metric.spec.name)) {
      result.checks.push_back(beside_floor(metric, floor));
      result.met_lane_floor |=
          !floor->warns_only && result.checks.back().state() == range_state::ok;
    } else if (metric.spec.gated || !metric.spec.peak.empty()) {
      without_floor.push_back(beside_floor(metric, floor));
    }
  }
  if (result.checks.empty()) {
    result.checks = std::move(without_floor);
  }
}

/// Heat that makes the machine unfit is among the evidence instead.
void add_heat_warning(health_result& result, json const& telemetry) {
  if (result.evidence.empty() && heat_warning(telemetry)) {
    result.checks.push_back({.name = "temperature_c",
                             .value = number_at(telemetry, {"temperature_c", "max"}),
                             .unit = "C",
                             .below = heat_limits_in(telemetry).warn_c,
                             .source = "the highest reading",
                             .if_outside = range_state::warning});
  }
}

/// Every GPU has these two sensors, and without them a stuck clock or bad cooling goes unseen.
constexpr std::array vital_sensors{"sm_clock_mhz", "temperature_c"};

void add_unread_vitals(health_result& result, json const& telemetry) {
  for (auto const* const name : vital_sensors) {
    if (result.uses_gpu && !number_at(telemetry, {name, "value"})) {
      result.checks.push_back({.name = name, .source = text_at(telemetry, {name, "reason"})});
    }
  }
}

bool is_vital_and_unread(range_check const& check) {
  return !check.value && std::ranges::count(vital_sensors, check.name) > 0;
}

/// What the results hold against the machine, in words.
struct complaints {
  std::vector<std::string> failures;
  std::vector<std::string> faults;
  std::vector<std::string> remedies;
  std::vector<std::string> warnings;

  void add(health_result const& result) {
    auto const named = [&](std::string const& text) {
      return fmt::format("{}: {}", result.benchmark_id, text);
    };
    if (!result.failure.empty()) {
      failures.push_back(named(result.failure));
    }
    std::ranges::transform(result.evidence, std::back_inserter(faults), named);
    for (auto const& check : result.checks) {
      if (check.state() == range_state::warning) {
        warnings.push_back(named(check.sentence()));
      } else if (check.state() == range_state::failed) {
        faults.push_back(named(
            fmt::format("{} is {}, not {}", check.name, check.value_text(), check.range_text())));
        if (std::ranges::count(remedies, check.remedy) == 0) {
          remedies.push_back(check.remedy);
        }
      }
    }
  }
};

}  // namespace

bool health_result::is_degraded() const {
  return !evidence.empty() ||
         std::ranges::count(checks, range_state::failed, &range_check::state) > 0;
}

health_result judge_health(benchmark const& item, measurement const& measured, machine const& here,
                           lane_table const& lanes) {
  health_result result{.benchmark_id = item.config.benchmark_id, .uses_gpu = item.config.gpus > 0};
  result.failure = measured.fault();
  if (!result.failure.empty()) {
    return result;
  }
  auto const& device = here.device_name();
  add_rates(result, measured, device, lanes);
  auto const& telemetry = *measured.telemetry;
  if (!is_machine_test(telemetry)) {
    result.evidence =
        machine_evidence(telemetry, {}, policy_of(item, here, lanes).min_clock_mhz, std::nullopt);
    add_unread_vitals(result, telemetry);
    add_heat_warning(result, telemetry);
    return result;
  }
  for (auto& check : machine_test_checks(telemetry, lanes.min_clock_mhz(device))) {
    if (check.name == "sm_clock_mhz" && check.state() != range_state::unjudged) {
      check.source = lanes.clock_source(device);
    }
    result.checks.push_back(std::move(check));
  }
  return result;
}

exit_status health_verdict::exit_status() const {
  if (health == health::failed) {
    return exit_status::gate_failed;
  }
  return health == health::degraded ? exit_status::machine_unfit : exit_status::passed;
}

health_verdict conclude_health(std::span<health_result const> results, machine const& here,
                               std::string const& lane) {
  complaints found;
  for (auto const& result : results) {
    found.add(result);
  }
  auto const verdict = [&](health state, std::string reason) {
    return health_verdict{state, std::move(reason), found.warnings};
  };
  if (!here.gpu_problem.empty()) {
    return verdict(health::degraded, here.gpu_problem + ".");
  }
  if (!found.failures.empty()) {
    std::ranges::copy(found.faults, std::back_inserter(found.failures));
    return verdict(health::failed,
                   fmt::format("{}. Run `perflane doctor`.", fmt::join(found.failures, "; ")));
  }
  if (!found.faults.empty()) {
    found.remedies.emplace_back("Then run this again.");
    return verdict(health::degraded, fmt::format("{}. {}", fmt::join(found.faults, "; "),
                                                 fmt::join(found.remedies, " ")));
  }
  auto const skipped = std::ranges::find_if(results, [&](health_result const& result) {
    return result.uses_gpu && !here.gpus.empty() && !result.skip_reason.empty();
  });
  if (skipped != results.end()) {
    return verdict(health::unjudged, fmt::format("no fault was found, but {} did not run: {}.",
                                                 skipped->benchmark_id, skipped->skip_reason));
  }
  for (auto const& result : results) {
    if (auto const unread = std::ranges::find_if(result.checks, is_vital_and_unread);
        unread != result.checks.end()) {
      return verdict(health::unjudged,
                     fmt::format("no fault was found, but {} could not be read ({}). Run `perflane "
                                 "doctor`.",
                                 unread->name, unread->source));
    }
  }
  if (std::ranges::none_of(results, &health_result::met_lane_floor)) {
    return verdict(
        health::unjudged,
        fmt::format(
            "no fault was found, but lane {} has no healthy range for these rates on {}. Compare "
            "them with a machine you trust, or add ranges to lanes.json.",
            lane, here.device_name()));
  }
  return verdict(health::healthy, found.warnings.empty()
                                      ? "every result that has a range is within it."
                                      : "no fault was found, but see the warnings.");
}

}  // namespace perflane
