// Sets what was due in a run against its outcomes.

#include <algorithm>
#include <functional>
#include <map>

#include <fmt/format.h>

#include "record/git_state.hpp"
#include "runner/plan.hpp"
#include "runner/suite.hpp"
#include "runner/waiver.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// Gathers the benchmarks that have one problem, so that a lost GPU is one error and not two
/// hundred.
class grouped_errors {
 public:
  void add(std::string const& id, std::string const& problem) { ids_[problem].insert(id); }

  void append_to(std::vector<std::string>& errors) const {
    for (auto const& [problem, ids] : ids_) {
      errors.push_back(fmt::format("{}: {}", first_and_more(ids), one_line(problem)));
    }
  }

 private:
  std::map<std::string, std::set<std::string>> ids_;
};

bool was_compared(outcome const& made) {
  if (!made.result || made.result->soak ||
      made.result->identity.kind == benchmark_kind::machine_test) {
    return false;
  }
  auto const& judged = made.result->verdict;
  return judged.status == status::pass || judged.status == status::recipe_mismatch ||
         std::ranges::any_of(judged.comparisons,
                             [](auto const& one) { return one.baseline.has_value(); }) ||
         made.result->waiver;
}

bool awaits_baseline(outcome const& made) {
  return made.status() == status::calibration_needed && !was_compared(made);
}

/// Whether the config, or the kind of machine, rules a benchmark out.
bool is_by_design(skip_code code) {
  return code == skip_code::tier || code == skip_code::gpu_type ||
         code == skip_code::too_few_gpus || code == skip_code::missing_feature ||
         code == skip_code::machine_test;
}

/// Whether a skip means that the machine or the build can no longer do what it has done.
bool is_a_loss(skip_code code, due_benchmark const& due, plan const& wanted) {
  if (code == skip_code::no_gpu) {
    return has_lost_its_gpu(due, wanted.guarded_lane);
  }
  if (code == skip_code::too_few_gpus) {
    // Whoever hides a GPU, such as Slurm, has not lost it.
    return due.is_from_this_host && environment("CUDA_VISIBLE_DEVICES").empty();
  }
  // A desk that has only pulled the team's baselines need not be able to run them all.
  return is_incapacity(code) &&
         (due.is_from_this_host || !wanted.guarded_lane.empty() ||
          wanted.origin.is_pull_request() || wanted.origin.is_scheduled_main());
}

/// Whether a config still gives the benchmark of this record. A worker's config keeps its baseline
/// under a new id, but which results a command gives is known only once it has run.
bool still_gives(config const& file, record_summary const& before) {
  return file.benchmark_id == before.config_id ||
         (needs_build(file) && work_of(file).names_same_work(before.cohort));
}

/// How a benchmark has been taken away from its baseline; empty if it has not. Main may give one
/// another tier or version, since its pull request had to answer for that.
std::string way_round(due_benchmark const& due, std::span<outcome const> outcomes,
                      plan const& wanted) {
  auto const& before = due.baseline;
  auto const its_tier = tier_names.parse(before.tier);
  if (due.is_muted || !due.is_from_this_lane || !its_tier || *its_tier > wanted.highest_tier) {
    return {};
  }
  bool is_present = false;
  for (auto const& made : outcomes) {
    bool const is_same_work =
        made.result && made.result->identity.cohort.names_same_work(before.cohort);
    is_present = is_present || is_same_work || made.config_id() == before.config_id;
    if (made.config_id() != before.config_id || !wanted.origin.is_pull_request()) {
      continue;
    }
    // The baseline may be from a machine with more GPUs.
    if (made.skip && is_by_design(made.skip->code) && made.skip->code != skip_code::too_few_gpus) {
      return fmt::format("now skips ({})", made.skip->text);
    }
    if (made.result && made.result->success && made.benchmark_id == before.benchmark_id &&
        !is_same_work) {
      return "leaves it behind, by another workload, variant or version";
    }
  }
  if (is_present || !wanted.must_compare) {
    return {};
  }
  if (wanted.configs && std::ranges::none_of(*wanted.configs, [&](config const& file) {
        return still_gives(file, before);
      })) {
    return "its config is gone or cannot be read";
  }
  return wanted.covers_lane ? "is no longer in the lane" : "";
}

