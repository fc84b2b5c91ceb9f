#include "fleet/collect.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "runner/plan.hpp"
#include "support/file_lock.hpp"
#include "support/text.hpp"

namespace perflane::fleet {
namespace {

void add_finding(node_report& node, ending const& found) {
  node.state = std::max(node.state, found.state);
  node.status = worse(node.status, exit_status_of(found.state));
  if (!found.reason.empty() && std::ranges::count(node.reasons, found.reason) == 0) {
    node.reasons.push_back(found.reason);
  }
}

/// Adds a failed verdict against history or a static limit, once for each benchmark and status.
void add_verdict(node_report& node, outcome const& made, std::set<std::string>& told) {
  auto const verdict = made.status().value_or(status::infra_error);
  auto const heading = fmt::format("{}: {}", made.benchmark_id, status_names[verdict]);
  if (made.result && !is_success(verdict) && told.insert(heading).second) {
    add_finding(node,
                {verdict == status::machine_degraded ? node_state::degraded : node_state::failed,
                 fmt::format("{}: {}", heading, made.result->verdict.reason)});
  }
}

ending ending_of(node_report const& node, node_folder const& folder, plan const& wanted) {
  auto end = folder.end().value_or(
      ending{node_state::unfinished,
             fmt::format("it has not answered yet; see `squeue --name={}`", wanted.name)});
  if (end.state == node_state::died && node.log.empty()) {
    end.reason += ", and left no log; can the node write in the run's folder? See --shared";
  }
  return end;
}

/// A node's skip of a result, if it skipped it. A command is skipped under its config's id, and
/// its results are named ID/NAME.
std::optional<skip> skip_of(std::string const& benchmark_id,
                            std::map<std::string, skip> const& skips) {
  for (auto const& [skipped, reason] : skips) {
    if (benchmark_id == skipped || benchmark_id.starts_with(skipped + '/')) {
      return skip{reason.code,
                  fmt::format("{}: skipped here, though others ran it: {}", skipped, reason.text)};
    }
  }
  return std::nullopt;
}

/// Whether a node may skip what others ran: the work is not for its model of GPU, or needs more
/// GPUs than most nodes have. `is_usual` says that half of the nodes ran it.
bool is_excused(skip_code code, bool is_usual) {
  return code == skip_code::gpu_type || code == skip_code::missing_feature ||
         (code == skip_code::too_few_gpus && !is_usual);
}

class collector {
 public:
  collector(run_folder const& run, store const& records, store::warning_sink notify)
      : run_{&run},
        records_{&records},
        notify_{std::move(notify)},
        report_{.lane = run.plan().lane, .folder = run.path()} {}

  void add_node(std::string const& name) {
    auto const folder = run_->node(name);
    std::error_code unreadable;
    auto& node = report_.nodes.emplace_back(
        node_report{.name = name,
                    .job = folder.job(),
                    .log = fs::exists(folder.log(), unreadable) ? folder.log() : fs::path{}});
    auto const despite_damage = [&](auto const& read) {
      try {
        read();
      } catch (input_error const& error) {
        add_finding(node, {node_state::failed, error.what()});
      }
    };
    // The answer is written last and read first, so all that it counts must be there.
    std::optional<std::size_t> promised;
    despite_damage([&] {
      auto const end = ending_of(node, folder, run_->plan());
      add_finding(node, end);
      if (end.state == node_state::ok) {
        finished_.insert(name);
      }
      promised = end.outcomes;
    });
    std::vector<fs::path> files;
    despite_damage([&] { files = folder.outcome_files(); });
    if (promised && *promised != files.size()) {
      add_finding(node, {node_state::failed,
                         fmt::format("it handed over {} result(s), but its folder has {}",
                                     *promised, files.size())});
    }
    std::set<std::string> told;
    for (auto const& file : files) {
      despite_damage([&] {
        auto const made = read_outcome(file);
        add_verdict(node, made, told);
        add_outcome(node, made);
      });
    }
  }

  [[nodiscard]] fleet_report finish() {
    report_.metrics = values_.compared();
    for (auto& node : report_.nodes) {
      add_comparisons(node);
      add_gaps(node);
    }
    report_.uncompared = settled().uncompared;
    return report_;
  }

 private:
  /// Settles the fleet as one run. Each node has settled its own skips.
  [[nodiscard]] settlement settled() const {
    perflane::plan wanted{.highest_tier = run_->plan().tier, .must_compare = must_compare_};
    auto& among_nodes = wanted.compared_among_nodes.emplace();
    for (auto const& metric : report_.metrics) {
      if (metric.limit) {
        among_nodes.insert(metric.benchmark_id);
      }
    }
    return settle(wanted, examples_);
  }

