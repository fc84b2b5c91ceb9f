// `baseline withdraw`, `retire` and `mute`. Each adds records, so `push` takes it to the team.

#include <algorithm>
#include <map>
#include <memory>

#include <fmt/format.h>

#include "cli/common.hpp"
#include "support/text.hpp"

namespace perflane::cli {
namespace {

struct action_options {
  std::string lane;
  std::string until;
};

/// The timestamp at which a mute ends. A date counts whole.
std::string end_of_mute(std::string const& written) {
  auto const text = trimmed(written);
  auto const time = parse_timestamp(text);
  bool const is_date = text.find(':') == std::string::npos;
  if (!time || (is_date && !format_timestamp(*time).starts_with(text + 'T'))) {
    throw input_error{fmt::format("--until is \"{}\"; write a date such as 2027-03-31", written)};
  }
  auto const latest = parse_timestamp("9999-12-31T23:59:59").value();  // A year has four digits.
  return format_timestamp(std::min<instant>(*time + std::chrono::days{is_date ? 1 : 0}, latest));
}

/// The records in these files, which must count towards a baseline in the store.
std::vector<record_summary> named_records(options const& given, store const& records) {
  std::vector<record_summary> named;
  for (auto const& result : given_results(given, read_for::keeping).results) {
    if (!result.stored || !result.stored->eligible || !records.holds(*result.stored)) {
      throw input_error{fmt::format(
          "{} of {} is no part of a baseline in {}; give a record that is, or the benchmark's id",
          result.identity.benchmark_id, format_timestamp(result.time), records.folder().string())};
    }
    named.push_back(summarize(*result.stored));
  }
  return named;
}

/// Ranks order only the records of one work.
bool is_before(record_summary const& one, record_summary const& other) {
  return one.cohort.names_same_work(other.cohort) ? one.rank() < other.rank()
                                                  : one.time < other.time;
}

/// The records that an action is about: those in the files, or else one for each match.
std::vector<record_summary> subjects_of(options const& given, baseline_action const& action,
                                        store const& records) {
  if (!given.files.empty()) {
    return named_records(given, records);
  }
  auto const matches = pattern_filter(given.pattern);
  bool const withdraws = action.kind == action_kind::withdraw;
  std::map<std::string, record_summary> newest;
  auto const consider = [&](record_summary const& run) {
    if (run.cohort.is_complete() && action.covers(run.lane)) {
      auto& kept = newest[withdraws ? run.benchmark_id : run.cohort.work_key()];
      kept = is_before(run, kept) ? kept : run;
    }
  };
  if (withdraws) {
    for (auto const& [key, work] : records.replay()) {
      for (auto const& [ids, found] : work.lineages()) {
        consider(found.founder);
      }
    }
  } else {
    records.for_each(consider);
  }
  // Only now, so that a name which a benchmark once had does not reach it.
  std::erase_if(newest, [&](auto const& entry) {
    return !matches(entry.second.benchmark_id, {entry.second.config_id, entry.second.family});
  });
  if (newest.empty()) {
    throw input_error{fmt::format(
        "no {} in {} matches \"{}\"{}; `perflane baseline show` lists them",
        withdraws ? "seeded or accepted baseline" : "benchmark", records.folder().string(),
        given.pattern, action.lane.empty() ? "" : " in lane " + action.lane)};
  }
  std::vector<record_summary> found;
  found.reserve(newest.size());
  for (auto const& [key, run] : newest) {
    found.push_back(run);
  }
  return found;
}

std::string in_words(baseline_action const& action, record_summary const& subject) {
  if (action.kind == action_kind::withdraw) {
    return fmt::format("withdrew the {} of {} in lane {}",
                       subject.is_anchor ? (subject.is_seed ? "seeds" : "accept") : "run",
                       action.target, subject.lane);
  }
  if (action.kind == action_kind::mute && parse_timestamp(action.until) <= now()) {
    return "no longer muted";
  }
  return fmt::format("{} in {}",
                     action.kind == action_kind::retire
                         ? "retired version " + subject.cohort.benchmark_version
                         : fmt::format("muted until {:.16} UTC", action.until),
                     action.lane.empty() ? "every lane" : "lane " + action.lane);
}

exit_status act(options const& given, action_options const& own, action_kind kind) {
  auto const request = request_for(given, baseline_change::accept);
  baseline_action action{
      .kind = kind,
      .lane = own.lane.empty() ? "" : load_lanes(configs_folder(given)).named(own.lane, "--lane"),
      .until = kind == action_kind::mute ? end_of_mute(own.until) : "",
      .reason = request.reason,
      .operator_name = request.operator_name};
  store const records{store_folder(given), tell};
  auto const origin = detect_provenance();
  std::vector<record> made;
  for (auto const& subject : subjects_of(given, action, records)) {
    bool const is_batch = subject.is_anchor && !subject.batch.empty();
    if (kind == action_kind::withdraw) {
      action.target = is_batch ? subject.batch : format_timestamp(subject.time);
    }
    if (!made.empty() && made.back().identity.cohort == subject.cohort &&
        made.back().action.target == action.target) {
      continue;
    }
    identity const about{
        .benchmark_id = subject.benchmark_id, .lane = subject.lane, .cohort = subject.cohort};
    auto const words = in_words(action, subject);
    records.append(made.emplace_back(
        record{.identity = about,
               .origin = origin,
               .time = now(),
               .verdict = {.status = status::pass, .reason = words + ": " + action.reason},
               .action = action,
               .sequence = records.history_of(about).next_sequence,
               // Beside its batch, where damage to it fails a verdict and cannot undo it unseen.
               .batch = kind == action_kind::withdraw ? subject.batch : ""}));
    fmt::print(given.as_json ? stderr : stdout, "{}\n",
               printable(one_line(subject.benchmark_id + ": " + words)));
    if (kind == action_kind::withdraw &&
        !baseline{records.history_of(about).records, about.cohort}.has_values()) {
      tell(one_line(subject.benchmark_id) +
           " now has no baseline there; make one with `perflane calibrate`.");
    }
  }
  if (given.as_json) {
    print_records(made);
  }
  return exit_status::passed;
}

}  // namespace

void declare_baseline_actions(command_line& line, CLI::App& parent) {
  auto const own = std::make_shared<action_options>();
  auto const acting = [own](action_kind kind) {
    return [own, kind](options const& given) { return act(files_or_pattern(given), *own, kind); };
  };
  auto& withdraw =
      line.add_verb(parent, "withdraw", "Take back a bad record, or a benchmark's latest batch",
                    "baseline withdraw '^gemm-rested-bf16$' --reason 'accepted by mistake'",
                    acting(action_kind::withdraw));
  line.add_files(withdraw, "One PATTERN of ids and families, or stored records");
  auto& retire = line.add_verb(parent, "retire", "End the history of benchmarks that have gone",
                               "baseline retire '^gemm-int4' --reason 'the kernel is removed'",
                               acting(action_kind::retire));
  auto& mute =
      line.add_verb(parent, "mute", "Let benchmarks fail for a while; never by a wrong output",
                    "baseline mute '^gemm-rested-fp8$' --until 2027-03-31 --reason 'driver bug'",
                    acting(action_kind::mute));
  mute.add_option("--until", own->until, "The last day, in UTC; a past one ends a mute")
      ->type_name("DATE")
      ->required();
  for (auto* const verb : {&retire, &mute}) {
    line.add_pattern(*verb);
    verb->get_option("PATTERN")->required();
  }
  for (auto* const verb : {&withdraw, &retire, &mute}) {
    verb->add_option("--lane", own->lane, "Only in this lane")->type_name("NAME");
    line.add_reason(*verb).required();
  }
}

}  // namespace perflane::cli
