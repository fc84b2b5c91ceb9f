#include "ab/sides.hpp"

#include <unistd.h>

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "ab/checkouts.hpp"
#include "formats/gbench.hpp"
#include "runner/programs/programs.hpp"
#include "runner/selection.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr std::chrono::minutes case_time_limit{10};

struct case_run {
  gbench_case timed;
  json context = json::object();
};

case_run run_case(fs::path const& program, std::string const& name) {
  memory_file const results;
  auto const ended =
      run_process({program, filter_for_case(name), "--benchmark_out=" + results.path(),
                   "--benchmark_out_format=json", "--benchmark_list_tests=false"},
                  case_time_limit);
  // Whatever else a program prints, such as a banner, arrives among its list of cases.
  if (matched_no_case(ended)) {
    return {{.name = name,
             .error = "the program printed this line, but has no such case",
             .skipped = true}};
  }
  if (!ended.failure.empty()) {
    return {{.name = name, .error = "the program " + ended.failure_with_log()}};
  }
  try {
    auto const document = parse_json(results.contents(), "its output", json_source::generated);
    json_field const root{document, "its output"};
    return {read_gbench(root).front(), root.section("context").value()};
  } catch (input_error const& error) {
    return {{.name = name, .error = error.what()}};
  }
}

/// The cases of a Google Benchmark program that is a side by itself, with no config.
std::vector<ab_case> cases_of_program(fs::path const& program) {
  auto const listed = run_process(
      {program, "--benchmark_list_tests=true", "--benchmark_filter=all"}, std::chrono::minutes{1});
  auto const names = split(listed.output, '\n');
  if (!listed.failure.empty() || names.empty()) {
    throw input_error{fmt::format("{} lists no Google Benchmark case: {}", program.string(),
                                  listed.failure_with_log())};
  }
  std::vector<ab_case> all;
  all.reserve(names.size());
  for (auto const& name : names) {
    all.push_back(
        {.benchmark_id = name,
         // Only a run tells whether a case skips. It also warms up what the pairs will use.
         .skip_reason =
             [=] {
               auto const tried = run_case(program, name).timed;
               return tried.skipped ? std::optional{skip{skip_code::workload, tried.error}}
                                    : std::nullopt;
             },
         .measure =
             [=] {
               auto const ran = run_case(program, name);
               auto timed = ran.timed;
               timed.name = name;
               return std::vector{result_of_gbench(timed, ran.context)};
             }});
  }
  return all;
}

std::vector<ab_case> of_benchmarks(std::vector<benchmark> const& benchmarks,
                                   runner& machine_runner) {
  std::vector<ab_case> all;
  all.reserve(benchmarks.size());
  for (auto const& item : benchmarks) {
    all.push_back(
        {.benchmark_id = item.config.benchmark_id,
         .labels = item.labels,
         .needs_gpu = item.config.gpus > 0 && !skip_for_tier(item.config, chosen_tier()),
         .is_machine_test = item.workload.machine_test != machine_test_kind::none,
         .runs_in_checkout = !needs_build(item.config),
         .skip_reason = [item, &machine_runner] { return machine_runner.why_not_now(item); },
         .measure = [item, &machine_runner] { return machine_runner.measure_once(item); }});
  }
  return all;
}

std::vector<ab_case> of_build(fs::path const& root, std::optional<fs::path> const& configs,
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

std::vector<ab_case> of_side(fs::path const& side, std::optional<fs::path> const& configs,
                             runner& machine_runner, notifier const& notify) {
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

void replace_commands(std::vector<ab_case>& side, std::vector<ab_case> commands) {
  std::erase_if(side, std::mem_fn(&ab_case::runs_in_checkout));
  std::ranges::move(commands, std::back_inserter(side));
}

}  // namespace

ab_sides sides_of(fs::path const& base, fs::path const& head,
                  std::optional<fs::path> const& configs, runner& machine_runner,
                  notifier const& notify) {
  // A checkout stands for its build/, so that is no other side either.
  auto const is_within = [](fs::path const& one, fs::path const& other) {
    std::error_code absent;
    return fs::equivalent(one, other, absent) || fs::equivalent(one / "build", other, absent);
  };
  if (is_within(base, head) || is_within(head, base)) {
    throw input_error{
        fmt::format("{} and {} are the same code, so no change could fail; to see the noise, "
                    "compare with a copy",
                    base.string(), head.string())};
  }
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
  ab_sides both{of_side(base, configs, machine_runner, notify),
                of_side(head, configs, machine_runner, notify)};
  // Workers need a checkout's build, but the commands beside them still belong in the checkout.
  if (configs && std::ranges::any_of(both.head, &ab_case::runs_in_checkout) &&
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
