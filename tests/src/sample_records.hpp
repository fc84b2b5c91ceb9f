#pragma once

// Measurements and records of one made-up benchmark, built by the product's own code.

#include <vector>

#include "gate/judge.hpp"
#include "record/record_json.hpp"

namespace perflane::test {

inline identity sample_identity() {
  return {.benchmark_id = "b", .cohort = {"w", "v", "1", "r1", "hw-1", "sw-1"}};
}

inline metric rate_metric() {
  return {.name = "tflops",
          .unit = "TFLOPS",
          .direction = better::higher,
          .kind = metric_kind::compute};
}

inline measurement measurement_of(double value, metric const& spec = rate_metric()) {
  return {.check = check_result{.passed = true}, .readings = {make_reading(spec, {value})}};
}

inline telemetry_summary telemetry_of(json const& document) {
  return read_as<telemetry_summary>({document, "telemetry"}, strictness::forgiving);
}

inline instant day(int number) { return instant{std::chrono::days{20'000 + number}}; }

/// The record of a run that was judged against `history`.
inline record run_of(double value, int on_day, std::vector<record> const& history = {},
                     policy const& limits = {}) {
  auto const measured = measurement_of(value);
  return compose_record({sample_identity(), {.run_source = "local"}, day(on_day), measured},
                        judge(measured, sample_identity(), history, limits));
}

/// The record that a file would give after this edit.
inline record edited(record const& original, json const& patch) {
  auto document = to_json(original);
  document.merge_patch(patch);
  return parse_record({document, "edited"});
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
