#include "runner/calibration.hpp"

#include <fmt/format.h>

namespace perflane {

calibration calibrate(runner& machine_runner, benchmark const& item, int runs,
                      baseline_request request) {
  auto const& records = machine_runner.records();
  std::vector<record> measured;
  while (std::ssize(measured) < runs) {
    auto const made = machine_runner.run(item);
    if (!made.result) {
      return {.status = exit_status::skipped, .summary = made.skip_reason};
    }
    if (made.status() == status::pass) {
      return {.summary = "has a baseline already; `perflane baseline accept` moves one"};
    }
    if (made.status() != status::calibration_needed) {
      return {.status = exit_status::gate_failed,
              .summary = fmt::format("not seeded: {}: {}", made.result->text("comparison_status"),
                                     made.result->text("comparison_status_reason"))};
    }
    measured.push_back(*made.result);
  }
  if (auto const spread = disagreement(measured)) {
    return {.status = exit_status::machine_unfit, .summary = "not seeded: " + *spread};
  }

  request.time = now();
  auto seeds =
      make_baseline_records(measured, records.history_of(measured.front().cohort), request);
  for (auto const& seed : seeds) {
    records.append(seed);
  }
  return {.summary = fmt::format("seeded from {} runs", runs), .seeds = std::move(seeds)};
}

}  // namespace perflane
