#include "runner/plain_case.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "formats/gbench.hpp"
#include "support/json_text.hpp"
#include "support/lookup.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// Counts of Google Benchmark's repetitions, each of which lasts half a second by default.
int warmup_repetitions(config const& file) { return file.warmups.value_or(1); }
int timed_repetitions(config const& file) { return file.samples.value_or(5); }

json_field case_params(config const& file) {
  return json_field{*file.document, file.file.string()}.section("params");
}

std::string case_name(config const& file) {
  auto const field = case_params(file).require("case", R"("BM_sort/1024")");
  auto name = trimmed(field.text());
  if (name.empty()) {
    field.expected("a name that --benchmark_list_tests prints");
  }
  return name;
}

/// What the config adds to the program's command line.
std::vector<std::string> case_arguments(config const& file) {
  auto const params = case_params(file);
  std::vector<std::string> arguments;
  if (auto const given = params.find("args")) {
    arguments = given->texts();
    if (std::ranges::any_of(arguments,
                            [](auto const& word) { return word.starts_with("--benchmark_"); })) {
      given->fail(
          "holds one of Google Benchmark's own flags; use case, min_time_s and "
          "run_config.num_measurement_runs instead");
    }
  }
  if (auto const least = params.find("min_time_s")) {
    if (least->amount() == 0) {
      least->expected("the seconds that one sample lasts at least, such as 0.1");
    }
    // Release 1.7 rejects the suffix "s"; later ones only warn of its absence.
    arguments.push_back(fmt::format("--benchmark_min_time={}", least->amount()));
  }
  return arguments;
}

metric_spec counter_metric(json_field const& counter) {
  auto const& name = counter.key();
  if (name == "time_s") {
    counter.fail("is always measured; remove it");
  }
  auto const better = direction_names.parse(counter.text());
  if (!better) {
    counter.expected(R"("higher" or "lower", whichever is better)");
  }
  static std::map<std::string, std::string> const units{{"bytes_per_second", "B/s"},
                                                        {"items_per_second", "items/s"}};
  return {.name = name,
          .unit = units.contains(name) ? units.at(name) : "",
          .better = *better,
          // A rate of zero is a fault. Zero misses or allocations is a reading.
          .kind = better == direction::higher ? metric_class::compute : metric_class::count};
}

/// BENCHMARK_* variables in the user's shell would otherwise set the defaults of its flags.
process_setting case_setting(benchmark const& item) {
  process_setting setting{.folder = item.workload.plain_case_folder->string()};
  for (auto const* const flag :
       {"DISPLAY_AGGREGATES_ONLY", "DRY_RUN", "ENABLE_RANDOM_INTERLEAVING", "FILTER", "LIST_TESTS",
        "MIN_TIME", "MIN_WARMUP_TIME", "PERF_COUNTERS", "REPORT_AGGREGATES_ONLY"}) {
    setting.variables[fmt::format("BENCHMARK_{}", flag)] = std::nullopt;
  }
  return setting;
}

/// Words that follow "the worker", for a case that was renamed or removed.
std::string missing_case(benchmark const& item) {
  std::vector command{item.workload.worker.string()};
  std::ranges::move(case_arguments(item.config), std::back_inserter(command));
  command.emplace_back("--benchmark_list_tests=true");
  auto names =
      split(run_process(command, std::chrono::minutes{1}, case_setting(item)).output, '\n');
  auto const name = case_name(item.config);
  auto const problem = fmt::format("{} has no case \"{}\"", item.config.workload_id, name);
  if (names.empty()) {
    return problem + ", nor any other";
  }
  // A program may have thousands of cases, so only the nearest is named.
  return fmt::format("{}; did you mean \"{}\"? Its --benchmark_list_tests prints them all", problem,
                     nearest_name(name, names));
}

bool holds_several_cases(json const& rows) {
  std::set<std::string> cases;
  for (auto const& row : rows) {
    cases.insert(value_at(row, {"family_index"}).dump() + '/' +
                 value_at(row, {"per_family_instance_index"}).dump());
  }
  return cases.size() > 1;
}

