#include "cases.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "ab/head_build.hpp"
#include "ab/referee.hpp"
#include "machine/detect.hpp"
#include "report/results.hpp"
#include "runner/project.hpp"
#include "soak/report.hpp"
#include "soak/soak_loop.hpp"
#include "support/text.hpp"

namespace perflane::perf_tests {
namespace {

void print_line(std::string const& message) {
  fmt::print("{}\n", printable(message));
  std::fflush(stdout);
}

/// The configs from a benchmark's own onwards. `file` is its config, or for a listed case its
/// project's list of targets.
std::vector<config> configs_from(std::string const& benchmark_id, fs::path const& file) {
  auto all = is_project_file(file) ? read_configs(file).configs : read_config(file);
  all.erase(all.begin(), std::ranges::find(all, benchmark_id, &config::benchmark_id));
  if (all.empty()) {
    throw input_error{
        fmt::format("{}: no longer defines {}; run ctest again", file.string(), benchmark_id)};
  }
  return all;
}

/// A test's config, and those of the later tests that it measures too. CTest does not say which
/// tests it has chosen, so their number grows with that of the program's tests that it has run.
std::vector<config> with_later_tests(std::vector<config> configs, outcome_log const& earlier) {
  constexpr std::size_t growth = 3;
  auto const chosen = configs.front();
  std::set<std::string> done;
  for (auto const& entry : chosen.listed ? earlier.entries() : std::vector<logged_outcome>{}) {
    if (entry.test != chosen.benchmark_id && entry.test.starts_with(chosen.workload_id + '/')) {
      done.insert(entry.test);
    }
  }
  std::vector group{chosen};
  for (auto& file : std::span{configs}.subspan(1)) {
    if (group.size() < std::min(largest_group, 1 + growth * done.size()) && file.listed &&
        file.workload_id == chosen.workload_id && !done.contains(file.benchmark_id) &&
        earlier.held_for(file.benchmark_id).entries().empty()) {
      group.push_back(std::move(file));
    }
  }
  return group;
}

std::vector<outcome> run_config(std::string const& benchmark_id, fs::path const& file,
                                std::string const& family, outcome_log const& earlier) {
  auto const held = earlier.held_for(benchmark_id);
  if (auto outcomes = held.read(); !outcomes.empty()) {
    held.clear();
    return outcomes;
  }
  // Most tests of a lane are above its tier. They skip before any program is started.
  if (auto reason = is_project_file(file)
                        ? std::nullopt
                        : skip_for_tier(configs_from(benchmark_id, file).front(), chosen_tier())) {
    return {{.benchmark_id = benchmark_id, .is_above_tier = true, .skip = std::move(reason)}};
  }
  if (head_wants_update() && !caller_settles() && records_of(earlier.read()).empty()) {
    update_head(print_line);
  }
  auto const lanes = load_lanes(default_configs_folder());
  worker_catalog workers;
  workers.prefer(family);
  auto const loaded =
      make_suite(with_later_tests(configs_from(benchmark_id, file), earlier), workers, lanes);
  if (loaded.benchmarks.empty() || loaded.benchmarks.front().config.benchmark_id != benchmark_id) {
    throw input_error{loaded.problems.front().message};
  }
  runner machine_runner{
      lanes, workers, default_store_folder(), print_line, detect_provenance(), earlier.folder()};
  // The guard test has said so already, unless the caller left fixtures out.
  if (auto const problem = wrong_lane(machine_runner.here(), lanes)) {
    throw std::runtime_error{*problem};
  }
  for (auto const& warning : loaded.warnings(machine_runner.here())) {
    print_line("warning: " + warning);
  }
  referee const pairs{machine_runner, default_configs_folder(), print_line};
  auto const group = process_groups(loaded.benchmarks, group_key).front();
  auto const outcomes = soak::run_as_configured(machine_runner, group, print_line);
  for (std::size_t i = 1; i < group.size(); ++i) {
    auto const& test = group[i].config.benchmark_id;
    for (auto const& made : outcomes[i]) {
      earlier.held_for(test).add(test, made);
    }
  }
  return outcomes.front();
}

/// The plan of this call of CTest. Any selection of tests may well be all for other lanes.
plan plan_of_tests(outcome_log const& outcomes) {
  runner machine_runner{load_lanes(default_configs_folder()),
                        worker_catalog{},
                        default_store_folder(),
                        print_line,
                        detect_provenance(),
                        outcomes.folder()};
  auto wanted = referee{machine_runner, default_configs_folder(), print_line}.planned();
  wanted.must_measure = false;
  return wanted;
}

audience ctest_audience(std::optional<fs::path> const& project_file) {
  auto reader = audience_in_environment(venue::run);
  if (project_file) {
    reader.options = {"--project", project_file->string()};
  }
  return reader;
}

void fail_for(std::vector<std::string> const& errors, outcome_log const& outcomes) {
  if (!errors.empty()) {
    auto const text = fmt::to_string(fmt::join(errors, " "));
    outcomes.set_problem(text);
    FAIL() << printable(text);
  }
}

}  // namespace

void print_summary(outcome_log const& outcomes, fs::path const& build) {
  auto const all = outcomes.read();
  std::vector<std::string> errors;
  if (!all.empty()) {
    fmt::print("\n{}", summary_of(all, ctest_audience(find_project_file(build))));
  }
  if (auto const problem = outcomes.problem(); !problem.empty()) {
    fmt::print("\nerror: {}\n", printable(errors.emplace_back(problem)));
  }
  if (!all.empty() || !errors.empty()) {
    auto const ending = errors.empty() ? worst_of(all, false) : exit_status::gate_failed;
    fmt::print("{}", verdict_line(all, ending, errors));
  }
}

void lane_is_right(outcome_log const& outcomes) {
  outcomes.clear();
  if (required_lane().empty()) {
    print_line("PERFLANE_LANE is not set, so any machine will do.");
    return;
  }
  auto const here = detect_machine(worker_catalog{}.probe(), nvml{}, outcomes.folder());
  if (auto const problem = wrong_lane(here, load_lanes(default_configs_folder()))) {
    outcomes.set_problem(*problem);
    FAIL() << printable(*problem);
  }
}

void benchmark_holds(std::string const& benchmark_id, fs::path const& file,
                     std::string const& family, outcome_log const& outcomes,
                     exit_status& on_failure) {
  bool const require_baseline = baseline_requirement().value_or(false);
  // `ci` gives each next step once, at its end.
  auto const reader =
      caller_settles() ? std::nullopt : std::optional{ctest_audience(chosen_project_file())};
  auto overall = exit_status::passed;
  for (auto const& made : run_config(benchmark_id, file, family, outcomes)) {
    outcomes.add(benchmark_id, made);
    if (!made.result) {
      GTEST_SKIP() << printable(one_line(made.skip_text()));
    }
    // Without the first word, CTest keeps only a kilobyte of a passing test's output.
    print_line(fmt::format("CTEST_FULL_OUTPUT\n{}{}record: {}", soak::reports_of({&made, 1}),
                           details_of(*made.result, reader),
                           made.file.empty() ? "not stored" : made.file.string()));
    if (auto const status = made.exit_status(require_baseline); status != exit_status::passed) {
      on_failure = overall = worse(overall, status);
      if (made.result->success) {
        outcomes.set_problem("a baseline is required, by PERFLANE_REQUIRE_BASELINE");
      }
      ADD_FAILURE() << made.result->status_name()
                    << (made.result->success ? ", and PERFLANE_REQUIRE_BASELINE is set" : "");
    }
  }
}

void lane_was_measured(outcome_log const& outcomes) {
  if (caller_settles()) {
    return;
  }
  auto const found = settle(plan_of_tests(outcomes), outcomes.read());
  fail_for(found.unmeasured, outcomes);
}

void lane_was_compared(outcome_log const& outcomes) {
  if (caller_settles()) {
    return;
  }
  auto const found = settle(plan_of_tests(outcomes), outcomes.read());
  fail_for(found.uncompared, outcomes);
  if (found.uncompared.empty() && !found.compared_anything) {
    GTEST_SKIP() << "Nothing was compared with a baseline, so this run says nothing of speed; "
                    "`perflane calibrate` makes one.";
  }
}

}  // namespace perflane::perf_tests
