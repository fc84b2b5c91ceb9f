#include <algorithm>

#include <fmt/format.h>

#include "cli/common.hpp"
#include "report/results.hpp"
#include "runner/selection.hpp"
#include "soak/duration.hpp"
#include "soak/report.hpp"
#include "soak/soak_loop.hpp"
#include "support/interruption.hpp"

namespace perflane::cli {
namespace {

struct soak_options {
  int runs = 0;
  std::optional<std::string> duration;
  std::string prometheus = environment(soak::prometheus_variable);
};

soak_length length_asked(soak_options const& own) {
  soak_length given{.runs = own.runs > 0 ? std::optional{own.runs} : std::nullopt};
  if (own.duration) {
    given.duration_s = soak::parse_duration(*own.duration);
    if (!given.duration_s) {
      throw input_error{
          fmt::format("--duration is \"{}\"; write a time such as 90s, 30m or 8h", *own.duration)};
    }
  }
  return given;
}

/// The highest tier that runs. Whoever names only benchmarks of a higher tier wants them to run.
tier tier_to_soak(options const& given, std::span<benchmark const> benchmarks) {
  auto const highest = chosen_tier();
  bool const all_are_above = std::ranges::all_of(
      benchmarks, [&](benchmark const& item) { return item.config.tier > highest; });
  return !given.pattern.empty() && all_are_above ? tier::soak : highest;
}

exit_status soak_benchmarks(options const& given, soak_options const& own) {
  auto const length = length_asked(own);
  if (own.prometheus == "-") {
    throw input_error{"--prometheus needs the name of a file, which the soak keeps up to date"};
  }
  worker_catalog const workers;
  auto const lanes = load_lanes(configs_folder(given));
  auto const benchmarks = chosen_benchmarks(given, workers, lanes);
  runner machine_runner{lanes, workers, store_folder(given), tell};
  announce_lane(machine_runner.here(), lanes);

  auto const outcomes = soak::repeat(machine_runner, benchmarks,
                                     {.length = length,
                                      .highest_tier = tier_to_soak(given, benchmarks),
                                      .notify = tell,
                                      .prometheus = own.prometheus});
  auto const reports = soak::reports_of(outcomes);
  print_summary(given, outcomes, reports + summary_of(outcomes, audience_of(given, venue::run)));
  if (reports.empty()) {
    return print_verdict(given, outcomes,
                         {"nothing was measured, so nothing is known to be stable"},
                         was_interrupted() ? exit_status::machine_unfit : exit_status::gate_failed);
  }
  return give_verdict(given, outcomes, errors_of(machine_runner.planned(), outcomes));
}

void declare_soak(command_line& line) {
  auto const own = std::make_shared<soak_options>();
  auto& verb = line.add_verb("soak", "Repeat in fresh processes, and report what is unstable",
                             "soak '^wan-t2v' --duration 8h",
                             [own](options const& given) { return soak_benchmarks(given, *own); });
  line.add_pattern(verb);
  verb.add_option("--runs", own->runs,
                  fmt::format("Processes for each benchmark; by default its config's, else {}",
                              soak::default_runs))
      ->check(CLI::Range(1, soak_length::most_runs));
  verb.add_option("--duration", own->duration, "For all of them together, as 90s, 30m or 8h")
      ->type_name("TIME");
  verb.add_option("--prometheus", own->prometheus,
                  fmt::format("Keep this export up to date ({})", soak::prometheus_variable))
      ->type_name("FILE");
}

verb_registration const soak_verb{topic::measuring, 2, declare_soak};

}  // namespace
}  // namespace perflane::cli
