#include "ab/sides.hpp"

#include <unistd.h>

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "ab/checkouts.hpp"
#include "runner/programs/command/invocation.hpp"
#include "ab/checkout_build.hpp"
#include "ab/program_side.hpp"
#include "runner/selection.hpp"

namespace perflane {
namespace {

std::vector<contestant> of_benchmarks(std::vector<benchmark> const& benchmarks,
                                      runner& machine_runner) {
  std::vector<contestant> all;
  all.reserve(benchmarks.size());
  for (auto const& item : benchmarks) {
    all.push_back(
        {.benchmark_id = item.config.benchmark_id,
         .labels = item.labels,
         .needs_gpu = item.config.gpus > 0 && !skip_for_tier(item.config, chosen_tier()),
         .skip_reason =
             [item, &machine_runner] {
               return item.workload.family == "telemetry"
                          ? "tests the machine, which both sides share"
                          : machine_runner.why_not_now(item);
             },
         .measure = [item, &machine_runner] { return machine_runner.measure_once(item); }});
  }
  return all;
}

std::vector<contestant> of_build(fs::path const& root, std::optional<fs::path> const& configs,
                                 runner& machine_runner) {
  auto const folder =
      configs.value_or(find_project_file(root).value_or(root / shipped_configs_folder));
  auto loaded = load_suite(folder, worker_catalog{root}, load_lanes(folder));
  if (!loaded.problems.empty()) {
    throw input_error{loaded.problems.front().message};
  }
  for (auto& item : loaded.benchmarks) {
    item.home = configs ? std::optional{root} : std::nullopt;
  }
  return of_benchmarks(loaded.benchmarks, machine_runner);
}

std::vector<contestant> of_side(fs::path const& side, std::optional<fs::path> const& configs,
                                runner& machine_runner,
                                std::function<void(std::string const&)> const& notify) {
  auto const path = fs::absolute(side);
  if (fs::is_directory(path / worker_folder) || find_project_file(path)) {
    return of_build(path, configs, machine_runner);
  }
  if (fs::exists(path / "CMakeLists.txt")) {
    notify(fmt::format("Building {}", side.string()));
    return of_side(build_checkout(path), configs, machine_runner, notify);
  }
  if (fs::is_regular_file(path) && ::access(path.c_str(), X_OK) == 0) {
    return cases_of_program(path);
  }
  throw input_error{fmt::format(
      "{} is not a perflane build folder, that of a project which calls perflane_add_tests(), a "
      "checkout of either, or a Google Benchmark program; for any other two checkouts, give "
      "--configs a folder of only command configs",
      side.string())};
}

bool runs_a_command(contestant const& item) {
  return std::ranges::count(item.labels, command_workload) > 0;
}

void replace_commands(std::vector<contestant>& side, std::vector<contestant> commands) {
  std::erase_if(side, runs_a_command);
  std::ranges::move(commands, std::back_inserter(side));
}

}  // namespace

contest contest_of(fs::path const& base, fs::path const& head,
                   std::optional<fs::path> const& configs, runner& machine_runner,
                   std::function<void(std::string const&)> const& notify) {
  if (auto const commands = commands_of_checkouts(base, head, configs)) {
    for (auto const& side : {base, head}) {
      if (fs::exists(side / "CMakeLists.txt") && fs::exists(side / "build/CMakeCache.txt")) {
        notify(fmt::format("Building {}", side.string()));
        build_checkout(side);
      }
    }
    return {of_benchmarks(commands->base, machine_runner),
            of_benchmarks(commands->head, machine_runner)};
  }
  contest both{of_side(base, configs, machine_runner, notify),
               of_side(head, configs, machine_runner, notify)};
  // Workers need a checkout's build, but the commands beside them still belong in the checkout.
  if (configs && std::ranges::any_of(both.head, runs_a_command) &&
      (fs::exists(base / "CMakeLists.txt") || fs::exists(head / "CMakeLists.txt")) &&
      fs::weakly_canonical(checkout_of(base)) != fs::weakly_canonical(checkout_of(head))) {
    if (auto const commands = commands_of_checkouts(checkout_of(base), checkout_of(head), configs,
                                                    worker_configs::leave_out)) {
      replace_commands(both.base, of_benchmarks(commands->base, machine_runner));
      replace_commands(both.head, of_benchmarks(commands->head, machine_runner));
    }
  }
  return both;
}

}  // namespace perflane
