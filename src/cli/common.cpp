#include "cli/common.hpp"

#include <pwd.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/terminal.hpp"
#include "record/record_json.hpp"
#include "report/results.hpp"
#include "runner/selection.hpp"
#include "store/store.hpp"
#include "support/environment.hpp"
#include "support/json_text.hpp"

namespace perflane::cli {
namespace {

std::string user_name() {
  for (auto const* const variable : {"GITHUB_ACTOR", "USER"}) {
    if (auto name = environment(variable); !name.empty()) {
      return name;
    }
  }
  auto const* const account = ::getpwuid(::getuid());  // NOLINT(concurrency-mt-unsafe): one caller.
  return account == nullptr ? "unknown" : account->pw_name;
}

}  // namespace

void tell(std::string const& message) { print_lines(stderr, printable(message) + '\n'); }

void print_records(std::span<record const> records) { fmt::print("{}", to_text(to_json(records))); }

audience audience_of(options const& given, venue where) {
  auto reader = audience_in_environment(where);
  for (auto const& [option, value] : {std::pair{"--store", given.store},
                                      {"--configs", given.configs},
                                      {"--project", environment("PERFLANE_PROJECT")}}) {
    if (!value.empty()) {
      reader.options.insert(reader.options.end(), {option, value});
    }
  }
  return reader;
}

void print_summary(options const& given, std::span<outcome const> outcomes,
                   std::string const& summary) {
  print_lines(given.as_json ? stderr : stdout, '\n' + summary);
  if (given.as_json) {
    print_records(records_of(outcomes));
    std::fflush(stdout);
  }
}

std::vector<std::string> errors_of(plan const& wanted, std::span<outcome const> outcomes) {
  auto const found = caller_settles() ? settlement{} : settle(wanted, outcomes);
  for (auto const& warning : found.warnings) {
    tell("warning: " + warning);
  }
  return found.errors();
}

std::vector<std::string> with_missing_baselines(options const& given,
                                                std::span<outcome const> outcomes,
                                                std::vector<std::string> errors) {
  if (requires_baseline(given) &&
      std::ranges::count(outcomes, status::calibration_needed, &outcome::status) > 0) {
    errors.emplace_back(
        "a baseline is required, by --require-baseline or PERFLANE_REQUIRE_BASELINE");
  }
  return errors;
}

exit_status give_verdict(options const& given, std::span<outcome const> outcomes,
                         std::vector<std::string> const& errors) {
  return print_verdict(given, outcomes, errors,
                       worse(worst_of(outcomes, false),
                             errors.empty() ? exit_status::passed : exit_status::gate_failed));
}

exit_status print_verdict(options const& given, std::span<outcome const> outcomes,
                          std::vector<std::string> const& errors, exit_status ending) {
  for (auto const& error : errors) {
    tell("error: " + error);
  }
  print_lines(given.as_json ? stderr : stdout, verdict_line(outcomes, ending, errors));
  return ending;
}

options files_or_pattern(options given) {
  if (given.files.size() != 1 || lower_case(given.files.front()).ends_with(".json")) {
    return given;
  }
  auto const word = given.files.front();
  std::error_code too_long;
  bool const is_bare_folder =
      fs::is_directory(word, too_long) && word.find('/') == std::string::npos;
  // A benchmark may share its name with the folder of its sources.
  if (!fs::exists(word, too_long) || (is_bare_folder && find_json_files(word).empty())) {
    given.files.clear();
    given.pattern = word;
  } else if (is_bare_folder) {
    tell(one_line(
        fmt::format("{0} is taken as a folder of results; as a PATTERN, write '({0})'", word)));
  }
  return given;
}

void announce_lane(machine const& here, lane_table const& lanes) {
  if (auto const problem = wrong_lane(here, lanes)) {
    throw std::runtime_error{*problem};
  }
  tell(lane_line(here, lanes));
}

void tell_warnings(suite const& loaded, machine const& here) {
  for (auto const& warning : loaded.warnings(here)) {
    tell("warning: " + warning);
  }
}

collected_results given_results(options const& given, read_for purpose) {
  auto found = collect_results(given.files, detect_provenance(), tell, purpose);
  if (!found.problems.empty()) {
    throw input_error{fmt::format("{}", fmt::join(found.problems, "\nerror: "))};
  }
  place_in_lanes(found.results, configs_folder(given));
  return found;
}

fs::path store_folder(options const& given) {
  return given.store.empty() ? default_store_folder() : fs::path{given.store};
}

fs::path configs_folder(options const& given) {
  return given.configs.empty() ? default_configs_folder() : fs::path{given.configs};
}

fs::path named_or_shipped_configs(options const& given) {
  bool const is_named =
      !given.configs.empty() || !environment("PERFLANE_CONFIGS").empty() || chosen_project_file();
  return is_named ? configs_folder(given) : shipped_configs();
}

bool requires_baseline(options const& given) {
  return baseline_requirement().value_or(false) || given.require_baseline;
}

baseline_request request_for(options const& given, baseline_change change) {
  if (trimmed(given.reason).empty()) {
    throw input_error{"--reason is blank; say why, since it is kept with the baseline"};
  }
  if (detect_provenance().is_pull_request()) {
    throw input_error{"a pull request never moves a baseline; do this on main or locally"};
  }
  return {.change = change,
          .reason = given.reason,
          .operator_name = given.operator_name.empty() ? user_name() : given.operator_name,
          .time = now()};
}

std::vector<benchmark> sound_benchmarks(suite loaded) {
  std::vector<std::string> messages;
  for (auto const& problem : loaded.problems) {
    messages.push_back(problem.message);
  }
  if (!messages.empty()) {
    throw input_error{fmt::format("{}", fmt::join(messages, "\nerror: "))};
  }
  return std::move(loaded.benchmarks);
}

std::vector<benchmark> chosen_benchmarks(options const& given, worker_catalog const& workers,
                                         lane_table const& lanes) {
  return matching_pattern(given,
                          sound_benchmarks(load_suite(configs_folder(given), workers, lanes)));
}

std::vector<benchmark> matching_pattern(options const& given, std::vector<benchmark> benchmarks) {
  auto const is_chosen = pattern_filter(given.pattern);
  std::set<std::string> giving_results;
  if (!given.pattern.empty() && std::ranges::none_of(benchmarks, [&](benchmark const& item) {
        return is_chosen(item.config.benchmark_id, item.labels);
      })) {
    std::map<std::string, std::string> config_ids;
    store{store_folder(given), tell}.for_each(
        [&](record_summary const& run) { config_ids[run.benchmark_id] = run.config_id; });
    for (auto const& [name, config_id] : config_ids) {
      if (is_chosen(name, {})) {
        giving_results.insert(config_id);
      }
    }
  }
  return matching(std::move(benchmarks), given.pattern, giving_results);
}

std::string lane_line(machine const& target, lane_table const& lanes) {
  if (!target.gpus.empty()) {
    return fmt::format("Lane {}: {}", lanes.lane_of(target), target.gpus.front().name);
  }
  return target.gpu_problem.empty() ? "Lane cpu: no GPU was found, so only host benchmarks run"
                                    : "Lane cpu: " + target.gpu_problem;
}

}  // namespace perflane::cli
