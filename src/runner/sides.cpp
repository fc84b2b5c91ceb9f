#include "runner/sides.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <string_view>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "command/checkouts.hpp"
#include "command/invocation.hpp"
#include "formats/gbench.hpp"
#include "formats/json_text.hpp"
#include "machine/host_facts.hpp"
#include "runner/plain_case.hpp"
#include "runner/selection.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr std::chrono::minutes case_time_limit{10};

std::string failure_with_log(process_result const& ended) {
  return trimmed(ended.failure + '\n' + ended.log(2000));
}

/// Brings the checkout's build/ up to date, since a stale one would compare the wrong code.
fs::path build_checkout(fs::path const& checkout) {
  auto build = checkout / "build";
  // A compiler can take 2 GiB, and running out of memory hangs a Spark.
  auto const affordable = static_cast<int>(available_host_bytes().value_or(0) >> 31U);
  auto const jobs = std::clamp(affordable, 1, std::max(1, detect_host().cpus));
  std::vector<std::string> configure{"cmake", "-S", checkout, "-B", build};
  if (!fs::exists(build / "CMakeCache.txt")) {
    // The last two are for a project that uses perflane.
    configure.insert(configure.end(), {"-DPERFLANE_BUILD_TESTS=OFF", "-DCMAKE_BUILD_TYPE=Release",
                                       "-Dperflane_ROOT=" + install_root().string()});
  }
  for (auto const& step :
       {configure,
        {"cmake", "--build", build, "--config", "Release", "--parallel", std::to_string(jobs)}}) {
    if (auto const ended = run_process(step, std::chrono::hours{2}); !ended.failure.empty()) {
      throw input_error{
          fmt::format("{} does not build: cmake {}", checkout.string(), failure_with_log(ended))};
    }
  }
  return build;
}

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
  if ((ended.output + ended.errors).find("Failed to match any benchmarks") != std::string::npos) {
    return {{.name = name,
             .error = "the program printed this line, but has no such case",
             .skipped = true}};
  }
  if (!ended.failure.empty()) {
    return {{.name = name, .error = "the program " + failure_with_log(ended)}};
  }
  try {
    auto const document = parse_json(results.contents(), "its output", json_source::generated);
    json_field const root{document, "its output"};
    return {read_gbench(root).front(), root.section("context").value()};
  } catch (input_error const& error) {
    return {{.name = name, .error = error.what()}};
  }
}

std::vector<contestant> of_program(fs::path const& program) {
  auto const listed = run_process(
      {program, "--benchmark_list_tests=true", "--benchmark_filter=all"}, std::chrono::minutes{1});
  auto const names = split(listed.output, '\n');
  if (!listed.failure.empty() || names.empty()) {
    throw input_error{fmt::format("{} lists no Google Benchmark case: {}", program.string(),
                                  failure_with_log(listed))};
  }
  std::vector<contestant> all;
  all.reserve(names.size());
  for (auto const& name : names) {
    all.push_back(
        {.benchmark_id = name,
         // Only a run tells whether a case skips. It also warms up what the pairs will use.
         .skip_reason =
             [=] {
               auto const tried = run_case(program, name).timed;
               return tried.skipped ? tried.error : "";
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
    return of_program(path);
  }
  throw input_error{fmt::format(
      "{} is not a perflane build folder, that of a project which calls perflane_add_tests(), a "
      "checkout of either, or a Google Benchmark program; for any other two checkouts, give "
      "--configs a folder of only command configs",
      side.string())};
}

/// The sources that CMake made a build folder from; any other side stands for itself.
fs::path checkout_of(fs::path const& side) {
  constexpr std::string_view key = "CMAKE_HOME_DIRECTORY:INTERNAL=";
  std::ifstream cache{side / "CMakeCache.txt"};
  for (std::string line; std::getline(cache, line);) {
    if (line.starts_with(key)) {
      return line.substr(key.size());
    }
  }
  return side;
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
