#include "ab/pairing.hpp"

#include <algorithm>
#include <deque>
#include <random>
#include <utility>

#include "ab/pair_series.hpp"
#include "gate/loosening.hpp"
#include "runner/profiling.hpp"
#include "support/steps.hpp"

namespace perflane {
namespace {

/// A job on its way to its verdicts.
struct running_job {
  pair_job const* job;
  pairing* result;
  std::optional<skip> not_in_base;
  std::optional<skip> not_in_head;
  run_counts counts = one_sample;  ///< For each process.
};

/// Runs one side of a group's jobs, in a fresh process.
std::vector<std::vector<run_result>> measure_side(std::span<running_job const> group,
                                                  ab_case const* pair_job::*side) {
  auto const& first = *(group.front().job->*side);
  if (group.size() == 1) {
    return {first.measure(group.front().counts)};
  }
  std::vector<benchmark> items;
  for (auto const& each : group) {
    items.push_back((each.job->*side)->source->with_counts(each.counts));
  }
  return first.measure_together(items);
}

/// Shortens each job's processes. A short run finds out how long a sample takes, if that is
/// unknown.
void choose_counts(std::span<running_job> group) {
  auto const is_unknown = [](running_job const& each) {
    return each.job->head->counts != one_sample && !each.job->settings.sample_s;
  };
  std::vector<running_job> unknown;
  std::ranges::copy_if(group, std::back_inserter(unknown), is_unknown);
  auto const tried = unknown.empty() ? std::vector<std::vector<run_result>>{}
                                     : measure_side(unknown, &pair_job::head);
  auto next = tried.begin();
  for (auto& each : group) {
    auto const sample_s = is_unknown(each) ? (next++)->front().measured.timed_s
                                           : each.job->settings.sample_s.value_or(0.0);
    each.counts = brief_counts(each.job->head->counts, sample_s);
  }
}

/// Runs the sides in random order, which keeps heat and other drift from favouring one.
std::vector<paired_round> run_round(std::span<running_job const> group) {
  std::random_device coin;
  bool const base_is_first = std::bernoulli_distribution{}(coin);
  auto before = measure_side(group, base_is_first ? &pair_job::base : &pair_job::head);
  auto after = measure_side(group, base_is_first ? &pair_job::head : &pair_job::base);
  if (!base_is_first) {
    std::swap(before, after);
  }
  std::vector<paired_round> rounds(group.size());
  for (std::size_t i = 0; i < group.size(); ++i) {
    rounds[i] = {std::move(before[i]), std::move(after[i]),
                 base_is_first ? "base first" : "head first"};
  }
  return rounds;
}

void run_both(std::vector<running_job> group) {
  choose_counts(group);
  auto start_s = monotonic_s();
  auto rounds = run_round(group);
  // A command's first start in a checkout may fill caches, as a compiler at run time does.
  if (group.front().job->head->runs_in_checkout && group.front().counts.warmups == 0 &&
      !rounds.front().is_broken()) {
    start_s = monotonic_s();
    rounds = run_round(group);
  }
  std::deque<pair_series> all;
  std::vector<pair_series*> open;
  for (std::size_t i = 0; i < group.size(); ++i) {
    open.push_back(&all.emplace_back(*group[i].job, rounds[i]));
  }
  for (std::size_t pairs = 1;; ++pairs) {
    // The time limit is for each benchmark.
    auto const elapsed_s = (monotonic_s() - start_s) / static_cast<double>(all.size());
    std::vector<running_job> undecided;
    std::vector<pair_series*> still_open;
    for (std::size_t i = 0; i < group.size(); ++i) {
      open[i]->add(rounds[i], elapsed_s);
      if (open[i]->is_open()) {
        undecided.push_back(group[i]);
        still_open.push_back(open[i]);
      } else {
        *group[i].result = open[i]->conclude();
      }
    }
    if (undecided.empty()) {
      return;
    }
    group = std::move(undecided);
    open = std::move(still_open);
    start_step({.noun = "pair",
                .done = pairs,
                .most = std::max(pairs + 1, group.front().job->settings.terms.most_pairs)});
    rounds = run_round(group);
  }
}

void run_one_side(std::vector<running_job> group) {
  bool const is_head = !group.front().not_in_head;
  auto const side = is_head ? &pair_job::head : &pair_job::base;
  for (auto& each : group) {
    each.counts = (each.job->*side)->counts;
  }
  auto results = measure_side(group, side);
  for (std::size_t i = 0; i < group.size(); ++i) {
    auto const& each = group[i];
    *each.result =
        judge_one_side(*(each.job->*side), is_head, is_head ? *each.not_in_base : *each.not_in_head,
                       std::move(results[i]));
  }
}

std::optional<skip> why_not_paired(pair_job const& job, ab_case const* side) {
  if (side == nullptr) {
    return skip{skip_code::absent, "it has no such benchmark"};
  }
  // Either side's word is enough, since both sides share the machine.
  if ((job.base != nullptr && job.base->is_machine_test) ||
      (job.head != nullptr && job.head->is_machine_test)) {
    return skip{skip_code::machine_test, "tests the machine, which both sides share"};
  }
  return side->skip_reason();
}

}  // namespace

ab_case case_of(benchmark const& item, runner& machine_runner, variable_values const& variables) {
  auto program = profiled(item, machine_runner);
  program.run = [variables, run = program.run](launcher const& by) {
    scoped_variables const set{variables};
    return run(by);
  };
  return {.benchmark_id = item.config.benchmark_id,
          .labels = item.labels,
          .needs_gpu =
              item.gpus_on(machine_runner.here()) > 0 && !skip_for_tier(item.config, chosen_tier()),
          .is_machine_test = item.workload.machine_test != machine_test_kind::none,
          .runs_in_checkout = !needs_build(item.config),
          .counts = item.counts(),
          .skip_reason = [item, &machine_runner] { return machine_runner.why_not_now(item); },
          .measure =
              [item, variables, &machine_runner](run_counts counts) {
                scoped_variables const set{variables};
                return machine_runner.measure_once(item.with_counts(counts));
              },
          .profiled = program,
          .source = std::make_shared<benchmark const>(item),
          .measure_together =
              [variables, &machine_runner](std::span<benchmark const> group) {
                scoped_variables const set{variables};
                return machine_runner.measure_together(group);
              }};
}

void fail_if_loosened(verdict& judged) {
  if (is_success(judged.status) && !judged.loosenings.empty()) {
    fail_as_loosened(judged, judged.loosenings);
  }
}

std::string group_key_of_job(pair_job const& job) {
  std::string key;
  for (auto const* const side : {job.base, job.head}) {
    auto const own = side == nullptr ? "-" : side->source ? group_key(*side->source) : "";
    if (own.empty()) {
      return {};
    }
    key += own + '\n';
  }
  return key;
}

pairing run_paired(ab_case const* base, ab_case const* head, pairing_settings const& settings) {
  return run_paired(std::vector{pair_job{base, head, settings}}).front();
}

std::vector<pairing> run_paired(std::span<pair_job const> jobs) {
  std::vector<pairing> results(jobs.size());
  std::vector<running_job> running;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    auto const& job = jobs[i];
    running_job const each{&job, &results[i], why_not_paired(job, job.base),
                           why_not_paired(job, job.head)};
    if (each.not_in_base && each.not_in_head) {
      results[i].skip = job.head == nullptr ? each.not_in_base : each.not_in_head;
    } else {
      running.push_back(each);
    }
  }
  auto const key_of = [](running_job const& each) {
    auto const key = group_key_of_job(*each.job);
    return key.empty() ? key
                       : key + (each.not_in_base   ? "head"
                                : each.not_in_head ? "base"
                                                   : "both");
  };
  for (auto const& group : process_groups(running, key_of)) {
    group.front().not_in_base || group.front().not_in_head ? run_one_side(group) : run_both(group);
  }
  return results;
}

}  // namespace perflane
