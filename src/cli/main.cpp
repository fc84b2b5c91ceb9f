// The `perflane` command: its options, and the one place where errors become exit statuses.

#include <cstdio>
#include <functional>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/common.hpp"

namespace perflane::cli {
namespace {

class command_line {
 public:
  command_line() {
    app_.set_version_flag("--version", "perflane " PERFLANE_VERSION);
    app_.footer(
        "Exit status: 0 passed; 1 the gate failed; 2 bad usage or input; 3 the machine was unfit.");
    app_.require_subcommand(0, 1);
    add_shared_options(app_);
    add_machine_verbs();
    add_measuring_verbs();
    add_comparing_verbs();
    add_baseline_verbs();
  }

  exit_status execute(int argc, char const* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (CLI::ParseError const& error) {
      return app_.exit(error) == 0 ? exit_status::passed : exit_status::bad_input;
    }
    if (!chosen_) {
      tell(app_.help());
      return exit_status::bad_input;
    }
    return chosen_(given_);
  }

 private:
  using action = std::function<exit_status(options const&)>;

  void add_shared_options(CLI::App& app) {
    app.add_flag_callback(
        "--json", [this] { given_.as_json = true; }, "Print only JSON on standard output");
    app.add_option("--store", given_.store, "The folder of records (PERFLANE_STORE)")
        ->type_name("DIR");
    app.add_option("--configs", given_.configs, "The folder of configs (PERFLANE_CONFIGS)")
        ->type_name("DIR");
  }

  CLI::App& add_verb(CLI::App& parent, std::string const& name, std::string const& summary,
                     std::string const& example, action const& work) {
    auto& verb = *parent.add_subcommand(name, summary);
    verb.footer("Example: perflane " + example);
    verb.callback([this, work] { chosen_ = work; });
    add_shared_options(verb);
    return verb;
  }

  void add_pattern(CLI::App& verb) {
    verb.add_option("PATTERN", given_.pattern, "A regular expression on ids and labels");
  }

  void add_require_baseline(CLI::App& verb) {
    verb.add_flag("--require-baseline", given_.require_baseline,
                  "Fail where there is no baseline (PERFLANE_REQUIRE_BASELINE)");
  }

  void add_files(CLI::App& verb) {
    verb.add_option("FILE", given_.files,
                    "Our records, FastVideo's results or Google Benchmark's JSON")
        ->required();
  }

  void add_machine_verbs() {
    auto& examine =
        add_verb(app_, "doctor", "This machine: its lane, identity, telemetry and problems",
                 "doctor --json", doctor);
    auto& listing = add_verb(app_, "list", "Each benchmark, and whether it runs here or why not",
                             "list gemm --machine spark.json", list);
    for (auto* const verb : {&examine, &listing}) {
      verb->add_option("--machine", given_.machine_file,
                       "Answer for the machine that this file describes")
          ->type_name("FILE");
    }
    add_pattern(listing);
    listing.add_flag("--ctest", given_.for_ctest)->group("");  // Hidden: for test discovery.
  }

  void add_measuring_verbs() {
    auto& running =
        add_verb(app_, "run", "Measure, judge and record", "run '^gemm-(fp16|bf16)$'", run);
    add_pattern(running);
    add_require_baseline(running);

    auto& calibrating = add_verb(app_, "calibrate",
                                 "Measure in fresh processes and, if they agree, seed the baseline",
                                 "calibrate memory --reason 'new runner'", calibrate);
    add_pattern(calibrating);
    calibrating.add_option("--runs", given_.runs, "Processes for each benchmark")
        ->check(CLI::Range(2, 1000))
        ->capture_default_str();
    add_audit_options(calibrating);
  }

  void add_comparing_verbs() {
    auto& comparing = add_verb(app_, "compare", "Judge saved results against the store",
                               "compare results/perf_*.json --save", compare);
    add_files(comparing);
    add_require_baseline(comparing);
    comparing.add_flag("--save", given_.save, "Add the records to the store");

    auto& pairing = add_verb(app_, "ab", "Run two builds in turn, and fail if the second is slower",
                             "ab ../main/build build gemm --margin 2%", ab);
    pairing
        .add_option("BASE", given_.base, "A build folder, a checkout or a Google Benchmark program")
        ->required();
    pairing.add_option("HEAD", given_.head, "The same, with the change")->required();
    add_pattern(pairing);
    pairing.add_option(
        "--margin", given_.margin,
        "The slowdown allowed, as 1% or 0.01; by default a config's threshold_percent, else 1%");
    pairing
        .add_option("--max-pairs", given_.pairing.max_pairs,
                    "Pairs of processes for each benchmark")
        ->check(CLI::Range(3, 10'000))
        ->capture_default_str();
    pairing.add_option("--time-limit", given_.pairing.time_limit_s, "Seconds for each benchmark")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
  }

  CLI::Option& add_audit_options(CLI::App& verb) {
    verb.add_option("--operator", given_.operator_name, "Who decided; by default, this user");
    return *verb.add_option("--reason", given_.reason, "Why; kept with the baseline");
  }

  void add_baseline_verbs() {
    auto& parent = *app_.add_subcommand("baseline", "Seed, move or show baselines");
    parent.require_subcommand(1);
    add_shared_options(parent);
    auto const changing = [](baseline_change change) {
      return [change](options const& given) { return change_baseline(given, change); };
    };
    for (auto* const verb :
         {&add_verb(parent, "seed", "Make these runs their cohorts' first baseline",
                    "baseline seed runs.json --reason 'new runner'",
                    changing(baseline_change::seed)),
          &add_verb(parent, "accept", "Move baselines to these runs, after an intended shift",
                    "baseline accept runs.json --reason 'exact rounding costs 9%'",
                    changing(baseline_change::accept))}) {
      add_files(*verb);
      add_audit_options(*verb).required();
    }
    add_verb(parent, "show", "The baselines in force", "baseline show --json", show_baselines);
  }

  CLI::App app_{"GPU performance as tests: measure, check the output, and judge against history.",
                "perflane"};
  options given_;
  action chosen_;
};

exit_status report(std::exception const& error, exit_status status) {
  std::fflush(stdout);
  tell(std::string{"error: "} + error.what());
  return status;
}

}  // namespace
}  // namespace perflane::cli

// NOLINTNEXTLINE(bugprone-exception-escape): only if standard error cannot be written.
int main(int argc, char** argv) {
  using perflane::exit_status;
  namespace cli = perflane::cli;
  try {
    auto const status = cli::command_line{}.execute(argc, argv);
    if (std::fflush(stdout) != 0) {
      perflane::throw_errno("cannot write the output");
    }
    return static_cast<int>(status);
  } catch (perflane::input_error const& error) {
    return static_cast<int>(cli::report(error, exit_status::bad_input));
  } catch (std::exception const& error) {
    return static_cast<int>(cli::report(error, exit_status::gate_failed));
  }
}
