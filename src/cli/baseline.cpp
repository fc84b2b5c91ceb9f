#include <map>
#include <memory>

#include <fmt/format.h>

#include "cli/common.hpp"
#include "record/record_json.hpp"
#include "report/table.hpp"
#include "runner/draft.hpp"
#include "store/checkpoint.hpp"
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
void describe_baseline(std::vector<record> const& cohort_history,
                       std::optional<baseline_action> const& mute, json& entries,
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
  if (mute) {
    entry["muted_until"] = mute->until;
    medians.add({"", fmt::format("muted until {:.16} UTC by {}: {}", mute->until,
                                 mute->operator_name, mute->reason)});
  }
  entries.push_back(entry);
  text += fmt::format("{} on {} ({}, {})\n  median of {} run(s); {}\n{}",
                      one_line(subject.benchmark_id), subject.gpu_type,
                      subject.cohort.hardware_profile_id, subject.cohort.software_profile_id,
                      base.records().size(), one_line(origin_of(cohort_history)), medians.render());
}

exit_status change_baseline(options const& given, baseline_change change) {
  auto const request = request_for(given, change);
  std::vector<record> runs;
  for (auto const& result : given_results(given, read_for::seeding).results) {
    // FastVideo's oldest records have no status.
    bool const has_status = result.stored && result.stored->foreign_status != "";
    runs.push_back(has_status ? *result.stored : record_without_history(result));
  }
  store const records{store_folder(given), tell};
  auto const history_of = [&](identity const& subject) { return records.history_of(subject); };
  std::vector<record> made;
  std::map<std::string, int> counts;
  for (auto const& batch : make_batches(runs, history_of, request)) {
    records.append_batch(batch);
    for (auto const& added : batch) {
      ++counts[made.emplace_back(added).identity.benchmark_id];
    }
  }
  if (given.as_json) {
    print_records(made);
    return exit_status::passed;
  }
  for (auto const& [id, count] : counts) {
    fmt::print("{}: {} from {} run(s)\n", printable(one_line(id)),
               change == baseline_change::seed ? "seeded" : "accepted", count);
  }
  return exit_status::passed;
}

/// The records that count towards one baseline. Empty if it has none.
std::vector<record> records_of(history_replay const& work, history_replay::lineage const& found,
                               store const& records) {
  if (!found.has_values) {
    return {};
  }
  auto const& ids = found.newest.cohort;
  std::vector<record> history;
  for (auto const& file : work.files_for(found.newest)) {
    auto past = records.load({.file = file, .cohort = ids});
    if (!past && !blob_of_packed_file(file).empty()) {
      return {};  // The records that are here would tell another baseline.
    }
    if (past && past->eligible && past->identity.cohort.is_same_work(ids)) {
      history.push_back(std::move(*past));
    }
  }
  return history;
}

exit_status show_baselines(options const& given) {
  store const records{store_folder(given), tell};
  auto entries = json::array();
  std::string text;
  for (auto const& [key, work] : records.replay()) {
    for (auto const& [ids, found] : work.lineages()) {
      auto const history = records_of(work, found, records);
      if (!history.empty() && ids.is_complete()) {
        describe_baseline(history, work.mute_on(found.newest.lane, now()), entries, text);
      }
    }
  }
  if (entries.empty()) {
    text = fmt::format("No baseline in {}; make one with `perflane calibrate`.\n",
                       records.folder().string());
  }
  fmt::print("{}", given.as_json ? to_text(entries) : printable(text));
  return exit_status::passed;
}

void declare_baseline(command_line& line) {
  auto& parent = line.add_parent_verb(
      "baseline", "Seed, move, withdraw, retire, mute or show baselines", "baseline show");
  auto& seed = line.add_verb(
      parent, "seed", "Make these runs their cohorts' first baseline",
      "baseline seed runs.json --reason 'new runner'",
      [](options const& given) { return change_baseline(given, baseline_change::seed); });
  line.add_files(seed, result_file_kinds);
  line.add_reason(seed).required();

  auto const own = std::make_shared<calibration_settings>();
  auto& accept = line.add_verb(
      parent, "accept", "Move baselines after an intended shift, to new runs or to saved ones",
      "baseline accept '^gemm-rested-bf16$' --reason 'exact rounding costs 9%'",
      [own](options const& typed) {
        auto const given = files_or_pattern(typed);
        own->request = request_for(given, baseline_change::accept);
        return given.files.empty() ? calibrate_lane(given, *own)
                                   : change_baseline(given, baseline_change::accept);
      });
  line.add_files(accept, "One PATTERN of ids and labels to measure, or files of results");
  line.add_reason(accept).required();
  add_runs(accept, own->runs);
  accept.add_flag("--only-failed", own->only_failed, "Leave the baselines of those that pass");
  declare_baseline_actions(line, parent);
  line.add_verb(parent, "show", "The baselines in force", "baseline show --json", show_baselines);
}

verb_registration const baseline_verbs{topic::judging, 2, declare_baseline};

}  // namespace
}  // namespace perflane::cli
