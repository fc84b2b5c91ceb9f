#include "gate/seeding.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "support/json_field.hpp"
#include "gate/baseline.hpp"
#include "record/provenance.hpp"
#include "record/verdict.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr double min_agreement_limit = 0.05;

std::string name_of(record const& run) {
  return fmt::format("{} of {}", run.benchmark_id, run.text("timestamp"));
}

[[noreturn]] void refuse(record const& run, std::string_view why) {
  throw input_error{fmt::format("{} cannot become a baseline: {}", name_of(run), why)};
}

/// Readers leave out a value that is no measurement. In a baseline it would leave its metric
/// ungated.
void check_values(record const& run) {
  json_field const root{*run.document, name_of(run)};
  if (!root.find("perflane_schema")) {
    for (auto const* const name : fastvideo_metrics) {
      if (auto const value = root.find(name); value && !run.values.contains(name)) {
        value->expected("the measured number, or null");
      }
    }
    return;
  }
  for (auto const& metric : root.section("metrics").members()) {
    if (auto const value = metric.find("value"); value && !run.values.contains(metric.key())) {
      value->expected("the measured number, with a decimal point and no unit");
    }
  }
}

void check_run(record const& run, baseline_change change) {
  auto const outcome = status_names.parse(run.text("comparison_status"));
  bool const was_compared = outcome == status::pass || outcome == status::regression;
  if (run.document->contains("soak")) {
    refuse(run, "it sums up a soak; give the records of single runs");
  }
  if (!run.cohort.is_complete()) {
    refuse(run, "it lacks one of the six identity fields");
  }
  if (auto const evidence = machine_evidence_in(run); !evidence.empty()) {
    refuse(run, "the machine was degraded: " + evidence);
  }
  if (outcome != status::calibration_needed &&
      !(was_compared && change == baseline_change::accept)) {
    refuse(run, fmt::format(
                    "its status is \"{}\"{}", run.text("comparison_status"),
                    was_compared
                        ? ", so it had a baseline; move that with `perflane baseline accept`, or, "
                          "if this store has none, seed the output of `perflane compare --json`"
                        : ""));
  }
  if (run.values.empty()) {
    refuse(run, "it holds no measurement");
  }
  check_values(run);
  auto const checked = json_field{*run.document, name_of(run)}.section("output_check");
  if (auto const passed = checked.find("passed"); passed && !passed->flag()) {
    refuse(run, "its output was wrong");
  }
  if (broke_static_limit(run)) {
    refuse(run, "it is past a static limit; edit the config's thresholds and measure again");
  }
  if (names_pull_request(run.text("run_source"), run.text("pr_number"))) {
    refuse(run, "a pull request never moves a baseline; measure on main or locally");
  }
}

void check_batch(std::span<record const> runs, std::span<record const> history,
                 baseline_change change) {
  auto const& first = runs.front();
  if (auto const twin = std::ranges::adjacent_find(runs, &record::is_same_run);
      twin != runs.end()) {
    refuse(*twin, "it is given twice; pass each run once");
  }
  bool const has_baseline = baseline{history, first.cohort}.has_values();
  if (change == baseline_change::seed && has_baseline) {
    refuse(first, "its cohort has one already; move it with `perflane baseline accept`");
  }
  if (change == baseline_change::accept && !has_baseline) {
    refuse(first, "its cohort has none to move; start one with `perflane baseline seed`");
  }
  if (!has_baseline && conflicting_recipe(history, first.cohort) != nullptr) {
    refuse(first, "another recipe has the same ids; raise benchmark_version and measure again");
  }
  if (auto const spread = disagreement(runs)) {
    throw input_error{*spread};
  }
}

/// FastVideo's field names, so that its dashboards show the audit trail.
record as_baseline(record const& run, baseline_request const& request, std::size_t index,
                   std::size_t count) {
  auto document = json::object();
  for (auto const& field : run.document->items()) {
    if (!field.key().starts_with("baseline_seed") && !field.key().starts_with("baseline_reseed")) {
      document[field.key()] = field.value();
    }
  }
  bool const is_seed = request.change == baseline_change::seed;
  std::string const prefix = is_seed ? "baseline_seed" : "baseline_reseed";
  document.update(
      {// Timestamps order the history, so each record of a batch gets its own.
       {"timestamp", format_timestamp(request.time + std::chrono::microseconds{index})},
       {"comparison_status", status_names[status::pass]},
       {"comparison_status_reason", (is_seed ? "Seeded: " : "Accepted: ") + request.reason},
       {"success", true},
       {"baseline_eligible", true},
       {prefix, true},
       {prefix + "_reason", request.reason},
       {prefix + "_operator", request.operator_name},
       {prefix + "_batch_index", index + 1},
       {prefix + "_batch_size", count},
       {prefix + "_source_status", run.text("comparison_status")},
       {prefix + "_source_timestamp", run.text("timestamp")}});
  return parse_record(std::move(document), name_of(run));
}

}  // namespace

bool broke_static_limit(record const& run) {
  auto const comparisons = json_field{*run.document, name_of(run)}.find("comparisons");
  return comparisons && std::ranges::any_of(comparisons->items(), [](json_field const& item) {
           return is_static_rule(item.require("rule", R"("baseline")").text()) &&
                  !item.require("passed", "true").flag();
         });
}

std::string machine_evidence_in(record const& run) {
  auto const evidence = json_field{*run.document, name_of(run)}.find("machine_evidence");
  return evidence ? fmt::format("{}", fmt::join(evidence->texts(), "; ")) : "";
}

std::optional<std::string> disagreement(std::span<record const> runs) {
  for (auto const& run : runs) {
    auto const rules = json_field{*run.document, name_of(run)}.section("regression_thresholds");
    for (auto const& [metric, value] : run.values) {
      auto const rule = rules.section(metric);
      auto const gated = rule.find("gated");
      auto const warn = rule.find("warn_percent");
      auto const limit = std::max(min_agreement_limit, warn ? warn->amount() : 0.0);
      auto const centre = median_in(runs, metric).value_or(value);
      if ((!gated || gated->flag()) && std::abs(value - centre) > limit * std::abs(centre)) {
        return fmt::format(
            "the runs disagree: {} has {} {:.4g}, more than {:g}% from their median of {:.4g}; "
            "measure again on a quiet machine",
            name_of(run), metric, value, 100 * limit, centre);
      }
    }
  }
  return std::nullopt;
}

std::vector<record> make_baseline_records(std::span<record const> runs,
                                          std::span<record const> history,
                                          baseline_request const& request) {
  std::map<cohort, std::vector<record>> batches;
  std::map<std::string, cohort> cohort_of_benchmark;
  for (auto const& run : runs) {
    check_run(run, request.change);
    if (cohort_of_benchmark.emplace(run.benchmark_id, run.cohort).first->second != run.cohort) {
      refuse(run,
             "the runs of this benchmark differ in recipe, hardware or software; pass one cohort's "
             "at a time");
    }
    batches[run.cohort].push_back(run);
  }
  std::vector<record> known{history.begin(), history.end()};
  std::vector<record> made;
  for (auto& [subject, batch] : batches) {
    std::ranges::sort(batch, {}, [](record const& run) { return std::tie(run.time, run.values); });
    check_batch(batch, known, request.change);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      made.push_back(as_baseline(batch[i], request, i, batch.size()));
      known.push_back(made.back());  // So that two recipes in one call conflict too.
    }
  }
  return made;
}

}  // namespace perflane
