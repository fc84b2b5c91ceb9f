#include "gate/machine_evidence.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "gate/heat.hpp"
#include "gate/machine_test.hpp"
#include "support/lookup.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"
#include "telemetry/other_load.hpp"

namespace perflane {
namespace {

constexpr double low_clock_share = 0.85;
constexpr double low_power_limit_share = 0.95;
constexpr double hotter_by_c = 10;
constexpr double least_canary_loss = 0.05;

class examination {
 public:
  examination(json const& telemetry, std::span<record const> baseline)
      : telemetry_{&telemetry}, baseline_{baseline} {}

  void look_for_neighbours() {
    if (auto const load = now("other_load_percent"); is_busy({load})) {
      add("another process keeps the GPU {:.0f}% busy", *load);
    }
  }

  /// The highest clock of the run is judged, since slower code can itself let the GPU idle.
  void look_at_clocks(std::optional<double> min_clock_mhz) {
    auto const limit = now("power_limit_w");
    if (auto const before = usual("power_limit_w");
        limit && before && *limit < low_power_limit_share * *before) {
      add("the power limit is {:.0f} W, and was {:.0f} W in the baseline", *limit, *before);
    }
    // Work that draws more power lowers the clock on any healthy GPU. A stuck one may name the
    // power cap too, but draws little.
    bool const is_capped = throttled_by("power_cap");
    auto const power = now("power_w", "max");
    bool const draws_little = power && !(limit && *power >= capped_power_share * *limit);
    auto const clock = now("sm_clock_mhz", "max");
    auto const before = is_capped ? std::nullopt : usual("sm_clock_mhz", "max");
    if (clock && clock < min_clock_mhz && (!is_capped || draws_little)) {
      add("the SM clock stayed at or under {:.0f} MHz, and a healthy GPU of this lane has at least "
          "{:.0f}",
          *clock, *min_clock_mhz);
    } else if (clock && before && *clock < low_clock_share * *before) {
      add("the SM clock stayed at or under {:.0f} MHz, against {:.0f} in the baseline", *clock,
          *before);
    }
  }

  void look_at_heat() {
    for (auto const* const reason :
         {"software_thermal", "hardware_thermal", "hardware_slowdown", "power_brake"}) {
      if (throttled_by(reason)) {
        add("the driver throttled the GPU ({})", reason);
      }
    }
    auto const before = usual("temperature_c", "max");
    auto const limits = heat_limits_in(*telemetry_);
    auto const hottest =
        before ? std::clamp(*before + hotter_by_c, limits.warn_c, limits.fail_c) : limits.fail_c;
    if (auto const heat = now("temperature_c", "max"); heat >= hottest) {
      add("the GPU reached {:.0f} C", *heat);
    }
  }

  void look_at_canary(double slowdown) {
    for (std::string const kind : {"compute", "memory"}) {
      auto const field = "canary_" + kind + "_s";
      auto const before = usual(field);
      // Straight after work at the power cap, the clock is still on its way back up.
      auto const time =
          throttled_by("power_cap") ? now(field) : std::max(now(field), now(field, "after"));
      if (time && before && *time / *before - 1 >= std::max(least_canary_loss, slowdown / 2)) {
        add("a fixed {} kernel took {}, against {} in the baseline", kind,
            format_quantity(*time, "s"), format_quantity(*before, "s"));
      }
    }
  }

  [[nodiscard]] std::vector<std::string> const& evidence() const noexcept { return evidence_; }

 private:
  template <typename... Values>
  void add(fmt::format_string<Values const&...> words, Values const&... values) {
    evidence_.push_back(fmt::format(words, values...));
  }

  [[nodiscard]] std::optional<double> now(std::string const& field,
                                          char const* key = "value") const {
    return number_at(*telemetry_, {field, key});
  }

  [[nodiscard]] std::optional<double> usual(std::string const& field,
                                            char const* key = "value") const {
    std::vector<double> values;
    for (auto const& past : baseline_) {
      if (auto const value = number_at(*past.document, {"telemetry", field, key})) {
        values.push_back(*value);
      }
    }
    return values.empty() ? std::nullopt : std::optional{median(values)};
  }

  [[nodiscard]] bool throttled_by(char const* reason) const {
    auto const& seen = value_at(*telemetry_, {"throttle_reasons", "value"});
    return std::find(seen.begin(), seen.end(), reason) != seen.end();
  }

  json const* telemetry_;
  std::span<record const> baseline_;
  std::vector<std::string> evidence_;
};

}  // namespace

std::vector<std::string> machine_evidence(json const& telemetry, std::span<record const> baseline,
                                          std::optional<double> min_clock_mhz,
                                          std::optional<double> slowdown) {
  if (is_machine_test(telemetry)) {
    std::vector<std::string> failures;
    for (auto const& check : machine_test_checks(telemetry, min_clock_mhz)) {
      if (check.state() == range_state::failed) {
        failures.push_back(check.sentence());
      }
    }
    return failures;
  }
  examination machine{telemetry, baseline};
  machine.look_for_neighbours();
  machine.look_at_clocks(min_clock_mhz);
  machine.look_at_heat();
  if (slowdown) {
    machine.look_at_canary(*slowdown);
  }
  return machine.evidence();
}

}  // namespace perflane
