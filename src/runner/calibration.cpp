#include "runner/calibration.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "gate/baseline.hpp"

namespace perflane {
namespace {

/// Names the record too, since a verdict sends the reader there for the log or to accept it.
std::string not_seeded(outcome const& made) {
  return fmt::format("not seeded: {}: {}{}", made.result->status_name(),
                     made.result->verdict.reason,
                     made.file.empty() ? "" : " Record: " + made.file.string());
}

/// How a run ends its calibration; nothing if the run may become a seed.
std::optional<calibration> ended_by(outcome const& made, store const& records) {
  if (!made.result) {
    return {{.status = exit_status::skipped, .summary = made.skip_text(), .last_run = made}};
  }
  if (auto const evidence = machine_evidence_in(*made.result); !evidence.empty()) {
    return {{.status = exit_status::machine_unfit,
             .summary = "not seeded: the machine is degraded: " + evidence,
             .last_run = made}};
  }
  if (made.status() == status::pass) {
    return {{.summary = made.result->identity.kind == benchmark_kind::machine_test
                            ? "tests the machine, and needs no baseline"
                            : "has a baseline already; `perflane baseline accept` moves one",
             .last_run = made}};
  }
  // A baseline that lacks the gated metrics also leaves a run needing calibration.
  if (auto const& subject = made.result->identity.cohort;
      made.status() != status::calibration_needed ||
      baseline{records.history_of(subject), subject}.has_values()) {
    return {{.status = exit_status::gate_failed, .summary = not_seeded(made), .last_run = made}};
  }
  return std::nullopt;
}

calibration seeded_from(std::vector<outcome> const& runs, store const& records,
                        baseline_request request) {
  auto const measured = records_of(runs);
  if (auto const spread = disagreement(measured)) {
    return {.status = exit_status::machine_unfit,
            .summary = "not seeded: " + *spread,
            .last_run = runs.back()};
  }
  request.time = now();
  auto seeds = make_baseline_records(measured, records.history_of(measured.front().identity.cohort),
                                     request);
  for (auto const& seed : seeds) {
    records.append(seed);
  }
  return {.summary = fmt::format("seeded from {} runs", runs.size()),
          .seeds = std::move(seeds),
          .last_run = runs.back()};
}

/// The runs so far of one result that is being calibrated.
struct seed_candidate {
  std::vector<outcome> runs;
  std::optional<calibration> ended;

  [[nodiscard]] bool is_open() const { return !ended; }

  void add(std::vector<outcome> const& outcomes, store const& records) {
    auto const& first = runs.front().result->identity;
    auto const own = std::ranges::find(outcomes, first.benchmark_id, &outcome::benchmark_id);
    auto const& made = own == outcomes.end() ? outcomes.front() : *own;
    if (own != outcomes.end() || !made.result || !made.result->success) {
      ended = ended_by(made, records);
    }
    if (!ended && made.result->identity.cohort != first.cohort) {
      ended = {
          .status = exit_status::gate_failed,
          .summary = "not seeded: a later run did not give this result, or changed its identity",
          .last_run = runs.back()};
    }
    runs.push_back(made);
  }
};

}  // namespace

std::vector<calibration> calibrate(runner& machine_runner, benchmark const& item, int runs,
                                   baseline_request const& request) {
  auto const& records = machine_runner.records();
  std::vector<seed_candidate> candidates;
  for (auto const& made : machine_runner.run(item)) {
    candidates.push_back({.runs = {made}, .ended = ended_by(made, records)});
  }
  for (int done = 1; done < runs && std::ranges::any_of(candidates, &seed_candidate::is_open);
       ++done) {
    auto const outcomes = machine_runner.run(item);
    for (auto& candidate : candidates) {
      if (candidate.is_open()) {
        candidate.add(outcomes, records);
      }
    }
  }
  std::vector<calibration> all;
  all.reserve(candidates.size());
  for (auto const& candidate : candidates) {
    all.push_back(candidate.ended ? *candidate.ended
                                  : seeded_from(candidate.runs, records, request));
  }
  return all;
}

}  // namespace perflane