void settle_each(plan const& wanted, std::span<outcome const> outcomes,
                 std::vector<std::string>& errors) {
  grouped_errors found;
  for (auto const& made : outcomes) {
    auto const is_due = [&](auto const& holds) {
      return std::ranges::any_of(wanted.due, [&](due_benchmark const& due) {
        return due.baseline.config_id == made.benchmark_id && holds(due);
      });
    };
    if (!made.skip || made.is_above_tier || is_due(std::mem_fn(&due_benchmark::is_muted))) {
      continue;
    }
    if (is_due([&](auto const& due) { return is_a_loss(made.skip->code, due, wanted); })) {
      found.add(made.benchmark_id,
                fmt::format("has a baseline on this machine, but skipped ({}). Mend that, or run "
                            "`perflane baseline retire` or `mute` on main.",
                            made.skip->text));
    } else if (made.skip->code == skip_code::not_built && !wanted.guarded_lane.empty()) {
      found.add(made.benchmark_id,
                fmt::format("is due in lane {}, but {}. To do without it, switch its library off, "
                            "as with PERFLANE_CUDNN=OFF.",
                            wanted.guarded_lane, made.skip->text));
    }
  }
  if (!wanted.label && !wanted.in_base) {
    for (auto const& due : wanted.due) {
      if (auto const way = way_round(due, outcomes, wanted); !way.empty()) {
        found.add(due.baseline.benchmark_id,
                  fmt::format("has a baseline on this machine, but {}. If that is meant, run "
                              "`perflane calibrate` or `perflane baseline retire` on main; until "
                              "then a pull request needs the label {}.",
                              way, waiver_label));
      }
    }
  }
  for (auto const& [change, benchmarks] :
       wanted.label ? decltype(plan::relaxed){} : wanted.relaxed) {
    for (auto const& id : benchmarks) {
      found.add(id, fmt::format("this change loosens the gate: {}. If that is intended, its pull "
                                "request needs the label {}.",
                                change, waiver_label));
    }
  }
  found.append_to(errors);
}

/// Finds the programs that were built from other code than the checkout now holds. A CMake build
/// notes its commit, so that is an error. A command's program may well need no change since its
/// build, and building it again would then leave it as old.
void settle_stale_builds(provenance const& checkout, std::span<outcome const> outcomes,
                         settlement& found) {
  if (checkout.commit.empty() || !environment("PERFLANE_BUILD_COMMAND").empty()) {
    return;
  }
  grouped_errors of_targets;
  grouped_errors of_commands;
  std::map<std::string, bool> is_of_checkout;  // By commit.
  for (auto const& run : records_of(outcomes)) {
    auto const& built = run.origin;
    bool const is_stale =
        built.commit != checkout.commit || (built.commit_is_dirty && !checkout.commit_is_dirty);
    if (!is_stale || built.branch != checkout.branch) {
      continue;
    }
    if (!is_of_checkout.contains(built.commit)) {
      is_of_checkout[built.commit] = has_commit(".", built.commit);
    }
    if (is_of_checkout[built.commit]) {
      (run.identity.command ? of_commands : of_targets)
          .add(run.identity.benchmark_id,
               fmt::format(
                   "was built from {:.12}{}, so this run says nothing of the checkout's {:.12}. "
                   "Build all targets again, or give --build-command.",
                   built.commit, built.commit_is_dirty ? " with uncommitted changes" : "",
                   checkout.commit));
    }
  }
  of_targets.append_to(found.unmeasured);
  of_commands.append_to(found.warnings);
}

