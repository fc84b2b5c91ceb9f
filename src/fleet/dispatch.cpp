#include "fleet/dispatch.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "support/clock.hpp"
#include "support/interruption.hpp"

namespace perflane::fleet {
namespace {

/// NFS may show a file a minute after another machine wrote it.
constexpr double slowest_file_s = 70;
/// Progress is told at least this often.
constexpr double quietest_spell_s = 60;

/// Polls are brisk at first, and then rare enough for a controller that serves a whole cluster.
void pause_between_polls(double elapsed_s, double left_s) {
  auto const until_s = monotonic_s() + std::min(std::clamp(elapsed_s / 10, 0.5, 15.0), left_s);
  while (monotonic_s() < until_s && !was_interrupted()) {
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  }
}

struct awaited_node {
  std::string name;
  std::string partition;
  std::string job_id;
  slurm_job job{.state = "PENDING", .reason = "None"};
  std::optional<double> ended_s{};
};

class dispatcher {
 public:
  dispatcher(run_folder const& run, dispatch_settings const& chosen)
      : run_{&run},
        chosen_{&chosen},
        jobs_{run.plan().name, chosen.time_limit, chosen.sbatch_options} {}

  void submit_all(std::span<slurm_node const> nodes) {
    std::ranges::for_each(sharing_warnings(nodes), chosen_->notify);
    std::string refusal;
    for (auto const& node : nodes) {
      auto const folder = run_->node(node.name);
      if (node.absence || must_stop()) {
        folder.set_absence(node.absence.value_or(
            ending{was_interrupted() ? node_state::cancelled : node_state::timed_out,
                   "the run ended before its job was submitted"}));
        continue;
      }
      std::string id;
      try {
        id = jobs_.submit(node, folder.log(),
                          {run_->script(), program_, "fleet", "node", run_->path(), node.name});
      } catch (std::runtime_error const& error) {
        refusal = error.what();
        folder.set_absence({node_state::refused, refusal});
        continue;
      }
      folder.set_job(id);
      awaited_.push_back({node.name, node.partition.name, id});
    }
    if (awaited_.empty() && !refusal.empty()) {
      throw input_error{"Slurm took no job: " + refusal};
    }
  }

  void wait() {
    while (!awaited_.empty() && !must_stop()) {
      pause_between_polls(elapsed_s(), left_s());
      poll();
      tell_progress();
    }
    for (auto const& node : awaited_) {
      run_->node(node.name).set_absence(node.job.end().value_or(cut_short(node.job)));
    }
  }

  void cancel_the_rest() const {
    try {
      jobs_.cancel();
    } catch (std::runtime_error const& error) {
      chosen_->notify(fmt::format("warning: {}. Jobs may be left; run: scancel --name={}",
                                  error.what(), run_->plan().name));
    }
  }

 private:
  [[nodiscard]] double elapsed_s() const { return monotonic_s() - started_s_; }
  [[nodiscard]] double left_s() const { return chosen_->time_limit.count() - elapsed_s(); }
  [[nodiscard]] bool must_stop() const { return left_s() <= 0 || was_interrupted(); }

  void poll() {
    std::vector<slurm_node> nodes;
    try {
      auto const listed = jobs_.list();
      for (auto& node : awaited_) {
        auto const found = listed.find(node.job_id);
        node.job = found == listed.end() ? slurm_job{.state = "COMPLETED"} : found->second;
      }
      if (queued_count() > 0) {
        nodes = list_nodes();
      }
      last_error_.clear();
    } catch (std::runtime_error const& error) {
      // Jobs outlive a controller that restarts, and their answers come as files.
      if (std::exchange(last_error_, error.what()) != error.what()) {
        chosen_->notify(fmt::format("warning: {}. Still waiting", error.what()));
      }
    }
    std::vector<awaited_node> left;
    for (auto& node : awaited_) {
      if (!settle(node, nodes)) {
        left.push_back(node);
      }
    }
    awaited_ = std::move(left);
  }

  /// Whether the wait for a node is over. If so, the node has its answer or its absence.
  bool settle(awaited_node& node, std::span<slurm_node const> nodes) const {
    auto const folder = run_->node(node.name);
    if (folder.has_answered()) {
      // A job that is about to exit should not go into Slurm's accounts as cancelled.
      return node.job.state != "RUNNING" || !last_error_.empty();
    }
    auto const is_its_place = [&](slurm_node const& listed) {
      return listed.name == node.name && listed.partition.name == node.partition;
    };
    auto absence = node.job.end();
    if (node.job.state == "COMPLETED") {
      node.ended_s = node.ended_s.value_or(elapsed_s());
      if (elapsed_s() < *node.ended_s + slowest_file_s) {
        return false;
      }
    } else if (auto const listed = std::ranges::find_if(nodes, is_its_place);
               node.job.is_queued() && listed != nodes.end()) {
      absence = listed->absence;
    }
    if (absence) {
      folder.set_absence(*absence);
      chosen_->notify(fmt::format("{}: {}", node.name, absence->reason));
    }
    return absence.has_value();
  }

  [[nodiscard]] ending cut_short(slurm_job const& job) const {
    if (was_interrupted()) {
      return {node_state::cancelled, fmt::format("the command was interrupted while its job was {}",
                                                 job.is_queued() ? "queued" : "running")};
    }
    auto const limit = format_duration(chosen_->time_limit.count());
    if (!last_error_.empty()) {
      return {node_state::timed_out, fmt::format("no answer after {}; {}", limit, last_error_)};
    }
    if (job.is_queued()) {
      return {node_state::queued,
              fmt::format("still queued after {}; Slurm's reason is {}", limit, job.reason)};
    }
    return {node_state::timed_out, "still running after " + limit};
  }

  [[nodiscard]] std::size_t queued_count() const {
    return std::ranges::count_if(awaited_, [](auto const& node) { return node.job.is_queued(); });
  }

  void tell_progress() {
    auto const total = run_->plan().nodes.size();
    auto const tally =
        fmt::format("{} of {} nodes done, {} running, {} queued", total - awaited_.size(), total,
                    awaited_.size() - queued_count(), queued_count());
    if (std::exchange(last_tally_, tally) != tally || elapsed_s() > told_s_ + quietest_spell_s) {
      told_s_ = elapsed_s();
      chosen_->notify(fmt::format("{}: {}", format_duration(told_s_), tally));
    }
  }

  run_folder const* run_;
  dispatch_settings const* chosen_;
  job_group jobs_;
  fs::path program_ = fs::read_symlink("/proc/self/exe");
  double started_s_ = monotonic_s();
  std::vector<awaited_node> awaited_;
  std::string last_error_;  // of the latest poll
  std::string last_tally_;
  double told_s_ = 0.0;
};

}  // namespace

void dispatch(run_folder const& run, std::span<slurm_node const> nodes,
              dispatch_settings const& chosen) {
  dispatcher jobs{run, chosen};
  try {
    jobs.submit_all(nodes);
    jobs.wait();
  } catch (...) {
    jobs.cancel_the_rest();
    throw;
  }
  jobs.cancel_the_rest();
}

}  // namespace perflane::fleet
