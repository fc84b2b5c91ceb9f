#include "gate/seeding.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gate/clock_scaling.hpp"
#include "gate/cohort_change.hpp"
#include "gate/judge.hpp"
#include "record/record_json.hpp"

namespace perflane {
namespace {

constexpr double min_agreement_limit = 0.05;

std::string name_of(record const& run) {
  return fmt::format("{} of {}", run.identity.benchmark_id, run.timestamp());
}

[[noreturn]] void refuse(record const& run, std::string_view why) {
  throw input_error{fmt::format("{} cannot become a baseline: {}", name_of(run), why)};
}

void check_run(record const& run, baseline_change change) {
  auto const outcome = run.foreign_status ? status::infra_error : run.verdict.status;
  bool const was_compared = outcome == status::pass || outcome == status::regression ||
                            run.verdict.is_open_for_its_clock() ||
                            (outcome == status::recipe_mismatch && !run.verdict.loosenings.empty());
  bool const is_first_of_cohort = outcome == status::calibration_needed ||
                                  (outcome == status::pass && run.verdict.follows_update());
  if (run.soak) {
    refuse(run, "it sums up a soak; give the records of single runs");
  }
  if (!run.identity.cohort.is_complete()) {
    refuse(run, "it lacks one of the six identity fields");
  }
  if (auto const evidence = machine_evidence_in(run); !evidence.empty()) {
    refuse(run, "the machine was degraded: " + evidence);
  }
  if (!is_first_of_cohort && !(was_compared && change == baseline_change::accept)) {
    refuse(run, fmt::format(
                    "its status is \"{}\"{}", run.foreign_status.value_or(run.status_name()),
                    was_compared
                        ? ", so it had a baseline; move that with `perflane baseline accept`, or, "
                          "if this store has none, seed the output of `perflane compare --json`"
                        : ""));
  }
  if (run.measured.values().empty()) {
    refuse(run, "it holds no measurement");
  }
  require_well_formed(run, name_of(run));
  if (run.measured.output_is_wrong()) {
    refuse(run, "its output was wrong");
  }
  if (run.verdict.broke_static_limit()) {
    refuse(run, "it is past a static limit; edit the config's thresholds and measure again");
  }
  if (run.origin.is_pull_request()) {
    refuse(run, "a pull request never moves a baseline; measure on main or locally");
  }
}

/// Judges a seed against the baseline from before an update, which it must not replace with a
/// slower one. The limit alone may be far wider than that, as on a card which the history has not
/// seen.
void check_after_update(record& run, history const& past, baseline const& base) {
  auto judged = judge(run.measured, run.identity, past.records, run.limits);
  name_update(judged, run.identity, run.measured, base);
  if (!is_success(judged.status)) {
    refuse(run, judged.reason);
  }
  if (std::ranges::any_of(judged.comparisons, [](comparison const& made) {
        return made.rule == rule_kind::baseline && made.loss > min_agreement_limit;
      })) {
    refuse(run,
           judged.warnings.back() + ". That baseline stands; `perflane baseline accept` moves it");
  }
  run.verdict = std::move(judged);
  run.batch_before = past.batch;
}

/// Also names the update in each run, where they follow one.
void check_batch(std::vector<record>& runs, history const& past, baseline_change change) {
  auto const& first = runs.front();
  if (!past.damage.empty()) {
    refuse(first, past.damage);
  }
  if (auto const twin = std::ranges::adjacent_find(runs, &record::is_same_run);
      twin != runs.end()) {
    refuse(*twin, "it is given twice; pass each run once");
  }
  baseline const base{past.records, first.identity.cohort};
  bool const has_baseline = base.has_values();
  if (change == baseline_change::seed && has_baseline && base.before_update() == nullptr) {
    refuse(first, "its cohort has one already; move it with `perflane baseline accept`");
  }
  if (change == baseline_change::accept && !has_baseline) {
    refuse(first, "its cohort has none to move; start one with `perflane baseline seed`");
  }
  if (!has_baseline && conflicting_recipe(past.records, first.identity.cohort) != nullptr) {
    refuse(first, "another recipe has the same ids; raise benchmark_version and measure again");
  }
  for (auto& run : runs) {
    run.batch_before.clear();
    if (change == baseline_change::seed && has_baseline) {
      check_after_update(run, past, base);
    }
  }
  if (auto const spread = disagreement(runs)) {
    throw input_error{*spread};
  }
}

/// A gated value of one run, beside the median of all runs.
struct stray_value {
  std::size_t run = 0;
  std::string metric;
  double value = 0.0;
  double centre = 0.0;
  double limit = 0.0;
  double limits_away = 0.0;
};

stray_value furthest_from_median(std::span<record const> runs) {
  stray_value worst;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    auto const scaled = at_clock_of(runs[i].measured, runs, runs[i].limits);
    std::vector<record const*> all(runs.size());
    std::ranges::transform(scaled, all.begin(), [](record const& run) { return &run; });
    auto rules = runs[i].verdict.rules;
    for (auto const& [metric, value] : runs[i].measured.values()) {
      auto const limit = std::max(min_agreement_limit, rules[metric].warn_percent);
      auto const centre = median_in(all, metric).value_or(value);
      auto const away = value == centre ? 0.0 : std::abs((value - centre) / (limit * centre));
      if (rules[metric].gated && away > worst.limits_away) {
        worst = {i, metric, value, centre, limit, away};
      }
    }
  }
  return worst;
}

/// The copy of a run that enters the baseline, as number `index` of a batch of `count`.
record promoted(record run, baseline_request const& request, std::size_t index, std::size_t count) {
  bool const is_seed = request.change == baseline_change::seed;
  run.seeded.reset();
  run.accepted.reset();
  (is_seed ? run.seeded : run.accepted) = promotion{
      request.reason, request.operator_name, index + 1, count, run.status_name(), run.timestamp()};
  // FastVideo's tools order a history by time, so each record of a batch gets its own.
  run.time = request.time + std::chrono::microseconds{index};
  run.verdict.status = status::pass;
  run.verdict.reason = (is_seed ? "Seeded: " : "Accepted: ") + request.reason;
  run.verdict.next_step.clear();
  run.verdict.loosenings.clear();
  run.verdict.gains.clear();
  run.waiver.reset();
  run.batch = format_timestamp(request.time);
  run.success = true;
  run.eligible = true;
  return run;
}

}  // namespace

