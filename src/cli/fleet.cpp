#include <algorithm>
#include <csignal>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/common.hpp"
#include "cli/terminal.hpp"
#include "fleet/collect.hpp"
#include "fleet/dispatch.hpp"
#include "fleet/node_job.hpp"
#include "runner/selection.hpp"
#include "support/environment.hpp"
#include "support/interruption.hpp"
#include "support/json_field.hpp"
#include "support/json_text.hpp"

namespace perflane::cli {
namespace {

struct fleet_options {
  std::string lane = environment("PERFLANE_LANE");
  std::string tier;
  int runs = fleet::plan{}.runs;
  std::optional<std::string> partitions;
  std::optional<std::string> node_list;
  std::vector<std::string> sbatch_options;
  std::string time_limit = "1h";
  std::string shared;
  // The arguments of `fleet gather` and `fleet node`.
  std::string folder;
  std::string node;
};

/// As `tell`, but it never throws: a closed terminal, or a `tee` that Ctrl-C has ended too, must
/// not cost the jobs or the records.
void tell_if_heard(std::string const& message) {
  try {
    tell(message);
  } catch (std::system_error const&) {
    std::clearerr(stderr);
  }
}

std::string fleet_lane(fleet_options const& own, lane_table const& lanes) {
  if (own.lane.empty()) {
    throw input_error{
        fmt::format("give the nodes' lane with --lane: {}", fmt::join(lanes.names(), ", "))};
  }
  return lanes.named(own.lane, "--lane");
}

fleet::dispatch_settings dispatch_settings_of(fleet_options const& own) {
  auto const limit_s = read_time_limit(own.time_limit);
  std::ranges::for_each(own.sbatch_options, fleet::check_sbatch_option);
  return {.time_limit = std::chrono::duration<double>{limit_s},
          .sbatch_options = own.sbatch_options,
          .notify = tell_if_heard};
}

/// Refuses a command whose results nodes would share. All nodes run it at once and in one folder,
/// where each would take another's file for its own. Only {scratch} is made anew for each start.
void check_results_are_private(benchmark const& item) {
  std::string const scratch = "/{scratch}/";
  auto const& runs = item.workload.program;
  auto const call = runs ? runs->configured_call(item, scratch) : std::nullopt;
  auto const results = fs::path{call ? call->results_glob : ""}.lexically_normal();
  if (!results.empty() && !results.string().starts_with(scratch)) {
    throw input_error{key_problem(
        item.config.file.string(), "params.results",
        fmt::format("is a place where one node could read another's result of {}; write "
                    "\"stdout\", \"{{results}}\" or a path under {{scratch}}, or leave it out with "
                    "a PATTERN",
                    item.config.benchmark_id))};
  }
}

/// The benchmarks that the plan asks for, loaded here so that a mistake shows before any job waits
/// in a queue.
std::vector<benchmark> planned_benchmarks(options const& given, fleet::plan const& wanted,
                                          lane_table const& lanes) {
  auto benchmarks = chosen_benchmarks(given, worker_catalog{}, lanes);
  std::erase_if(benchmarks, [&](benchmark const& item) {
    return item.config.tier > wanted.tier || std::ranges::count(item.labels, wanted.lane) == 0;
  });
  if (benchmarks.empty()) {
    throw input_error{
        fmt::format("no chosen benchmark is for lane {} and within tier {}; see `perflane list`",
                    wanted.lane, tier_names[wanted.tier])};
  }
  std::ranges::for_each(benchmarks, check_results_are_private);
  return benchmarks;
}

std::vector<fleet::slurm_node> fleet_nodes(fleet_options const& own) {
  auto const partitions = split(own.partitions.value_or(""), ',');
  // An unset variable in a script must not send jobs to the whole cluster.
  if ((own.partitions && partitions.empty()) ||
      (own.node_list && trimmed(*own.node_list).empty())) {
    throw input_error{"--partition or --nodes is empty; name some, or leave the option out"};
  }
  auto const known = fleet::list_nodes();
  return fleet::choose_nodes(
      known, partitions,
      own.node_list ? fleet::expand_node_list(*own.node_list) : std::vector<std::string>{});
}

exit_status gather_fleet(options const& given, fleet::run_folder const& run) {
  auto const& planned = run.plan().store;
  store const records{given.store.empty() && !planned.empty() ? planned : store_folder(given),
                      tell_if_heard};
  auto const report = fleet::collect(run, records, tell_if_heard);
  print_lines(given.as_json ? stderr : stdout, '\n' + fleet::report_text(report));
  if (given.as_json) {
    fmt::print("{}", to_text(fleet::report_json(report)));
  }
  if (!report.store_error.empty()) {
    tell(fmt::format("error: {}. The records wait in {} for `perflane fleet gather`",
                     report.store_error, run.path().string()));
  }
  if (report.status() == exit_status::passed && !report.uncompared.empty()) {
    tell(fmt::format("error: {}", fmt::join(report.uncompared, " ")));
    return exit_status::gate_failed;
  }
  return report.status();
}

exit_status run_fleet(options const& given, fleet_options const& own) {
  static_cast<void>(baseline_requirement());  // A bad value stops the run before any job waits.
  auto const settings = dispatch_settings_of(own);
  auto const lanes = load_lanes(configs_folder(given));
  auto const project = environment("PERFLANE_PROJECT");
  fleet::plan wanted{.name = fleet::new_run_name(),
                     .lane = fleet_lane(own, lanes),
                     .tier = own.tier.empty() ? chosen_tier() : tier_names.parse(own.tier).value(),
                     .pattern = given.pattern,
                     .runs = own.runs,
                     .configs = fs::absolute(configs_folder(given)),
                     .project = project.empty() ? fs::path{} : fs::absolute(project),
                     .store = fs::absolute(store_folder(given)),
                     .origin = detect_provenance(),
                     .settings = fleet::settings_for_nodes()};
  auto const benchmarks = planned_benchmarks(given, wanted, lanes);
  auto const nodes = fleet_nodes(own);
  for (auto const& node : nodes) {
    wanted.nodes.push_back(node.name);
  }

  fleet::run_folder const run{
      fleet::fleet_folder_in(own.shared.empty() ? wanted.store : fs::path{own.shared}), wanted};
  fleet::share_history(store{wanted.store, tell}, benchmarks, run);
  tell(fmt::format("Lane {}; the run's folder is {}", wanted.lane, run.path().string()));
  interruption_scope const winding_up;
  std::signal(SIGPIPE, SIG_IGN);
  try {
    fleet::dispatch(run, nodes, settings);
  } catch (input_error const&) {
    fs::remove_all(run.path());  // No job ever had it.
    throw;
  }
  std::error_code still_in_use;
  fs::remove_all(run.history(), still_in_use);
  return gather_fleet(given, run);
}

void declare_fleet(command_line& line) {
  auto const own = std::make_shared<fleet_options>();
  auto& verb = line.add_verb(
      "fleet", "Run a lane on each node through Slurm, and name those that fall behind",
      "fleet gemm --lane h100 --partition gpu --sbatch=--gres=gpu:1",
      [own](options const& given) { return run_fleet(given, *own); });
  line.add_pattern(*verb.require_subcommand(0, 1));
  verb.add_option("--lane", own->lane, "The nodes' lane (PERFLANE_LANE)")->type_name("NAME");
  verb.add_option("--tier", own->tier, "The highest tier that runs (PERFLANE_TIER)")
      ->check(
          CLI::IsMember(std::vector<std::string>(tier_names.all.begin(), tier_names.all.end())));
  auto const add_list = [&](char const* name, std::optional<std::string>& list, char const* help) {
    verb.add_option_function<std::string>(
            name, [&list](auto const& text) { list = text; }, help)
        ->type_name("LIST");
  };
  add_list("--partition", own->partitions, "All nodes of these; by default, of Slurm's default");
  add_list("--nodes", own->node_list, "Only these, as in gpu[01-08],spare");
  verb.add_option("--sbatch", own->sbatch_options, "A long option for sbatch; repeat it for more")
      ->allow_extra_args(false)
      ->type_name("OPTION");
  verb.add_option("--runs", own->runs, "Of each benchmark on each node; the best is compared")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  verb.add_option("--time-limit", own->time_limit, "For the queue and the jobs, as 90s, 30m or 8h")
      ->type_name("TIME")
      ->capture_default_str();
  verb.add_option("--shared", own->shared,
                  "A folder that all nodes can write; by default the store")
      ->type_name("DIR");

  auto& gather = line.add_verb(
      verb, "gather", "Store and report a run's results again, without Slurm",
      "fleet gather ~/.local/share/perflane/store/.fleet/perflane-20260820T120000-5f3a9c1e",
      [own](options const& given) { return gather_fleet(given, fleet::run_folder{own->folder}); });
  gather.add_option("FOLDER", own->folder, "The run's folder")->required();

  auto& job = line.add_verb(verb, "node", "What each job runs", "fleet node FOLDER gpu01",
                            [own](options const& /*given*/) {
                              fleet::run_node_job(fleet::run_folder{own->folder}, own->node, tell);
                              return exit_status::passed;
                            });
  job.group("");  // Hidden from the help.
  job.add_option("FOLDER", own->folder)->required();
  job.add_option("NODE", own->node)->required();
}

verb_registration const fleet_verb{topic::measuring, 3, declare_fleet};

}  // namespace
}  // namespace perflane::cli
