#include <cmath>
#include <csignal>
#include <ctime>

#include <fmt/format.h>

#include "ab/git.hpp"
#include "ab/given_command.hpp"
#include "bisect/bisection.hpp"
#include "bisect/commit_graph.hpp"
#include "cli/common.hpp"
#include "cli/terminal.hpp"
#include "support/environment.hpp"
#include "support/interruption.hpp"
#include "support/json_text.hpp"

namespace perflane::cli {
namespace {

/// Sends this process SIGTERM after a time, so that a time limit ends a build as a signal does.
class termination_timer {
 public:
  explicit termination_timer(double seconds) {
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGTERM;
    itimerspec once{};
    once.it_value.tv_sec = std::lround(std::ceil(std::min(seconds, 1e9)));
    if (::timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0 ||
        ::timer_settime(timer_, 0, &once, nullptr) != 0) {
      throw_errno("cannot set the time limit");
    }
  }
  termination_timer(termination_timer const&) = delete;
  termination_timer& operator=(termination_timer const&) = delete;
  ~termination_timer() { ::timer_delete(timer_); }

 private:
  timer_t timer_{};
};

struct bisect_options {
  bisect::request asked;
  std::string margin;
  std::string time_limit;
};

exit_status bisect_range(options const& given, bisect_options const& own) {
  auto asked = own.asked;
  asked.pattern = given.pattern;
  asked.margin = read_margin(own.margin).value_or(default_margin);
  if (!given.configs.empty() || !environment("PERFLANE_CONFIGS").empty()) {
    asked.configs = configs_folder(given);
  }
  double const limit_s = own.time_limit.empty() ? HUGE_VAL : read_time_limit(own.time_limit);
  auto const lanes = load_lanes(configs_folder(given));
  runner machine_runner{lanes, worker_catalog{}, {}, tell};  // It has no store.
  announce_lane(machine_runner.here(), lanes);

  temporary_folder const own_configs;
  if (auto const root = checkout_root(); root && !given.command.empty()) {
    use_nearest_build();
    auto bad = checkout::of_commit({*root, ".", build_at_hand(*root)},
                                   bisect::required_commit(*root, asked.bad, "BAD"), tell);
    given_command const command{given.command, given.results, std::exchange(asked.pattern, "")};
    write_output(own_configs.path() / "command.json",
                 to_text(config_of(command, bad, machine_runner, tell)));
    asked.configs = own_configs.path();
  }

  interruption_scope const winding_up;
  termination_timer const timer{limit_s};
  auto const done = bisect::run_bisection(asked, machine_runner, tell);
  print_lines(given.as_json ? stderr : stdout, '\n' + in_words(done));
  if (given.as_json) {
    fmt::print("{}", to_text(as_json(done)));
  }
  return done.exit_status();
}

void declare_bisect(command_line& line) {
  auto const own = std::make_shared<bisect_options>();
  auto& verb = line.add_verb("bisect", "Find the commit that made a benchmark slower",
                             "bisect v1.2 main gemm",
                             [own](options const& given) { return bisect_range(given, *own); });
  verb.add_option("GOOD", own->asked.good, "A git revision from before the slowdown")->required();
  verb.add_option("BAD", own->asked.bad, "A later one that has it")->required();
  line.add_pattern(verb);
  line.add_command(verb);
  add_build_command(verb);
  verb.add_option("--margin", own->margin, "The smallest slowdown sought; by default 1%");
  verb.add_option("--max-pairs", own->asked.most_pairs, "Pairs of processes for each comparison")
      ->check(CLI::Range(3, 10'000))
      ->capture_default_str();
  verb.add_option("--time-limit", own->time_limit, "For the whole search, as 30m or 2h")
      ->type_name("TIME");
  verb.add_option("--suspect", own->asked.suspects, "A commit to try first; repeatable")
      ->type_name("COMMIT")
      ->allow_extra_args(false);
}

verb_registration const bisect_verb{topic::judging, 2, declare_bisect};

}  // namespace
}  // namespace perflane::cli
