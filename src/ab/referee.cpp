#include "ab/referee.hpp"

#include <algorithm>
#include <deque>

#include <fmt/format.h>
#include <boost/algorithm/string/erase.hpp>

#include "ab/explain.hpp"
#include "gate/reason.hpp"
#include "gate/second_opinion.hpp"
#include "runner/result_set.hpp"
#include "support/environment.hpp"

namespace perflane {
namespace {

bool pairs_always() {
  auto const value = environment("PERFLANE_PAIR");
  if (!value.empty() && value != "auto" && value != "always") {
    throw input_error{
        fmt::format("--pair or PERFLANE_PAIR is \"{}\"; write auto or always", value)};
  }
  return value == "always";
}

/// Whether a command broke, and so gave one failure in place of all its results.
bool broke_as_a_whole(std::span<draft const> verdicts) {
  return verdicts.size() == 1 && verdicts.front().paired &&
         (verdicts.front().paired->base_failed || verdicts.front().run.measured.is_broken());
}

/// The verdict on a result whose base could not be made ready.
void fail_for_the_base(draft& made, std::string const& problem) {
  auto const first_line = problem.substr(0, problem.find('\n'));
  made.verdict = {.status = status::infra_error};
  give_reason(made.verdict, "the paired gate could not run: " + first_line,
              "Mend the base, or say how to build it with --build-command or "
              "PERFLANE_BUILD_COMMAND.");
  made.attempts.back().log = boost::erase_all_copy(problem.substr(first_line.size()), "  | ");
  made.paired = {.base_failed = true};
}

/// Whether a draft only says that a command no longer gives some result that has a baseline.
bool tells_of_lost_results(draft const& made) {
  auto const& failure = made.run.measured.failure;
  return failure && failure->code == failure_code::results_lost && !made.paired;
}

/// Whether main's newest scheduled run of a result, on such hardware, was about as slow.
bool is_slow_on_main(draft const& made, store const& records) {
  auto const& own = made.run.identity.cohort;
  bool is_slow = false;
  records.for_each([&](record_summary const& run) {
    if (run.run_source == "scheduled_main" && !run.is_pull_request() && !run.metrics.empty() &&
        run.cohort.is_same_work(own) && run.cohort.hardware_profile_id == own.hardware_profile_id) {
      is_slow = was_as_slow(run, made.verdict);
    }
  });
  return is_slow;
}

/// Puts a pair's verdict in place of history's, unless it compared less than that did.
void overrule(draft& made, draft const& by_pair) {
  if (by_pair.verdict.status == status::calibration_needed &&
      made.verdict.status != status::calibration_needed) {
    return;
  }
  made.verdict = overrule_history(made.verdict, by_pair.verdict, made.run.measured);
  made.attempts = by_pair.attempts;
  made.paired = by_pair.paired;
  made.explanation = by_pair.explanation;
  if (result_id(by_pair.run) == result_id(made.run)) {
    made.run.measured = by_pair.run.measured;
  }
}

/// The benchmark of `code` to pair one with. If there is none, each of `undecided` says why.
std::optional<benchmark> partner_in(base_code& code, benchmark const& item,
                                    std::span<draft* const> undecided) {
  auto other = code.counterpart_of(item);
  if (std::error_code none;
      other && !fs::equivalent(other->workload.program_file, item.workload.program_file, none)) {
    return other;
  }
  for (auto* const made : undecided) {
    made->verdict.warnings.push_back(
        other ? fmt::format("it was not paired, since its program {} is not the project's own",
                            item.workload.program_file.string())
              : "it was not paired, since its base has no such benchmark");
  }
  return std::nullopt;
}

pairing_settings settings_for(benchmark const& item, std::span<draft* const> undecided,
                              pair_terms const& terms) {
  pairing_settings settings{.terms = terms};
  for (auto const* const made : undecided) {
    if (tells_of_lost_results(*made)) {
      settings.wanted.clear();
      break;
    }
    settings.wanted.insert(result_id(made->run));
    settings.sample_s =
        std::max(settings.sample_s.value_or(0.0), seconds_per_sample(item, made->run.measured));
    settings.terms.least_pairs =
        std::max(settings.terms.least_pairs, pairs_to_clear(made->attempts.size()));
  }
  return settings;
}

}  // namespace

draft* find_result(std::span<draft> drafts, draft const& like) {
  auto const found = std::ranges::find_if(
      drafts, [&](draft const& each) { return result_id(each.run) == result_id(like.run); });
  return found == drafts.end() ? nullptr : &*found;
}

std::optional<base_code> chosen_base(provenance const& origin, fs::path const& configs,
                                     notifier const& notify) {
  auto const name = environment("PERFLANE_BASE");
  if (origin.is_scheduled_main()) {
    return std::nullopt;
  }
  if (pairs_always() && name.empty()) {
    throw input_error{"--pair always needs something to pair with; give --base or PERFLANE_BASE"};
  }
  return name.empty() ? std::nullopt : std::optional{base_code::named(name, configs, notify)};
}

referee::referee(runner& machine_runner, fs::path configs, notifier notify)
    : runner_{&machine_runner},
      configs_{std::move(configs)},
      notify_{std::move(notify)},
      base_{chosen_base(machine_runner.origin(), configs_, notify_)} {
  runner_->review_with(
      [this](std::span<drafted_benchmark> group) {
        if (base_) {
          pair_with_base(group);
        } else if (runner_->origin().is_scheduled_main()) {
          pair_alarms(group);
        }
        for (auto& [item, drafts] : group) {
          if (!item->config.listed) {  // Its baseline has no profile.
            explain_by_history(*item, *runner_, drafts);
          }
        }
      },
      base_.has_value());
}

plan referee::planned() {
  auto wanted = runner_->planned();
  wanted.configs = read_configs(configs_).configs;
  if (base_) {
    base_->complete(wanted, runner_->lanes().lane_of(runner_->here()), notify_);
  }
  return wanted;
}

void referee::pair(base_code& code, std::span<pair_request> requests) {
  std::deque<ab_case> cases;
  std::vector<pair_job> jobs;
  std::vector<pair_request*> paired;
  std::vector<std::string> ids;
  auto const heads_variables =
      requests.empty() ? variable_values{} : code.code().variables_of_head();
  for (auto& request : requests) {
    auto const& item = *request.subject->item;
    try {
      if (auto const other = partner_in(code, item, request.undecided)) {
        jobs.push_back({&cases.emplace_back(code.code().case_for(*other, *runner_)),
                        &cases.emplace_back(case_of(item, *runner_, heads_variables)),
                        settings_for(item, request.undecided, request.terms)});
        paired.push_back(&request);
        ids.push_back(item.config.benchmark_id);
      }
    } catch (input_error const& error) {
      request.error = error.what();
    }
  }
  if (jobs.empty()) {
    return;
  }
  notify_(fmt::format("Pairing {} with {:.12}", first_and_more(ids),
                      code.commit().empty() ? "its base" : code.commit()));
  try {
    for (auto request = paired.begin(); auto& done : run_and_explain(jobs)) {
      for (auto& made : done.verdicts) {
        if (made.paired) {
          made.paired->base_commit = code.commit();
        }
      }
      (*request++)->verdicts = std::move(done.verdicts);
    }
  } catch (input_error const& error) {
    for (auto* const request : paired) {
      request->error = error.what();
    }
  }
}

bool referee::is_undecided(draft const& made) const {
  if (base_->is_head()) {
    // Code paired with itself passes, so it must not overrule history.
    return made.verdict.status == status::calibration_needed ||
           (made.verdict.status == status::pass && pairs_always());
  }
  return tells_of_lost_results(made) || needs_a_pair(made.verdict, pairs_always());
}

void referee::pair_with_base(std::span<drafted_benchmark> group) {
  std::vector<pair_request> requests;
  for (auto& each : group) {
    pair_request request{.subject = &each};
    for (auto& made : each.drafts) {
      if (is_undecided(made)) {
        request.undecided.push_back(&made);
      }
    }
    if ((!request.undecided.empty() || each.drafts.empty()) &&
        each.item->workload.machine_test == machine_test_kind::none) {
      requests.push_back(std::move(request));
    }
  }
  pair(*base_, requests);
  for (auto& request : requests) {
    revise_by_pairs(request);
  }
}

void referee::revise_by_pairs(pair_request& done) {
  auto const& undecided = done.undecided;
  auto& verdicts = done.verdicts;
  auto& drafts = done.subject->drafts;
  if (!done.error.empty()) {
    for (auto* const made : undecided) {
      fail_for_the_base(*made, done.error);
    }
  }
  bool const is_broken = broke_as_a_whole(verdicts);
  for (auto* const made : undecided) {
    auto* const later = is_broken ? &verdicts.front() : find_result(verdicts, *made);
    if (later != nullptr && !tells_of_lost_results(*made)) {
      fail_if_loosened(later->verdict);
      if (passes_as_slow_as_base(made->verdict, later->verdict, made->run) &&
          !base_->changed_setup().empty() && !is_slow_on_main(*made, runner_->records())) {
        doubt_for_shared_setup(later->verdict, first_and_more(base_->changed_setup()));
      }
      overrule(*made, *later);
    }
  }
  if (!is_broken && (!verdicts.empty() || drafts.empty())) {
    add_what_only_the_base_gives(verdicts, drafts);
  }
}

void referee::add_what_only_the_base_gives(std::span<draft> verdicts,
                                           std::vector<draft>& drafts) const {
  std::erase_if(drafts, tells_of_lost_results);  // Main may have lost them, and the pair has told.
  for (auto& later : verdicts) {
    fail_if_loosened(later.verdict);
    if (!is_success(later.verdict.status) && find_result(drafts, later) == nullptr) {
      later.past = with_history(runner_->records(), later.run).past;
      drafts.push_back(std::move(later));
    }
  }
}

}  // namespace perflane
