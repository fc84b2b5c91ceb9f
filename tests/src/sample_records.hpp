#pragma once

// Measurements and records of one made-up benchmark, built by the product's own code.

#include <vector>

#include <nlohmann/json.hpp>

#include "gate/judge.hpp"
#include "record/compose.hpp"

namespace perflane::test {

inline json sample_identity() {
  return {{"model_id", "b"},
          {"workload_id", "w"},
          {"variant_id", "v"},
          {"benchmark_version", 1},
          {"recipe_fingerprint", "r1"},
          {"hardware_profile_id", "hw-1"},
          {"software_profile_id", "sw-1"}};
}

inline metric_spec rate_metric() {
  return {.name = "tflops",
          .unit = "TFLOPS",
          .better = direction::higher,
          .kind = metric_class::compute};
}

inline measurement measurement_of(double value, metric_spec const& metric = rate_metric()) {
  return {.check = check_result{.passed = true}, .readings = {make_reading(metric, {value})}};
}

inline instant day(int number) { return instant{std::chrono::days{20'000 + number}}; }

/// The record of a run that was judged against `history`.
inline record run_of(double value, int on_day, std::vector<record> const& history = {},
                     policy const& limits = {}) {
  auto const measured = measurement_of(value);
  return compose_record(sample_identity(), {.run_source = "local"}, measured,
                        judge(measured, cohort_in(sample_identity()), history, limits),
                        day(on_day));
}

inline record edited(record const& original, json const& patch) {
  auto document = *original.document;
  document.merge_patch(patch);
  return parse_record(document, "edited");
}

/// Eligible records of these values, a day apart.
inline std::vector<record> history_of(std::vector<double> const& values) {
  std::vector<record> history;
  history.reserve(values.size());
  for (double const value : values) {
    history.push_back(
        edited(run_of(value, static_cast<int>(history.size())), {{"baseline_eligible", true}}));
  }
  return history;
}

}  // namespace perflane::test
