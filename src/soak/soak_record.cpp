#include "soak/soak_record.hpp"

#include <algorithm>
#include <chrono>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gate/judge.hpp"
#include "gate/reason.hpp"
#include "support/clock.hpp"
#include "support/secrets.hpp"
#include "support/statistics.hpp"

namespace perflane::soak {
namespace {

/// The most points in a column, and the most samples of a metric.
constexpr std::size_t max_points = 500;

reading reading_over(std::span<run const> runs, metric const& spec) {
  auto const values = values_in(runs, metric_reader(spec));
  if (values.empty()) {
    return {.spec = spec, .missing_reason = "no run measured it"};
  }
  auto const shares = values_in(runs, metric_reader(spec, &run_metric::share_of_peak));
  reading made{.spec = spec,
               .value = median(values),
               .share_of_peak = shares.empty() ? std::nullopt : std::optional{median(shares)}};
  auto const kept = std::min(values.size(), max_points);
  for (std::size_t i = 0; i < kept; ++i) {
    made.samples.push_back(values[i * values.size() / kept]);
  }
  return made;
}

/// The runs as one measurement, whose samples are their values.
measurement measurement_over(std::span<run const> runs, subject const& soaked) {
  measurement whole{.wall_s = runs.back().t_s};
  for (auto const& spec : soaked.metrics) {
    whole.readings.push_back(reading_over(runs, spec));
  }
  if (auto const good = std::ranges::find_if(runs, &run::is_good); good != runs.end()) {
    whole.check = {.passed = true, .detail = good->check};
    whole.notes = good->notes;
  }
  return whole;
}

telemetry_summary telemetry_over(std::span<run const> runs) {
  telemetry_summary telemetry{.source = "soak"};
  for (auto const& [which, sensed] : {std::pair{sensor::temperature, &run::temperature_c},
                                      {sensor::sm_clock, &run::sm_clock_mhz},
                                      {sensor::power, &run::power_w},
                                      {sensor::soc_temperature, &run::soc_temperature_c}}) {
    if (auto const values = values_in(runs, sensed); !values.empty()) {
      telemetry.sensors[which] = {.value = median(values),
                                  .min = std::ranges::min(values),
                                  .max = std::ranges::max(values)};
    }
  }
  return telemetry.sensors.empty() ? telemetry_summary{.missing_reason = "no GPU's sensor was read"}
                                   : telemetry;
}

chart_columns columns_of(std::span<run const> runs, subject const& soaked) {
  auto const width = (runs.size() + max_points - 1) / max_points;
  chart_columns columns{.runs_per_point = width};
  std::vector<std::span<run const>> points;
  for (std::size_t first = 0; first < runs.size(); first += width) {
    auto const own = points.emplace_back(runs.subspan(first, std::min(width, runs.size() - first)));
    columns.run.emplace_back(static_cast<double>(first + 1));
    columns.failed.emplace_back(
        static_cast<double>(std::ssize(own) - std::ranges::count_if(own, &run::is_good)));
  }
  auto const column_of = [&](auto read, auto reduce) {
    column cells;
    for (auto const& own : points) {
      auto const values = values_in(own, read);
      cells.push_back(values.empty() ? std::nullopt : std::optional{reduce(values)});
    }
    return values_in(runs, read).empty() ? column{} : cells;
  };
  columns.t_s = column_of(&run::t_s, median);
  columns.temperature_c = column_of(&run::temperature_c, median);
  columns.sm_clock_mhz = column_of(&run::sm_clock_mhz, median);
  columns.power_w = column_of(&run::power_w, median);
  for (auto const& spec : examined_metrics(soaked)) {
    auto const value = metric_reader(spec);
    if (auto cells = column_of(value, median); !cells.empty()) {
      columns.values[spec.name] = std::move(cells);
      columns.worst[spec.name] = column_of(value, [&](auto const& values) {
        return std::ranges::max(values, {}, [&](double each) { return worse_sign(spec) * each; });
      });
    }
  }
  for (auto const which : all_gauges) {
    auto const last = [&](run const& each) {
      return each.memory[which].empty() ? std::nullopt : std::optional{each.memory[which].back()};
    };
    columns.memory_bytes[which] = column_of(last, median);
  }
  return columns;
}

/// Copies the soak's worst failure to where readers of any record look: its check and its log.
void note_failures(soak_summary const& found, measurement& whole) {
  if (status_of(found) == status::wrong_output) {
    whole.check = {.passed = false, .detail = found.findings.front().text};
  }
  if (!found.failures.empty()) {
    whole.failure = run_failure{.text = found.failures.front().cause};
    whole.log = found.failures.front().log;
  }
}

char const* next_step(status outcome) {
  switch (outcome) {
    case status::wrong_output:
      return "Look for a race in the workload, or test the machine's memory.";
    case status::infra_error:
      return "Read the worker's log, and run `perflane doctor`.";
    case status::regression:
      return "Look for what the workload keeps from run to run, such as memory or files.";
    default:
      return "Check the machine's cooling, power and other load, then soak again.";
  }
}

/// Gives the record's verdict its status, reason and warnings, and the soak its own verdict.
void word_verdicts(soak_summary& found, verdict& judged) {
  std::vector<std::string> failed;
  judged.warnings.clear();
  judged.next_step.clear();
  for (auto const& each : found.findings) {
    (each.fails ? failed : judged.warnings).push_back(each.text);
  }
  judged.status = status_of(found);
  judged.detectable_slowdown.reset();
  auto const extent = fmt::format("{} run{} in {}", found.runs.value(), found.runs == 1U ? "" : "s",
                                  format_duration(found.duration_s.value()));
  if (!failed.empty()) {
    found.verdict = "UNSTABLE";
    give_reason(judged, fmt::format("Unstable over {}: {}", extent, fmt::join(failed, "; ")),
                next_step(judged.status));
  } else if (judged.status == status::pass && found.ending == ending_names[ending::recovered]) {
    // A machine that hangs or loses power under load leaves only good runs behind.
    judged.status = status::inconclusive;
    found.verdict = "TOO_SHORT";
    give_reason(judged, "It was killed, or the machine went down, after " + extent,
                "Find out which, and soak again.");
  } else if (judged.status == status::pass) {
    found.verdict = "STABLE";
    judged.reason = fmt::format("Stable over {}.", extent);
  } else {
    found.verdict = "TOO_SHORT";
    give_reason(judged, "Too short to tell: " + extent,
                fmt::format("Soak for {} runs at least.", runs_for_a_verdict));
  }
}

}  // namespace

subject soak_start::soaked() const {
  subject made{.limits = unmeasured.limits, .uses_gpu = unmeasured.identity.gpu_type != "cpu"};
  for (auto const& item : unmeasured.measured.readings) {
    made.metrics.push_back(item.spec);
  }
  return made;
}

soak_start start_of(run_result const& first, std::span<metric const> metrics, soak_length planned,
                    instant started) {
  soak_start start{{first.identity, first.origin, started, {}, first.limits}, planned};
  for (auto spec : metrics) {
    spec.peak.clear();  // A journal does not keep it, and must give the same record.
    start.unmeasured.measured.readings.push_back({.spec = spec});
  }
  return start;
}

record soak_record(soak_start const& start, std::span<run const> runs, ending how,
                   std::span<finding const> remarks) {
  auto const soaked = start.soaked();
  auto found = analyse(runs, soaked);
  found.ending = ending_names[how];
  found.started = format_timestamp(start.unmeasured.time);
  found.duration_s = runs.back().t_s;
  found.planned_runs = start.planned.runs;
  found.planned_duration_s = start.planned.duration_s;
  found.columns = columns_of(runs, soaked);

  auto whole = start.unmeasured;
  whole.time +=
      std::chrono::round<instant::duration>(std::chrono::duration<double>{runs.back().t_s});
  whole.measured = measurement_over(runs, soaked);
  auto judged = judge_alone(whole);
  if (found.failed_runs < found.runs && !is_success(judged.status)) {
    add_finding(found, {finding_kind::limit, judged.status, judged.finding});
  }
  for (auto const& remark : remarks) {
    add_finding(found, remark);
  }
  word_verdicts(found, judged);
  note_failures(found, whole.measured);
  whole.measured.telemetry = telemetry_over(runs);
  for (auto& each : found.findings) {
    each.text = without_secrets(each.text);
  }
  for (auto& each : found.failures) {
    each = {without_secrets(each.cause), each.runs, each.first_run, without_secrets(each.log)};
  }

  auto made = compose_record(whole, judged);
  made.eligible = false;
  made.soak = std::move(found);
  return made;
}

}  // namespace perflane::soak
