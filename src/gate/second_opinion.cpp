#include "gate/second_opinion.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "gate/findings.hpp"
#include "gate/reason.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::vector<comparison> failures_of(verdict const& judged) {
  auto failed = judged.comparisons;
  std::erase_if(failed, [](comparison const& made) { return made.passed || !made.baseline; });
  return failed;
}

comparison const* comparison_of(verdict const& by_pair, std::string const& metric) {
  auto const found = std::ranges::find(by_pair.comparisons, metric, &comparison::metric);
  return found == by_pair.comparisons.end() ? nullptr : &*found;
}

/// The loss that a comparison allowed, as a fraction; 0 against a baseline of 0.
double allowed_loss(comparison const& made) {
  return made.loss ? std::abs(made.limit / made.baseline.value() - 1) : 0.0;
}

/// In words, each metric in which a pair's BASE is past the limit that history found broken.
std::string base_behind_baseline(verdict const& by_history, verdict const& by_pair,
                                 measurement const& measured) {
  std::map<std::string, std::string> by_metric;
  for (auto const& failed : failures_of(by_history)) {
    auto const* const paired = comparison_of(by_pair, failed.metric);
    auto const& spec = measured.find(failed.metric)->spec;
    if (paired != nullptr && worse_by(spec, paired->baseline.value(), failed.limit) > 0) {
      by_metric.try_emplace(spec.name,
                            fmt::format("BASE's {} is {}, and the baseline's {}", spec.name,
                                        format_quantity(*paired->baseline, spec.unit),
                                        format_quantity(*failed.baseline, spec.unit)));
    }
  }
  std::string words;
  for (auto const& [metric, sentence] : by_metric) {
    words += (words.empty() ? "" : "; ") + sentence;
  }
  return words;
}

}  // namespace

bool needs_a_pair(verdict const& by_history, bool always) {
  if (by_history.status == status::pass) {
    return !by_history.comparisons.empty() &&
           (always || !by_history.has_earned_limits || !by_history.warnings.empty() ||
            !by_history.gains.empty() || !by_history.loosenings.empty());
  }
  return !by_history.broke_static_limit() && by_history.status != status::infra_error &&
         by_history.status != status::wrong_output;
}

verdict overrule_history(verdict const& by_history, verdict by_pair, measurement const& measured) {
  if (auto const behind = base_behind_baseline(by_history, by_pair, measured); !behind.empty()) {
    by_pair.warnings.push_back(fmt::format("it is already slow on main{}, or this machine is: {}",
                                           by_history.follows_update() ? " since an update" : "",
                                           behind));
    by_pair.gains.clear();  // Locking one in would accept what is left of the loss.
  }
  return by_pair;
}

bool passes_as_slow_as_base(verdict const& by_history, verdict const& by_pair,
                            run_result const& run) {
  // Where the clock moves with heat, the pair's figures cannot be set beside history's limits.
  return by_pair.status == status::pass &&
         (run.limits.heat ? !failures_of(by_history).empty()
                          : !base_behind_baseline(by_history, by_pair, run.measured).empty());
}

bool was_as_slow(record_summary const& of_main, verdict const& by_history) {
  return !is_success(of_main.status) &&
         std::ranges::all_of(failures_of(by_history), [&](comparison const& failed) {
           return std::ranges::any_of(of_main.metrics, [&](metric_summary const& past) {
             return past.spec.name == failed.metric &&
                    worse_by(past.spec, failed.value, past.value) <=
                        allowed_loss(failed) * past.value;
           });
         });
}

void doubt_for_shared_setup(verdict& by_pair, std::string const& file) {
  by_pair.status = status::inconclusive;
  give_reason(by_pair,
              fmt::format("it is behind its baseline, and this change edits {}, "
                          "which may set up both sides. So no pair can clear it",
                          file),
              "Run it again without that edit. If the cost is main's, or intended, label the pull "
              "request `perf-accepted`.");
}

provenance origin_of_baseline(verdict const& alarm, baseline const& base) {
  auto const failed = failures_of(alarm);
  auto const rolling = std::ranges::find(failed, rule_kind::baseline, &comparison::rule);
  auto const& broken = rolling == failed.end() ? failed.at(0) : *rolling;
  auto const records = rolling == failed.end() ? base.anchors() : base.records();
  return nearest_run(records, {{broken.metric, *broken.baseline}}).origin;
}

double margin_for_alarm(verdict const& alarm) {
  double tightest = 1;
  for (auto const& failed : failures_of(alarm)) {
    tightest = std::min(tightest, allowed_loss(failed));
  }
  return std::max(default_margin, tightest / 2);
}

void name_cause(verdict& alarm, verdict const& by_pair, measurement const& measured,
                std::string const& commit) {
  auto const failed = failures_of(alarm);
  bool const clears_code =
      by_pair.status == status::pass && std::ranges::all_of(failed, [&](comparison const& made) {
        auto const* const paired = comparison_of(by_pair, made.metric);
        return paired != nullptr &&
               paired->loss_interval.value_or(interval{}).high <= allowed_loss(made);
      });
  auto const pairing = fmt::format("Paired with the baseline's commit {:.12} as BASE", commit);
  if (by_pair.status == status::regression) {
    alarm.status = status::regression;
    alarm.blame = blame::code;
    alarm.reason += fmt::format(" {}: {}. So the cause is in the code since that commit.", pairing,
                                by_pair.finding);
    if (auto const behind = base_behind_baseline(alarm, by_pair, measured); !behind.empty()) {
      alarm.reason += fmt::format(" The {} has a part in it too: {}.",
                                  alarm.follows_update() ? "update" : "machine", behind);
    }
  } else if (!clears_code) {
    alarm.reason += fmt::format(" {}, the cause stayed open: {}", pairing, facts_of(by_pair));
  } else if (alarm.follows_update()) {
    alarm.status = status::regression;
    alarm.blame = blame::update;
    alarm.reason += fmt::format(" {}: {}. So the cause is the update, and not the code.", pairing,
                                by_pair.finding);
  } else if (std::ranges::all_of(failed, [&](comparison const& made) {
               return measures_speed(measured.find(made.metric)->spec);
             })) {
    alarm.status = status::machine_degraded;
    alarm.machine_evidence.push_back(
        fmt::format("the baseline's commit {:.12} is about as slow on it today", commit));
    alarm.blame = blame::machine;
    give_reason(alarm,
                fmt::format("{}. {}: {}. So the cause is the machine, and not the code",
                            alarm.finding, pairing, by_pair.finding),
                "Mend it or wait; if it will stay so, run `perflane baseline accept` with the "
                "config's id.");
  } else {
    alarm.blame = blame::machine;
    alarm.reason +=
        fmt::format(" {}: {}. So the cause is not in the code.", pairing, by_pair.finding);
  }
}

}  // namespace perflane
