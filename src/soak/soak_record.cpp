#include "soak/soak_record.hpp"

#include <algorithm>
#include <chrono>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "gate/judge.hpp"
#include "record/compose.hpp"
#include "soak/duration.hpp"
#include "support/lookup.hpp"
#include "support/secrets.hpp"
#include "support/statistics.hpp"

namespace perflane::soak {
namespace {

reading reading_over(std::span<run const> runs, metric_spec const& spec) {
  std::vector<double> values;
  std::vector<double> shares;
  for (auto const& each : runs) {
    if (auto const found = each.metrics.find(spec.name); found != each.metrics.end()) {
      values.push_back(found->second.value);
      if (found->second.share_of_peak) {
        shares.push_back(*found->second.share_of_peak);
      }
    }
  }
  if (values.empty()) {
    return {.spec = spec, .missing_reason = "no run measured it"};
  }
  reading made{.spec = spec,
               .value = median(values),
               .share_of_peak = shares.empty() ? std::nullopt : std::optional{median(shares)}};
  auto const kept = std::min(values.size(), max_points);
  for (std::size_t i = 0; i < kept; ++i) {
    made.samples.push_back(values[i * values.size() / kept]);
  }
  return made;
}

json telemetry_over(std::span<run const> runs) {
  json telemetry{{"source", "soak"}};
  for (auto const& [name, sensed] : run_sensors) {
    std::vector<double> values;
    for (auto const& each : runs) {
      if (each.*sensed) {
        values.push_back(*(each.*sensed));
      }
    }
    if (!values.empty()) {
      telemetry[name] = {{"value", median(values)},
                         {"min", std::ranges::min(values)},
                         {"max", std::ranges::max(values)}};
    }
  }
  return telemetry.size() > 1 ? telemetry
                              : json{{"source", nullptr}, {"reason", "no GPU's sensor was read"}};
}

/// The runs as one measurement, whose samples are their values.
measurement standing_of(std::span<run const> runs, subject const& soaked) {
  measurement standing{.wall_s = runs.back().t_s};
  for (auto const& spec : soaked.metrics) {
    standing.readings.push_back(reading_over(runs, spec));
  }
  if (auto const good = std::ranges::find_if(runs, &run::is_good); good != runs.end()) {
    standing.check = {.passed = true, .detail = good->check};
    standing.notes = good->notes;
  }
  return standing;
}

/// So that whatever reads a record's check or log sees the soak's worst.
void note_failures(analysis const& found, measurement& standing) {
  if (found.status() == status::wrong_output) {
    standing.check = {.passed = false, .detail = found.findings.front().text};
  }
  if (!found.failures.empty()) {
    standing.failure = found.failures.front().cause;
    standing.log = found.failures.front().log;
  }
}

char const* next_step(status outcome) {
  switch (outcome) {
    case status::wrong_output:
      return "Look for a race in the workload, or test the machine's memory.";
    case status::infra_error:
      return "Read the worker's log, and run `perflane doctor`.";
    case status::regression:
      return "Find the cause in the workload.";
    default:
      return "Check the machine's cooling, power and other load, then soak again.";
  }
}

void word_verdict(analysis const& found, double duration_s, verdict& judged) {
  std::vector<std::string> failed;
  judged.warnings.clear();
  for (auto const& each : found.findings) {
    (each.fails_as ? failed : judged.warnings).push_back(each.text);
  }
  judged.status = found.status();
  judged.detectable_slowdown.reset();
  auto const extent = fmt::format("{} run{} in {}", found.runs, found.runs == 1 ? "" : "s",
                                  format_duration(duration_s));
  if (!failed.empty()) {
    judged.reason = fmt::format("Unstable over {}: {}. {}", extent, fmt::join(failed, "; "),
                                next_step(judged.status));
  } else if (judged.status == status::pass) {
    judged.reason = fmt::format("Stable over {}.", extent);
  } else {
    judged.reason = fmt::format("Too short to tell: {}. Soak for {} runs at least.", extent,
                                runs_for_a_verdict);
  }
}

}  // namespace

json head_of(saved_result const& first, std::span<metric_spec const> metrics, soak_length planned,
             instant started) {
  // A record with no values, so that the reader of records reads it.
  measurement empty;
  for (auto const& spec : metrics) {
    empty.readings.push_back({.spec = spec});
  }
  auto head = *compose_record(*first.identity, first.origin, empty, {}, started).document;
  head["planned"] = {{"runs", planned.runs ? json(*planned.runs) : json{}},
                     {"duration_s", or_null(planned.duration_s)}};
  return head;
}

record soak_record(json const& head, std::span<run const> runs, ending how,
                   std::span<finding const> remarks) {
  auto const begun = result_of_record({head, "the head of the journal"});
  subject soaked{.limits = begun.limits, .uses_gpu = text_at(head, {"gpu_type"}) != "cpu"};
  for (auto const& metric : begun.measured.readings) {
    soaked.metrics.push_back(metric.spec);
  }
  auto found = analyse(runs, soaked);
  auto standing = standing_of(runs, soaked);

  // With no history, the judge applies just the static limits.
  auto judged = judge(standing, cohort_in(head), {}, soaked.limits);
  if (found.failed_runs < found.runs && !is_success(judged.status)) {
    found.add({"limit", judged.status, judged.finding});
  }
  for (auto const& remark : remarks) {
    found.add(remark);
  }
  auto const duration_s = runs.back().t_s;
  word_verdict(found, duration_s, judged);
  note_failures(found, standing);
  standing.telemetry = std::make_shared<json const>(telemetry_over(runs));

  auto const started = parse_timestamp(head.at("timestamp")).value();
  auto const ended =
      started + std::chrono::round<instant::duration>(std::chrono::duration<double>{duration_s});
  auto document =
      *compose_record(*begun.identity, provenance_in(head), standing, judged, ended).document;
  document["baseline_eligible"] = false;
  auto& own = document["soak"] = to_json(found);
  mask_secrets_in(own["findings"]);
  mask_secrets_in(own["failures"]);
  own.update({{"ending", ending_names[how]},
              {"started", head.at("timestamp")},
              {"duration_s", duration_s},
              {"planned", head.at("planned")},
              {"columns", columns_of(runs, found.metrics)}});
  return parse_record(std::move(document), "the soak's record");
}

}  // namespace perflane::soak
