#include "cli/ab.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "ab/explain.hpp"
#include "cli/common.hpp"
#include "cli/terminal.hpp"
#include "record/git_state.hpp"
#include "report/results.hpp"
#include "soak/duration.hpp"
#include "support/secrets.hpp"
#include "support/text.hpp"

namespace perflane::cli {

std::optional<double> read_margin(std::string const& text) {
  if (text.empty()) {
    return std::nullopt;
  }
  bool const is_percent = text.ends_with('%');
  auto const number = parse_number(text.substr(0, text.size() - (is_percent ? 1 : 0)));
  // A bare 2 would be 200%, and was surely meant as 2%.
  if (!number || *number <= 0 || (!is_percent && *number >= 1)) {
    throw input_error{fmt::format(
        "--margin is \"{}\"; write a percentage such as 2%, or a fraction such as 0.02", text)};
  }
  return is_percent ? *number / 100 : *number;
}

double read_time_limit(std::string const& text) {
  constexpr double year_s = 365 * 86'400.0;
  auto const limit_s = soak::parse_duration(text);
  if (!limit_s || *limit_s > year_s) {
    throw input_error{
        fmt::format("--time-limit is \"{}\"; write a time such as 90s, 30m or 8h", text)};
  }
  return *limit_s;
}

chosen_sides::chosen_sides(options const& given, std::string const& base, std::string const& head,
                           runner& machine_runner)
    : both{given.command.empty()
               ? sides_of(
                     base, head,
                     given.configs.empty() ? std::nullopt : std::optional<fs::path>{given.configs},
                     machine_runner, tell)
               : sides_running({given.command, given.results, given.pattern}, base, head,
                               machine_runner, tell)},
      case_pairs{both.matching(given.command.empty() ? given.pattern : "")} {}

namespace {

/// The words that give another verb the same COMMAND; none if there is none.
std::vector<std::string> words_of_command(options const& given) {
  std::vector<std::string> words;
  if (given.command.empty()) {
    return words;
  }
  if (!given.pattern.empty()) {
    words.push_back(given.pattern);
  }
  if (!given.results.empty()) {
    words.push_back("--results=" + given.results);
  }
  words.emplace_back("--");
  std::ranges::transform(given.command, std::back_inserter(words), without_secrets);
  return words;
}

/// A commit is empty where its side is no revision.
record record_of_pair(draft made, provenance origin, std::string const& base_commit,
                      std::string const& head_commit) {
  if (!made.run.origin.run_source.empty()) {  // A bare Google Benchmark program has none.
    origin = made.run.origin;
  }
  if (origin.is_pull_request()) {
    fail_if_loosened(made.verdict);
  }
  if (origin.run_source == "scheduled_main") {
    origin.run_source = "unknown";  // It would be eligible, and nothing says that HEAD is main.
  }
  if (!head_commit.empty()) {
    set_commit(origin, head_commit, ".");
    origin.commit_is_dirty = false;
  }
  if (made.paired) {
    made.paired->base_commit = base_commit;
  }
  made.run.origin = std::move(origin);
  made.run.time = now();
  return made.as_record();
}

void add_outcomes(case_pair const& item, pairing done, ab_sides const& both,
                  provenance const& origin, std::vector<outcome>& outcomes) {
  auto const& subject = item.either();
  if (done.skip) {
    outcomes.push_back({.benchmark_id = subject.benchmark_id,
                        .gpu_work_was_due = subject.needs_gpu,
                        .skip = done.skip});
  }
  keep_chosen_results(item.result_pattern, subject.benchmark_id, done.verdicts);
  for (auto& made : done.verdicts) {
    auto const run =
        record_of_pair(std::move(made), origin, both.base.code.commit(), both.head.code.commit());
    tell(fmt::format("{}: {}", run.identity.benchmark_id, run.status_name()));
    outcomes.push_back({.benchmark_id = run.identity.benchmark_id,
                        .gpu_work_was_due = subject.needs_gpu,
                        .result = run});
  }
}

struct ab_options {
  std::string base;
  std::string head;
  std::string margin;
  std::string time_limit = "1h";
  pairing_settings pairing;
};

exit_status ab(options const& given, ab_options const& own) {
  auto settings = own.pairing;
  settings.terms.margin = read_margin(own.margin);
  settings.time_limit_s = read_time_limit(own.time_limit);
  auto const lanes = load_lanes(configs_folder(given));
  runner machine_runner{lanes, worker_catalog{}, {}, tell};  // It has no store.
  announce_lane(machine_runner.here(), lanes);

  auto const [both, case_pairs] = chosen_sides{given, own.base, own.head, machine_runner};
  std::vector<outcome> outcomes;
  auto const job_of = [&](case_pair const& item) {
    return pair_job{item.base, item.head, settings};
  };
  auto const key_of = [&](case_pair const& item) { return group_key_of_job(job_of(item)); };
  for (progress shown{case_pairs.size()}; auto const& group : process_groups(case_pairs, key_of)) {
    shown.start(group.front().either().benchmark_id, group.size());
    std::vector<pair_job> jobs(group.size());
    std::ranges::transform(group, jobs.begin(), job_of);
    auto const held = machine_runner.lock();
    for (auto item = group.begin(); auto& done : run_and_explain(jobs)) {
      add_outcomes(*item++, std::move(done), both, machine_runner.origin(), outcomes);
    }
  }
  auto reader = audience_of(given, venue::ab);
  reader.base = own.base;
  reader.head = own.head;
  reader.command = words_of_command(given);
  print_summary(given, outcomes, summary_of(outcomes, reader));
  return give_verdict(given, outcomes, errors_of({.must_pair = true}, outcomes));
}

void declare_ab(command_line& line) {
  auto const own = std::make_shared<ab_options>();
  auto& verb = line.add_verb("ab", "Run two builds in turn, and fail if the second is slower",
                             "ab main . gemm --margin 2%",
                             [own](options const& given) { return ab(given, *own); });
  verb.add_option("BASE", own->base,
                  "A git revision, a checkout, a build folder or a Google Benchmark program")
      ->required();
  verb.add_option("HEAD", own->head, "The same, with the change")->required();
  line.add_pattern(verb);
  line.add_command(verb);
  add_build_command(verb);
  verb.add_option(
      "--margin", own->margin,
      "The slowdown allowed, as 1% or 0.01; by default a config's threshold_percent, else 1%");
  verb.add_option("--max-pairs", own->pairing.terms.most_pairs,
                  "Pairs of processes for each benchmark")
      ->check(CLI::Range(3, 10'000))
      ->capture_default_str();
  verb.add_option("--time-limit", own->time_limit, "For each benchmark, as 90s, 30m or 2h")
      ->type_name("TIME")
      ->capture_default_str();
}

verb_registration const ab_verb{topic::judging, 1, declare_ab};

}  // namespace
}  // namespace perflane::cli
