#include "bisect/bisection.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "ab/git.hpp"
#include "bisect/commit_graph.hpp"
#include "bisect/commit_pairs.hpp"
#include "support/clock.hpp"
#include "support/interruption.hpp"

namespace perflane::bisect {
namespace {

bool is_slower(bisected_result const& result) {
  return result.status == status::regression && !result.metric.empty();
}

/// One run of `perflane bisect`, from when both ends are built.
class bisector {
 public:
  bisector(search_setting setting, commit_graph const& graph, commit_pairs& pairs, notifier notify)
      : graph_{&graph}, pairs_{&pairs}, notify_{std::move(notify)}, setting_{std::move(setting)} {
    setting_.merged_line = [this](std::string const& parent, std::string const& merge) {
      if (was_interrupted()) {
        throw search_stopped{};
      }
      return graph_->merged_line(parent, merge);
    };
  }

  /// Pairs BAD with GOOD, and adds the config's results.
  void pair_ends(std::string const& config_id, std::vector<bisected_result>& results) {
    auto const& line = graph_->main_line();
    pair_terms const terms{.margin = setting_.margin, .most_pairs = setting_.most_pairs};
    for (auto const& paired : pairs_->compare({config_id}, line.front(), line.back(), terms)) {
      show(paired, line.front(), line.back());
      config_ids_[paired.result_id] = config_id;
      results.push_back({.benchmark_id = paired.result_id,
                         .status = paired.status,
                         .finding = paired.words,
                         .metric = paired.metric,
                         .loss = paired.loss,
                         .pairs = paired.pairs});
    }
  }

  /// The steps that it finds are the first suspects of later searches.
  void search(bisected_result& result) {
    pair_subject const subject{config_ids_.at(result.benchmark_id), result.benchmark_id,
                               result.metric};
    auto const& line = graph_->main_line();
    std::set<std::string> tested{line.front(), line.back()};
    auto setting = setting_;
    setting.compare = [&](std::string const& base, std::string const& head, auto const& terms) {
      auto const began_s = monotonic_s();
      auto paired = pairs_->compare(subject, base, head, terms).front();
      show(paired, base, head, monotonic_s() - began_s);
      result.pairs += paired.pairs;
      if (paired.metric.empty()) {
        result.skipped[tested.contains(head) ? base : head] = paired.words;
      } else {
        tested.insert({base, head});
      }
      return paired;
    };
    auto found = find_steps(line, result.loss, setting);
    for (auto& step : found.steps) {
      step.subject = graph_->subject_of(step.commit);
      setting_.suspects.insert(step.commit);
    }
    result.steps = std::move(found.steps);
    result.open = std::move(found.open);
  }

 private:
  /// `step_s` is how long a step of the search took, from which the time left follows.
  void show(paired_loss const& paired, std::string const& base, std::string const& head,
            double step_s = 0.0) const {
    auto const& line = graph_->main_line();
    auto const first = std::ranges::find(line, base);
    auto const last = std::ranges::find(line, head);
    std::string place = "a merged branch";
    if (first != line.end() && last != line.end()) {
      place = fmt::format("{} of {} commits", last - first, line.size() - 1);
      if (auto const left_s = step_s * std::ceil(std::log2(last - first)); left_s >= 30) {
        place += fmt::format(", about {} left", format_duration(left_s));
      }
    }
    notify_(fmt::format("{}, {:.12}..{:.12} ({}): {}", paired.result_id, base, head, place,
                        paired.words));
  }

  commit_graph const* graph_;
  commit_pairs* pairs_;
  notifier notify_;
  search_setting setting_;
  std::map<std::string, std::string> config_ids_;  // By result.
};

}  // namespace

slow_commit const* bisection::first_slow_commit() const {
  auto const found =
      std::ranges::find_if(results, [](auto const& result) { return !result.steps.empty(); });
  return found == results.end() ? nullptr : &found->steps.front();
}

exit_status bisection::exit_status() const {
  auto const any = [&](auto const& holds) { return std::ranges::any_of(results, holds); };
  if (was_stopped || any([](auto const& result) { return !result.open.empty(); })) {
    return exit_status::machine_unfit;
  }
  if (first_slow_commit() != nullptr) {
    return exit_status::passed;
  }
  if (any([](auto const& result) { return result.status == status::inconclusive; })) {
    return exit_status::machine_unfit;
  }
  return any([](auto const& result) { return !result.metric.empty(); }) ? exit_status::gate_failed
                                                                        : exit_status::bad_input;
}

bisection run_bisection(request const& asked, runner& machine_runner, notifier const& notify) {
  auto const root = checkout_root();
  if (!root) {
    throw input_error{"the working folder is in no git checkout; run bisect in the project's"};
  }
  commit_graph const graph{*root, asked.good, asked.bad};
  search_setting setting{.margin = asked.margin, .most_pairs = asked.most_pairs};
  for (auto const& name : asked.suspects) {
    setting.suspects.insert(required_commit(*root, name, "--suspect"));
  }
  bisection done{.good = graph.main_line().front(), .bad = graph.main_line().back()};
  try {
    commit_pairs pairs{{*root, ".", build_at_hand(*root)},
                       done.good,
                       done.bad,
                       asked.configs,
                       machine_runner,
                       notify};
    bisector work{setting, graph, pairs, notify};
    for (auto const& id : pairs.config_ids(asked.pattern)) {
      work.pair_ends(id, done.results);
    }
    std::ranges::stable_sort(done.results, std::greater{}, [](bisected_result const& result) {
      return is_slower(result) ? result.loss : 0.0;
    });
    for (auto& result : done.results) {
      if (is_slower(result)) {
        work.search(result);
      }
    }
    if (!was_interrupted()) {
      pairs.finish();
    }
  } catch (std::exception const&) {
    if (!was_interrupted()) {  // A signal makes whatever is running fail.
      throw;
    }
  }
  done.was_stopped = was_interrupted();
  return done;
}

}  // namespace perflane::bisect
