#include "report/advice.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/algorithm/string/replace.hpp>

#include "gate/findings.hpp"
#include "runner/waiver.hpp"
#include "support/environment.hpp"
#include "support/search_pattern.hpp"
#include "support/secrets.hpp"

namespace perflane {
namespace {

std::string command_for(std::vector<std::string> words, audience const& reader) {
  words.insert(words.end(), reader.options.begin(), reader.options.end());
  words.insert(words.end(), reader.command.begin(), reader.command.end());
  std::ranges::transform(words, words.begin(), shell_word);
  return fmt::format("`perflane {}`", fmt::join(words, " "));
}

/// The PATTERN of just these results' configs, or that word if it would be too long to read.
std::string pattern_of_results(std::span<record const* const> results) {
  constexpr std::size_t longest_pattern = 80;
  std::set<std::string> ids;
  for (auto const* const result : results) {
    ids.insert(result->identity.config_id());
  }
  auto const is_long = [](std::string const& text) { return text.size() > longest_pattern; };
  if (is_long(fmt::to_string(fmt::join(ids, "|")))) {
    return "PATTERN";
  }
  std::vector<std::string> escaped;
  escaped.reserve(ids.size());
  for (auto const& id : ids) {
    escaped.push_back(as_literal_pattern(id));
  }
  return ids.size() == 1 ? '^' + escaped.front() + '$'
                         : fmt::format("^({})$", fmt::join(escaped, "|"));
}

/// Whether the reader has only the result, and nothing that would measure it again.
bool is_only_saved(record const& result, audience const& reader) {
  return reader.where == venue::compare || (result.identity.tier.empty() && !result.paired);
}

/// Whether the label `perf-accepted` counts. `ab` and `compare` do not look for it.
bool takes_label(record const& result, audience const& reader) {
  return result.origin.is_pull_request() && reader.where != venue::ab &&
         !is_only_saved(result, reader);
}

std::string accept_command(std::span<record const* const> results, audience const& reader) {
  auto const& first = *results.front();
  auto const pattern = pattern_of_results(results);
  if (is_only_saved(first, reader)) {
    return command_for({"baseline", "accept", "FILE", "--reason", "TEXT"}, reader) +
           (first.origin.is_pull_request() ? " on main" : "");
  }
  return reader.where == venue::ci
             ? command_for({"ci", "accept", pattern, "--lane", first.identity.lane.substr(0, 40),
                            "--reason", "TEXT"},
                           reader)
             : command_for({"baseline", "accept", pattern, "--reason", "TEXT"}, reader);
}

/// The way to let a regression or a looser gate stand.
std::string step_if_intended(failure_group const& group, audience const& reader) {
  auto const& first = *group.members.front();
  if (first.verdict.broke_static_limit()) {
    return "If it is intended, edit the config's thresholds.";
  }
  if (reader.where == venue::ab) {
    return group.cause == failure_cause::looser_gate ? "" : "If it is intended, widen --margin.";
  }
  if (takes_label(first, reader)) {
    return fmt::format("If it is intended, a maintainer adds the label `{}`.", waiver_label);
  }
  if (first.paired && !first.origin.is_scheduled_main() && !is_only_saved(first, reader)) {
    return fmt::format("If it is intended, its pull request will need the label `{}`.",
                       waiver_label);
  }
  return fmt::format("If it is intended, run {}.", accept_command(group.members, reader));
}

/// Whether a profile could show why it failed. It holds neither memory nor a drive's work.
bool is_for_a_profiler(record const& result) {
  auto const* const worst = worst_comparison(result.verdict);
  auto const* const item = worst == nullptr ? nullptr : result.measured.find(worst->metric);
  return item != nullptr && measures_speed(item->spec) &&
         result.identity.kind == benchmark_kind::workload;
}

/// The commits of a pair's sides. Each is empty unless the reader can check it out.
struct pair_commits {
  std::string base;
  std::string head;