  void add_outcome(node_report& node, outcome const& made) {
    if (!made.result) {
      skips_[node.name].emplace(made.benchmark_id, made.skip.value_or(skip{}));
      return;
    }
    ++node.records;
    if (verdicts_seen_.emplace(made.benchmark_id, made.result->verdict.status).second) {
      examples_.push_back(made);
    }
    recorded_on_[made.benchmark_id].insert(node.name);
    // A command that crashes leaves a record under an id that no healthy node has.
    if (made.status() != status::infra_error) {
      measured_.insert(made.benchmark_id);
    }
    try {
      store_once(*made.result);
    } catch (std::system_error const& error) {
      report_.store_error = error.what();
    }
    values_.add(node.name, *made.result);
  }

  /// Stores a record that the store lacks. Only then is the lock taken, so a store may be
  /// read-only.
  void store_once(record const& result) {
    if (!turn_ && !records_->holds(result)) {
      auto const file = fleet_folder_in(records_->folder()) / "gather.lock";
      turn_.emplace(open_lock_file(file),
                    [&] { notify_("waiting for another gather, which holds " + file.string()); });
    }
    if (turn_ && !records_->holds(result)) {
      records_->append(result);
      ++report_.newly_stored;
    }
  }

  void add_comparisons(node_report& node) const {
    std::set<std::string> lonely;
    std::set<std::string> spread;
    bool was_compared = false;
    for (auto const& metric : report_.metrics) {
      auto const own = metric.values.find(node.name);
      if (own == metric.values.end()) {
        continue;
      }
      was_compared = was_compared || metric.limit;
      if (metric.is_behind(own->second)) {
        auto const shown = [&](double value) { return format_quantity(value, metric.spec.unit); };
        add_finding(node, {node_state::behind,
                           fmt::format("{}: {} is {}, {:.1f}% behind the fleet's median of {}{}; "
                                       "the limit is {}",
                                       metric.benchmark_id, metric.spec.name, shown(own->second),
                                       100 * metric.shortfall_of(own->second), shown(metric.median),
                                       metric.spans_cohorts ? " on any hardware and software" : "",
                                       shown(*metric.limit))});
      } else if (metric.is_too_spread) {
        spread.insert(fmt::format("{}: {}", metric.benchmark_id, metric.spec.name));
      } else if (!metric.limit) {
        lonely.insert(metric.benchmark_id);
      }
    }
    if (!spread.empty()) {
      add_finding(
          node, {node_state::too_spread,
                 first_and_more(spread) + ": the nodes differ too much to tell which are healthy"});
    }
    if (!lonely.empty()) {
      add_finding(node, {node_state::not_compared,
                         fmt::format("{}: too few nodes to tell, as fewer than {} have a result",
                                     first_and_more(lonely), fewest_comparable_nodes)});
    } else if (!was_compared && node.state == node_state::ok) {
      add_finding(node, {node_state::not_compared, "it has no gated result"});
    }
  }

  /// Adds the results that a node lacks and others have. A node that has lost a GPU, or whose
  /// memory is taken, would else pass by measuring less.
  void add_gaps(node_report& node) {
    std::map<node_state, std::set<std::string>> unexplained;
    for (auto const& benchmark_id : measured_) {
      auto const& others = recorded_on_.at(benchmark_id);
      if (others.contains(node.name)) {
        continue;
      }
      // One node with a result too many must not fail all the rest.
      bool const is_usual = 2 * others.size() >= finished_.size();
      if (auto const skipped = skip_of(benchmark_id, skips_[node.name])) {
        add_finding(node, {is_excused(skipped->code, is_usual) ? node_state::not_compared
                                                               : node_state::failed,
                           skipped->text});
      } else if (finished_.contains(node.name)) {
        unexplained[is_usual ? node_state::failed : node_state::not_compared].insert(benchmark_id);
      }
    }
    for (auto const& [state, ids] : unexplained) {
      add_finding(node, {state, first_and_more(ids) + ": no result here, though others have one"});
    }
  }

  run_folder const* run_;
  store const* records_;
  store::warning_sink notify_;
  std::optional<file_lock> turn_;
  fleet_report report_;
  fleet_values values_;
  std::set<std::string> finished_;                            // nodes that say they measured all
  std::set<std::string> measured_;                            // benchmarks
  std::map<std::string, std::set<std::string>> recorded_on_;  // nodes by benchmark
  std::map<std::string, std::map<std::string, skip>> skips_;  // by node and benchmark
  std::set<std::pair<std::string, status>> verdicts_seen_;    // with their benchmarks
  std::vector<outcome> examples_;                             // one for each of those
  bool must_compare_ = baseline_requirement().value_or(true);
};

}  // namespace

fs::path fleet_folder_in(fs::path const& parent) {
  auto folder = parent / ".fleet";
  make_private_folder(folder);
  return folder;
}

exit_status fleet_report::status() const {
  auto overall = store_error.empty() ? exit_status::passed : exit_status::gate_failed;
  for (auto const& node : nodes) {
    overall = worse(overall, node.status);
  }
  return overall;
}

fleet_report collect(run_folder const& run, store const& records,
                     store::warning_sink const& notify) {
  collector collected{run, records, notify};
  for (auto const& name : run.plan().nodes) {
    collected.add_node(name);
  }
  return collected.finish();
}

}  // namespace perflane::fleet