reading case_reading(metric_spec const& spec, gbench_case const& timed, config const& file) {
  auto const found = timed.samples.find(spec.name);
  if (found == timed.samples.end()) {
    std::vector<std::string> names;
    for (auto const& entry : timed.samples) {
      names.push_back(entry.first);
    }
    return {.spec = spec,
            .missing_reason = "the case set no such counter; " + suggest(spec.name, names)};
  }
  auto samples = found->second;
  // A case that fixes its own repetitions ignores our count, and then has no warm-up to drop.
  if (std::ssize(samples) == warmup_repetitions(file) + timed_repetitions(file)) {
    samples.erase(samples.begin(), samples.begin() + warmup_repetitions(file));
  }
  return make_reading(spec, std::move(samples));
}

}  // namespace

std::string filter_for_case(std::string const& name) {
  // In POSIX's extended syntax.
  std::string pattern = "--benchmark_filter=^";
  for (char const letter : name) {
    if (std::string_view{R"(.[\()*+?{|^$)"}.find(letter) != std::string_view::npos) {
      pattern += '\\';
    }
    pattern += letter;
  }
  return pattern + '$';
}

bool matched_no_case(process_result const& ended) {
  return (ended.output + ended.errors).find("Failed to match any benchmarks") != std::string::npos;
}

workload_description describe_plain_case(config const& file, project_target const& target) {
  workload_description about{.worker = target.program,
                             .family = target.name,
                             .params = {"case", "counters", "min_time_s", "args"},
                             .gpus = file.gpus,
                             .metrics = {{.name = "time_s", .unit = "s"}},
                             .engine = "google-benchmark",
                             .plain_case_folder = target.working_folder};
  case_params(file).allow_only(about.params);
  std::ignore = case_name(file);
  std::ignore = case_arguments(file);
  for (auto const& counter : case_params(file).section("counters").members()) {
    about.metrics.push_back(counter_metric(counter));
  }
  return about;
}

process_result run_plain_case(benchmark const& item, std::string const& results_path) {
  auto const& file = item.config;
  if (!fs::exists(item.workload.worker)) {
    return {.failure = fmt::format("is not built; build the target {}", file.workload_id)};
  }
  std::vector command{item.workload.worker.string()};
  std::ranges::move(case_arguments(file), std::back_inserter(command));
  command.insert(command.end(), {filter_for_case(case_name(file)),
                                 fmt::format("--benchmark_repetitions={}",
                                             warmup_repetitions(file) + timed_repetitions(file)),
                                 "--benchmark_out=" + results_path, "--benchmark_out_format=json",
                                 "--benchmark_color=false"});
  auto ended =
      run_process(command, std::chrono::duration<double>{file.timeout_s}, case_setting(item));
  if (matched_no_case(ended)) {
    ended.failure = missing_case(item);
  }
  return ended;
}

void read_plain_case(benchmark const& item, std::string const& results, measurement& measured) {
  if (results.empty()) {
    measured.failure =
        "the program wrote no results; its main must pass the command line to Google Benchmark";
    return;
  }
  auto const document = parse_json(results, "its results", json_source::generated);
  auto const cases = read_gbench({document, "its results"});
  auto const& timed = cases.front();
  if (timed.name != case_name(item.config) || holds_several_cases(document.at("benchmarks"))) {
    measured.failure = fmt::format(
        "the program ran more than the one case \"{}\"; each needs a name of its own, and main "
        "must leave the filter to the command line",
        case_name(item.config));
  } else if (timed.skipped) {
    measured.failure = fmt::format(
        "the case skipped itself ({}); keep it off this machine with run_config.gpu_types",
        timed.error);
  } else if (!timed.error.empty()) {
    measured.failure = "the case failed: " + timed.error;
  } else {
    for (auto const& spec : item.workload.metrics) {
      measured.readings.push_back(case_reading(spec, timed, item.config));
    }
    if (!timed.label.empty()) {
      measured.notes["label"] = timed.label;
    }
  }
}

}  // namespace perflane