/// The error for a run that measured nothing. Under the guard of a GPU's lane, host benchmarks do
/// not make up for skipped GPU work.
std::optional<std::string> nothing_measured(plan const& wanted, std::span<outcome const> outcomes) {
  auto const& lane = wanted.guarded_lane;
  bool const gpu_work_counts =
      !lane.empty() && lane != "cpu" && std::ranges::any_of(outcomes, &outcome::gpu_work_was_due);
  std::string example = "no benchmark ran";
  bool is_expected = true;
  for (auto const& made : outcomes) {
    if (gpu_work_counts && !made.gpu_work_was_due) {
      continue;
    }
    if (!made.skip) {
      return std::nullopt;
    }
    if (is_expected) {
      example = fmt::format("{} skipped: {}", made.benchmark_id, one_line(made.skip->text));
    }
    is_expected = is_expected && is_by_design(made.skip->code);
  }
  if (lane.empty() && !wanted.must_measure && (is_expected || !wanted.must_compare)) {
    return std::nullopt;
  }
  return fmt::format(
      "{}the run measured nothing{} ({}). `perflane list --all` says why each benchmark skips.",
      lane.empty() ? "" : fmt::format("PERFLANE_LANE is {}, but ", lane),
      gpu_work_counts ? " on the GPU" : "", example);
}

/// The error for a run whose results, or whose results on the GPU, all lack a baseline.
std::optional<std::string> nothing_compared(plan const& wanted, std::span<outcome const> outcomes) {
  for (bool const only_gpu : {false, true}) {
    auto const any = [&](auto const& holds) {
      return std::ranges::any_of(outcomes, [&](outcome const& made) {
        return (!only_gpu || made.gpu_work_was_due) && holds(made);
      });
    };
    auto const is_overdue = [&](outcome const& made) {
      return awaits_baseline(made) &&
             (!wanted.in_base || wanted.in_base->contains(made.config_id()));
    };
    auto const& among_nodes = wanted.compared_among_nodes;
    auto const met_other_nodes = [&](outcome const& made) {
      return among_nodes && among_nodes->contains(made.benchmark_id);
    };
    if (any(is_overdue) && !any(was_compared) && !any(met_other_nodes)) {
      return fmt::format(
          "nothing{} was compared, so this run says nothing of speed. {}. "
          "PERFLANE_REQUIRE_BASELINE=0 lets it pass.",
          only_gpu ? " on the GPU" : "",
          among_nodes ? "Give it more nodes, or run `perflane calibrate` on a healthy one"
                      : "Check the store and the remote, or run `perflane calibrate` on main");
    }
  }
  return std::nullopt;
}

}  // namespace

bool caller_settles() { return !environment(outcome_log_variable).empty(); }

std::vector<std::string> settlement::errors() const {
  auto all = unmeasured;
  all.insert(all.end(), uncompared.begin(), uncompared.end());
  return all;
}

settlement settle(plan const& wanted, std::span<outcome const> outcomes) {
  settlement found{.compared_anything = std::ranges::any_of(outcomes, was_compared)};
  if (auto error = nothing_measured(wanted, outcomes)) {
    found.unmeasured.push_back(std::move(*error));
  }
  settle_each(wanted, outcomes, found.unmeasured);
  settle_stale_builds(wanted.origin, outcomes, found);
  for (auto const& gap : wanted.gaps) {
    if (std::ranges::none_of(outcomes, [&](outcome const& made) {
          return made.result && made.result->verdict.reason.find(gap) != std::string::npos;
        })) {
      found.unmeasured.push_back(fmt::format("a baseline may be missing: {}.", gap));
    }
  }
  if (auto error = nothing_compared(wanted, outcomes); error && wanted.must_compare) {
    found.uncompared.push_back(std::move(*error));
  }
  if (wanted.must_pair && found.unmeasured.empty() &&
      std::ranges::none_of(outcomes, [](outcome const& made) {
        return made.result && made.status() != status::calibration_needed;
      })) {
    found.uncompared.emplace_back(
        "nothing was compared, so this says nothing of HEAD's speed. Both sides need a benchmark "
        "with the same id, variant and version.");
  }
  return found;
}

}  // namespace perflane
