#include <chrono>
#include <cstdlib>
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ab/checkout.hpp"
#include "ab/git.hpp"
#include "ci/job.hpp"
#include "ci/lane_result.hpp"
#include "cli/common.hpp"
#include "profile/profiler.hpp"
#include "report/results.hpp"
#include "runner/project.hpp"
#include "runner/runner.hpp"
#include "runner/selection.hpp"
#include "soak/duration.hpp"
#include "support/environment.hpp"

namespace perflane::cli {
namespace {

struct ci_options {
  std::string lane = environment("PERFLANE_LANE");
  std::string remote = environment("PERFLANE_REMOTE");
  std::string build;
  std::string out = "perflane-results";
  double retry_pause_s = 60;
  std::string bisect_limit = "1h";
  std::string duration;
};

using job_work = std::function<void(ci::job_setting const&, ci::lane_result&)>;

/// Makes the build folder of a fresh checkout, if its CMake code calls perflane_add_tests().
void build_if_absent(fs::path const& build) {
  if (auto const root = checkout_root(); root && !fs::exists(build)) {
    if (checkout head{{*root, ".", build}, *root, tell}; head.can_build() && head.uses_perflane()) {
      head.build();
    }
  }
}

/// `usual_tier` holds unless PERFLANE_TIER is set.
ci::job_setting job_for(options const& given, ci_options const& own, tier usual_tier) {
  auto const chosen_project = chosen_project_file();
  auto const usual_build = chosen_project ? chosen_project->parent_path() : "build";
  auto const build = fs::absolute(own.build.empty() ? usual_build : fs::path{own.build});
  if (own.build.empty()) {
    build_if_absent(build);
  }
  auto const project = chosen_project ? chosen_project : find_project_file(build);
  bool const configs_were_named =
      !given.configs.empty() || !environment("PERFLANE_CONFIGS").empty();
  auto const highest = environment("PERFLANE_TIER").empty() ? usual_tier : chosen_tier();
  ci::job_setting job{
      .tier = std::string{tier_names[highest]},
      .build = build,
      .project = project.value_or(""),
      .store = fs::absolute(store_folder(given)),
      .configs = project && !configs_were_named ? *project : fs::absolute(configs_folder(given)),
      .configs_were_named = configs_were_named,
      .notify = tell};
  if (auto const root = checkout_root();
      root && !project && !configs_were_named &&
      checkout{{*root, ".", build}, *root, tell}.uses_perflane() && ci::has_only_commands(job)) {
    throw input_error{fmt::format(
        "the project calls perflane_add_tests(), but {} has none of those benchmarks; configure it "
        "with the option that they need, or give --configs to gate only commands",
        build.string())};
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet.
  ::setenv(build_folder_variable, build.c_str(), 1);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): as above.
  ::setenv(timelines_variable, fs::absolute(fs::path{own.out} / "timelines").c_str(), 0);
  if (own.lane.empty()) {
    throw input_error{
        "give this machine's lane by --lane or PERFLANE_LANE; `perflane doctor` names it"};
  }
  job.lane = load_lanes(job.configs).named(own.lane, "--lane or PERFLANE_LANE");
  return job;
}

exit_status do_job(options const& given, ci_options const& own, tier usual_tier,
                   bool require_baseline, job_work const& work) {
  auto const job = job_for(given, own, usual_tier);
  // A pull request's code is not trusted with a token that can write the history.
  ci::history_setting const history{
      .remote = own.remote.empty() ? std::nullopt : std::optional{parse_remote(own.remote)},
      .policy = chosen_upload_policy(
          detect_provenance().is_pull_request() ? upload_policy::never : upload_policy::always)};
  if (history.remote) {  // A verdict that needs packed records fetches them from there.
    auto const& remote = *history.remote;
    ::setenv("PERFLANE_REMOTE", (remote.is_hugging_face() ? remote.name : remote.url).c_str(), 1);
  }
  if (std::error_code error; !fs::create_directories(own.out, error) && error) {
    throw input_error{fmt::format("--out {} cannot be made: {}", own.out, error.message())};
  }
  auto const reader = audience_of(given, venue::ci);
  auto result = ci::run_job(job, history, [&](auto& filled) { work(job, filled); });
  result.configs = given.configs;
  result.build_command = reader.build_command;
  ci::write_artifacts(result, load_lanes(job.configs), require_baseline, own.out);

  print_summary(given, result.outcomes,
                result.outcomes.empty() ? "" : summary_of(result.outcomes, reader));
  for (auto const& note : result.notes) {
    tell(note);
  }
  for (auto const& [change, benchmarks] : result.loosened) {
    tell(
        fmt::format("warning: the gate is looser for {}: {}", fmt::join(benchmarks, ", "), change));
  }
  return print_verdict(given, result.outcomes, result.problems, result.status);
}

exit_status gate_job(options const& given, ci_options const& own) {
  auto const origin = detect_provenance();
  bool const is_main = origin.is_scheduled_main();
  auto const bisect_limit_s = soak::parse_duration(own.bisect_limit);
  if (!bisect_limit_s && own.bisect_limit != "0") {
    throw input_error{fmt::format("--bisect-limit is \"{}\"; write a time such as 30m or 2h, or 0",
                                  own.bisect_limit)};
  }
  ci::gate_setting const gate{.origin = origin,
                              .require_baseline = requires_baseline(given),
                              .retry_pause = std::chrono::duration<double>{own.retry_pause_s}};
  return do_job(given, own, is_main ? tier::nightly : tier::pr, gate.require_baseline,
                [&](auto const& job, auto& result) {
                  if (origin.is_pull_request() && environment("PERFLANE_BASE").empty()) {
                    result.notes.emplace_back(
                        "There is no `--base`, so nothing was paired, and only the baselines say "
                        "what is due.");
                  }
                  ci::run_gate(job, gate, result);
                  if (is_main && bisect_limit_s) {
                    ci::bisect_regressions(job, *bisect_limit_s, result);
                  }
                });
}

exit_status baseline_job(options const& given, ci_options const& own, baseline_change change) {
  auto const request = request_for(given, change);
  return do_job(given, own, tier::nightly, false, [&](auto const& job, auto& result) {
    ci::change_baselines(job, given.pattern, request, result);
  });
}

exit_status soak_job(options const& given, ci_options const& own) {
  return do_job(given, own, tier::soak, false, [&](auto const& job, auto& result) {
    ci::run_soak(job, given.pattern, own.duration, result);
  });
}

void add_job_options(CLI::App& verb, ci_options& own) {
  verb.add_option("--lane", own.lane, "The lane that this machine must be in (PERFLANE_LANE)")
      ->type_name("NAME");
  verb.add_option("--remote", own.remote, "The history to pull and push (PERFLANE_REMOTE)")
      ->type_name("URL");
  verb.add_option("--build", own.build,
                  "The build folder; by default that of --project, else build")
      ->type_name("DIR");
  verb.add_option("--out", own.out, "For the summary, JUnit and the records")
      ->type_name("DIR")
      ->capture_default_str();
}

void declare_ci(command_line& line) {
  auto const own = std::make_shared<ci_options>();
  auto& gate =
      line.add_verb("ci", "A CI job's whole work: pull, run the lane, retry, summarise, push",
                    "ci --lane gb10 --base origin/main",
                    [own](options const& given) { return gate_job(given, *own); });
  add_job_options(*gate.require_subcommand(0, 1), *own);
  line.add_require_baseline(gate);
  add_base_options(gate);
  gate.add_option("--retry-pause", own->retry_pause_s, "Seconds before an unfit machine's retry")
      ->check(CLI::Range(0, 86'400))
      ->capture_default_str();
  gate.add_option("--bisect-limit", own->bisect_limit,
                  "For all bisections of a scheduled run of main; 0 for none")
      ->type_name("TIME")
      ->capture_default_str();

  auto const changing = [own](baseline_change change) {
    return [own, change](options const& given) { return baseline_job(given, *own, change); };
  };
  auto& calibrate = line.add_verb(
      gate, "calibrate", "Pull, seed the baselines that the lane lacks, and push",
      "ci calibrate --lane gb10 --reason 'new runner'", changing(baseline_change::seed));
  auto& accept = line.add_verb(
      gate, "accept", "Pull, move the baseline of whatever has regressed, and push",
      "ci accept gemm --lane gb10 --reason 'exact rounding'", changing(baseline_change::accept));
  auto& soak = line.add_verb(gate, "soak", "Pull, soak the soak tier or PATTERN, and push",
                             "ci soak --lane gb10 --duration 4h",
                             [own](options const& given) { return soak_job(given, *own); });
  for (auto* const verb : {&calibrate, &accept, &soak}) {
    add_job_options(*verb, *own);
    line.add_pattern(*verb);
  }
  line.add_reason(calibrate).required();
  line.add_reason(accept).required();
  soak.add_option("--duration", own->duration, "For all of them together, as 30m or 8h")
      ->type_name("TIME");
  declare_ci_posts(line, gate);
}

verb_registration const ci_verbs{topic::judging, 3, declare_ci};

}  // namespace
}  // namespace perflane::cli
