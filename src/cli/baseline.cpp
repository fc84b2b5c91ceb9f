#include <map>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common.hpp"
#include "support/json_text.hpp"
#include "gate/baseline.hpp"
#include "gate/decisive_runs.hpp"
#include "report/table.hpp"
#include "store/store.hpp"
#include "support/lookup.hpp"
#include "support/text.hpp"

namespace perflane::cli {
namespace {

/// Who last seeded or moved the cohort's baseline, and why.
std::string origin_of(std::vector<record> const& cohort_history) {
  std::string origin = "scheduled runs of main";
  for (auto const& past : cohort_history) {
    for (auto const& [prefix, verb] :
         {std::pair{"baseline_seed_", "seeded"}, {"baseline_reseed_", "accepted"}}) {
      if (auto const reason = past.text(std::string{prefix} + "reason"); !reason.empty()) {
        origin =
            fmt::format("{} by {} on {:.10}: {}", verb, past.text(std::string{prefix} + "operator"),
                        past.text("timestamp"), reason);
      }
    }
  }
  return origin;
}

json describe_baseline(std::vector<record> const& cohort_history) {
  auto const& newest = cohort_history.back();
  baseline const base{cohort_history, newest.cohort};
  json entry{{"benchmark_id", newest.benchmark_id}};
  for (auto const* const key :
       {"gpu_type", "workload_id", "variant_id", "benchmark_version", "recipe_fingerprint",
        "hardware_profile_id", "software_profile_id"}) {
    entry[key] = newest.document->value(key, json{});
  }
  entry["origin"] = origin_of(cohort_history);
  for (auto const& past : base.records()) {
    entry["timestamps"].push_back(past.text("timestamp"));
  }
  entry["metrics"] = json::object();
  for (auto const& [name, value] : newest.values) {
    entry["metrics"][name] = {{"value", base.median_of(name).value_or(value)},
                              {"unit", text_at(*newest.document, {"metrics", name, "unit"})}};
  }
  return entry;
}

exit_status change_baseline(options const& given, baseline_change change) {
  auto const request = request_for(given, change);
  std::vector<record> runs;
  for (auto const& result : given_results(given)) {
    // FastVideo's oldest records have no status.
    bool const has_status = result.stored && !result.stored->text("comparison_status").empty();
    runs.push_back(has_status ? *result.stored : record_without_history(result));
  }
  store const records{store_folder(given), tell};
  std::set<cohort> subjects;
  std::vector<record> history;
  for (auto const& run : runs) {
    if (subjects.insert(run.cohort).second) {
      std::ranges::move(records.history_of(run.cohort), std::back_inserter(history));
    }
  }
  std::ranges::stable_sort(history, {}, &record::time);

  auto const made = make_baseline_records(runs, history, request);
  std::map<std::string, int> counts;
  for (auto const& added : made) {
    records.append(added);
    ++counts[added.benchmark_id];
  }
  if (given.as_json) {
    print_records(made);
    return exit_status::passed;
  }
  for (auto const& [id, count] : counts) {
    fmt::print("{}: {} from {} run(s)\n", printable(id),
               change == baseline_change::seed ? "seeded" : "accepted", count);
  }
  return exit_status::passed;
}

exit_status show_baselines(options const& given) {
  store const records{store_folder(given), tell};
  std::map<cohort, decisive_runs> cohorts;
  records.for_each([&](record_summary const& past) {
    if (past.eligible && past.cohort.is_complete()) {
      cohorts.try_emplace(past.cohort, past.cohort).first->second.add(past);
    }
  });

  auto entries = json::array();
  std::string text;
  for (auto const& [subject, decisive] : cohorts) {
    std::vector<record> history;
    for (auto const& file : decisive.files()) {
      if (auto past = records.load({.file = file})) {
        history.push_back(std::move(*past));
      }
    }
    if (history.empty()) {
      continue;
    }
    auto const& entry = entries.emplace_back(describe_baseline(history));
    table medians;
    for (auto const& metric : entry.at("metrics").items()) {
      medians.add({"", metric.key(),
                   format_quantity(metric.value().at("value"),
                                   metric.value().at("unit").get<std::string>())});
    }
    text += fmt::format(
        "{} on {} ({}, {})\n  median of {} run(s); {}\n{}", history.back().benchmark_id,
        history.back().text("gpu_type"), subject.hardware_profile_id, subject.software_profile_id,
        entry.at("timestamps").size(), entry.at("origin").get<std::string>(), medians.render());
  }
  if (cohorts.empty()) {
    text = fmt::format("No baseline in {}; make one with `perflane calibrate`.\n",
                       records.folder().string());
  }
  fmt::print("{}", given.as_json ? to_text(entries) : printable(text));
  return exit_status::passed;
}

void declare_baseline(command_line& line) {
  auto& parent = line.add_parent_verb("baseline", "Seed, move or show baselines", "baseline show");
  auto const changing = [](baseline_change change) {
    return [change](options const& given) { return change_baseline(given, change); };
  };
  for (auto* const verb :
       {&line.add_verb(parent, "seed", "Make these runs their cohorts' first baseline",
                       "baseline seed runs.json --reason 'new runner'",
                       changing(baseline_change::seed)),
        &line.add_verb(parent, "accept", "Move baselines to these runs, after an intended shift",
                       "baseline accept runs.json --reason 'exact rounding costs 9%'",
                       changing(baseline_change::accept))}) {
    line.add_files(*verb, result_file_kinds);
    line.add_reason(*verb).required();
  }
  line.add_verb(parent, "show", "The baselines in force", "baseline show --json", show_baselines);
}

verb_registration const baseline_verbs{topic::judging, declare_baseline};

}  // namespace
}  // namespace perflane::cli