std::string machine_evidence_in(record const& run) {
  return fmt::format("{}", fmt::join(run.verdict.machine_evidence, "; "));
}

std::optional<std::string> disagreement(std::span<record const> runs) {
  auto const worst = furthest_from_median(runs);
  if (worst.limits_away <= 1) {
    return std::nullopt;
  }
  return fmt::format(
      "the runs disagree: {} has {} {:.4g}, more than {:g}% from their median of {:.4g}; "
      "measure again on a quiet machine",
      name_of(runs[worst.run]), worst.metric, worst.value, 100 * worst.limit, worst.centre);
}

std::size_t most_stray(std::span<record const> runs) { return furthest_from_median(runs).run; }

std::vector<std::vector<record>> make_batches(
    std::span<record const> runs, std::function<history(identity const&)> const& history_of,
    baseline_request const& request) {
  std::map<cohort, std::vector<record>> batches;
  std::map<std::string, cohort> cohort_of_benchmark;
  for (auto const& run : runs) {
    check_run(run, request.change);
    if (cohort_of_benchmark.emplace(run.identity.benchmark_id, run.identity.cohort).first->second !=
        run.identity.cohort) {
      refuse(run,
             "the runs of this benchmark differ in recipe, hardware or software; pass one cohort's "
             "at a time");
    }
    batches[run.identity.cohort].push_back(run);
  }
  std::vector<std::vector<record>> made;
  for (auto& [subject, batch] : batches) {
    std::ranges::sort(batch, {}, [](record const& run) {
      return std::pair{run.time, run.measured.values()};
    });
    auto past = history_of(batch.front().identity);
    auto own = request;
    for (auto const& earlier : made) {
      if (auto const& ids = earlier.front().identity.cohort; ids.is_same_work(subject)) {
        own.time = earlier.back().time + std::chrono::microseconds{1};  // The time names the batch.
      } else if (ids.names_same_work(subject)) {
        past.records.push_back(earlier.front());  // So that two recipes in one call conflict too.
      }
    }
    check_batch(batch, past, request.change);
    auto& copies = made.emplace_back();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      copies.push_back(promoted(batch[i], own, i, batch.size()));
      copies.back().sequence = past.next_sequence;
    }
  }
  return made;
}

}  // namespace perflane
