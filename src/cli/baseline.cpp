#include <map>
#include <set>

#include <fmt/format.h>

#include "cli/common.hpp"
#include "gate/baseline.hpp"
#include "gate/history_filter.hpp"
#include "gate/judge.hpp"
#include "record/record_json.hpp"
#include "report/table.hpp"
#include "store/store.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane::cli {
namespace {

/// Who last seeded or moved the cohort's baseline, and why.
std::string origin_of(std::vector<record> const& cohort_history) {
  std::string origin = "scheduled runs of main";
  for (auto const& past : cohort_history) {
    for (auto const& [made, verb] :
         {std::pair{past.seeded, "seeded"}, {past.accepted, "accepted"}}) {
      if (made && !made->reason.empty()) {
        origin = fmt::format("{} by {} on {:.10}: {}", verb, made->operator_name, past.timestamp(),
                             made->reason);
      }
    }
  }
  return origin;
}

/// Adds a cohort's baseline to the output of `baseline show`, in both its forms.
void describe_baseline(std::vector<record> const& cohort_history, json& entries,
                       std::string& text) {
  auto const& newest = cohort_history.back();
  auto const& subject = newest.identity;
  baseline const base{cohort_history, subject.cohort};
  json entry{{"benchmark_id", subject.benchmark_id}, {"gpu_type", or_null(subject.gpu_type)}};
  entry.update(to_json(subject.cohort));
  entry["origin"] = origin_of(cohort_history);
  for (auto const* const past : base.records()) {
    entry["timestamps"].push_back(past->timestamp());
  }
  entry["metrics"] = json::object();
  table medians;
  for (auto const& [name, value] : newest.measured.values()) {
    auto const centre = base.median_of(name).value_or(value);
    auto const unit = newest.is_fastvideo ? "" : newest.measured.find(name)->spec.unit;
    entry["metrics"][name] = {{"value", centre}, {"unit", unit}};
    medians.add({"", name, format_quantity(centre, unit)});
  }
  entries.push_back(entry);
  text += fmt::format("{} on {} ({}, {})\n  median of {} run(s); {}\n{}", subject.benchmark_id,
                      subject.gpu_type, subject.cohort.hardware_profile_id,
                      subject.cohort.software_profile_id, base.records().size(),
                      origin_of(cohort_history), medians.render());
}

exit_status change_baseline(options const& given, baseline_change change) {
  auto const request = request_for(given, change);
  std::vector<record> runs;
  for (auto const& result : given_results(given)) {
    // FastVideo's oldest records have no status.
    bool const has_status = result.stored && result.stored->foreign_status != "";
    runs.push_back(has_status ? *result.stored : compose_record(result, judge_alone(result)));
  }
  store const records{store_folder(given), tell};
  std::set<cohort> subjects;
  std::vector<record> history;
  for (auto const& run : runs) {
    if (subjects.insert(run.identity.cohort).second) {
      std::ranges::move(records.history_of(run.identity.cohort), std::back_inserter(history));
    }
  }
  std::ranges::stable_sort(history, {}, &record::time);

  auto const made = make_baseline_records(runs, history, request);
  std::map<std::string, int> counts;
  for (auto const& added : made) {
    records.append(added);
    ++counts[added.identity.benchmark_id];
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
  std::map<cohort, history_filter> cohorts;
  records.for_each([&](record_summary const& past) {
    if (past.eligible && past.cohort.is_complete()) {
      cohorts.try_emplace(past.cohort, past.cohort).first->second.add(past);
    }
  });

  auto entries = json::array();
  std::string text;
  for (auto const& [subject, filter] : cohorts) {
    std::vector<record> history;
    for (auto const& file : filter.files()) {
      if (auto past = records.load({.file = file})) {
        history.push_back(std::move(*past));
      }
    }
    if (!history.empty()) {
      describe_baseline(history, entries, text);
    }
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

verb_registration const baseline_verbs{topic::judging, 2, declare_baseline};

}  // namespace
}  // namespace perflane::cli