  [[nodiscard]] bool is_range() const { return !base.empty() && !head.empty() && base != head; }
};

pair_commits commits_of_pair(record const& result, audience const& reader) {
  // A record's commit is not that of a folder that `ab` was given, and a pull request's may be a
  // merge that only the CI system has.
  std::error_code none;
  bool const is_at_hand = !result.origin.commit_is_dirty && !result.origin.is_pull_request() &&
                          (reader.head == "." || !fs::exists(reader.head, none));
  return {result.paired ? result.paired->base_commit.substr(0, 12) : "",
          is_at_hand ? result.origin.commit.substr(0, 12) : ""};
}

/// The words of `explain` for a pair's sides, but for its PATTERN.
std::vector<std::string> words_to_explain(pair_commits const& commits, audience const& reader) {
  auto const base = reader.base.empty() ? commits.base : reader.base;
  auto const head = reader.head.empty() ? commits.head : reader.head;
  return {"explain", base.empty() ? "BASE" : base, head.empty() ? "." : head};
}

/// The step towards what is not yet known of a regression: its commit, else its kernel.
std::string step_to_cause(failure_group const& group, audience const& reader) {
  auto const& first = *group.members.front();
  if (is_only_saved(first, reader)) {
    return "Measure it again, to rule out noise.";
  }
  auto const where =
      reader.where == venue::ci ? " on a machine of lane " + backticked(first.identity.lane) : "";
  auto const to_find = [&](char const* what, std::vector<std::string> words) {
    bool const builds_sides = words.size() > 1;
    if (reader.command.empty()) {
      words.push_back(pattern_of_results({group.members.data(), 1}));
    }
    if (builds_sides && !reader.build_command.empty()) {
      words.insert(words.end(), {"--build-command", reader.build_command});
    }
    return fmt::format("To find the {}, run {}{}.", what, command_for(std::move(words), reader),
                       where);
  };
  auto const commits = commits_of_pair(first, reader);
  bool const is_change = group.cause == failure_cause::change;
  bool const wants_profile = !first.explanation && is_for_a_profiler(first);
  char const* const part = first.identity.gpu_type == "cpu" ? "function" : "kernel";
  if (is_change && wants_profile) {
    return to_find(part, words_to_explain(commits, reader));
  }
  if ((is_change || group.cause == failure_cause::commits) && commits.is_range()) {
    return to_find("commit", {"bisect", commits.base, commits.head});
  }
  if (wants_profile && !first.verdict.baseline_timestamps.empty()) {
    return to_find(part, {"explain"});
  }
  if (group.cause == failure_cause::update) {
    return "Take the update back.";
  }
  bool const is_one_commit = group.cause == failure_cause::commit &&
                             std::ranges::all_of(first.slow_commits, [](auto const& step) {
                               return step.untested.empty();
                             });
  return is_one_commit ? "Mend or revert that commit." : "Mend the code.";
}

/// The step after a pair that was too noisy. Only BASE's limits count, so a change cannot widen
/// them.
std::string step_after_noise(record const& result, audience const& reader) {
  if (reader.where == venue::ab) {
    return "Run again on a quieter machine, raise --max-pairs and --time-limit, or widen --margin.";
  }
  return takes_label(result, reader)
             ? fmt::format(
                   "Run the job again. If the noise stays, a maintainer adds the label `{}`.",
                   waiver_label)
             : result.verdict.next_step;
}

std::string step_for_lost_result(record const& result, audience const& reader) {
  if (reader.where == venue::ab) {
    return "Bring it back, or leave it out by a PATTERN.";
  }
  return result.origin.is_scheduled_main() || reader.where == venue::compare
             ? "Bring it back, or retire its baseline."
             : fmt::format(
                   "Bring it back. If it is meant to go, its pull request needs the label `{}`.",
                   waiver_label);
}

/// The step for a failure that is not the code's speed: the verdict's own, where that works.
std::string step_for_fault(failure_cause cause, record const& result, audience const& reader) {
  if (cause == failure_cause::noise && result.paired) {
    return step_after_noise(result, reader);
  }
  if (cause == failure_cause::broken_base && takes_label(result, reader)) {
    return fmt::format("Mend the base. If this change does that, a maintainer adds the label `{}`.",
                       waiver_label);
  }
  if (result.verdict.status == status::infra_error && result.measured.failure) {
    if (result.measured.failure->code == failure_code::results_lost) {
      return step_for_lost_result(result, reader);
    }
    if (reader.where == venue::compare) {
      return "Mend what wrote the result.";
    }
    if (!reader.command.empty()) {
      return "Mend the command. A revision has only what is committed, or built by CMake or "
             "--build-command.";
    }
    if (reader.where == venue::ci) {
      return "Read the program's output in the job's log.";
    }
  }
  return result.verdict.next_step;
}

}  // namespace

audience audience_in_environment(venue where) {
  return {.where = where,
          .base = environment("PERFLANE_BASE"),
          .build_command = without_secrets(environment("PERFLANE_BUILD_COMMAND")),
          .has_remote = !environment("PERFLANE_REMOTE").empty()};
}

std::string shell_word(std::string const& word) {
  constexpr char const* plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./=:+,";
  return !word.empty() && word.find_first_not_of(plain) == std::string::npos
             ? word
             : '\'' + boost::replace_all_copy(word, "'", R"('\'')") + '\'';
}

std::vector<std::string> next_steps(failure_group const& group, audience const& reader) {
  std::vector<std::string> steps;
  auto const add = [&](std::string const& step) {
    if (!step.empty() && !group.is_excused && std::ranges::count(steps, step) == 0) {
      steps.push_back(step);
    }
  };
  auto const& first = *group.members.front();
  if (first.verdict.blame == blame::machine) {
    add("Mend the machine, or wait.");
    add(fmt::format("If it will stay so, run {}.", accept_command(group.members, reader)));
  } else if (group.cause == failure_cause::looser_gate) {
    add("Undo what loosens the gate.");
    add(step_if_intended(group, reader));
  } else if (first.verdict.status == status::regression && !first.soak) {
    add(step_to_cause(group, reader));
    add(step_if_intended(group, reader));
  } else {
    for (auto const* const member : group.members) {
      add(step_for_fault(group.cause, *member, reader));
    }
  }
  return steps;
}

std::string step_for_gain(record const& result, audience const& reader) {
  // `ci accept` takes only failures, and scheduled runs lock a gain in by themselves.
  if (result.origin.is_pull_request() || reader.where == venue::ab || reader.where == venue::ci) {
    return "";
  }
  bool const is_saved = is_only_saved(result, reader);
  return fmt::format(
      "To lock a gain in, run {} on main.",
      command_for({"baseline", "accept", is_saved ? "FILE" : "PATTERN", "--reason", "TEXT"},
                  reader));
}

std::string step_for_baseline(record const& result, audience const& reader) {
  if (result.origin.is_pull_request() || reader.where == venue::ab || reader.where == venue::ci) {
    return "";
  }
  if (is_only_saved(result, reader)) {
    return fmt::format("Pass such results to {} to give them a baseline.",
                       command_for({"baseline", "seed"}, reader));
  }
  auto const pull =
      reader.has_remote ? command_for({"pull"}, reader) + " for the team's baselines, or " : "";
  return fmt::format("Run {}{} to make the baselines; until then only static limits apply.", pull,
                     command_for({"calibrate"}, reader));
}

}  // namespace perflane
