#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "import/collect.hpp"
#include "report/advice.hpp"
#include "runner/calibration.hpp"
#include "runner/suite.hpp"

namespace perflane::cli {

/// Writes a line to standard error, which leaves standard output to results.
void tell(std::string const& message);

void print_records(std::span<record const> records);

/// Who reads this command's advice, with the options that a command in it must repeat.
[[nodiscard]] audience audience_of(options const& given, venue where);

/// Prints a summary, and with --json the records.
void print_summary(options const& given, std::span<outcome const> outcomes,
                   std::string const& summary);

/// The errors of a plan that no verdict holds; none if our caller settles it.
[[nodiscard]] std::vector<std::string> errors_of(plan const& wanted,
                                                 std::span<outcome const> outcomes);

/// Ends a run: prints `errors`, which fail it, and then the verdict. Returns the exit status.
[[nodiscard]] exit_status give_verdict(options const& given, std::span<outcome const> outcomes,
                                       std::vector<std::string> const& errors);

/// Prints `errors` and the verdict of a run whose exit status is known, and returns that.
exit_status print_verdict(options const& given, std::span<outcome const> outcomes,
                          std::vector<std::string> const& errors, exit_status ending);

/// `errors`, and one more if a baseline is required and an outcome has none.
[[nodiscard]] std::vector<std::string> with_missing_baselines(options const& given,
                                                              std::span<outcome const> outcomes,
                                                              std::vector<std::string> errors);

/// Says which lane this is, and throws if PERFLANE_LANE names another.
void announce_lane(machine const& here, lane_table const& lanes);

/// Warns of each device that the suite's configs name and nothing knows.
void tell_warnings(suite const& loaded, machine const& here);

/// What `given_results` reads, for a verb's help.
inline constexpr char const* result_file_kinds =
    "Our records, or other tools' results in any format that `import` reads";

/// The results in the files that the command line names. Throws input_error if any file is bad.
[[nodiscard]] collected_results given_results(options const& given, read_for purpose);

[[nodiscard]] fs::path store_folder(options const& given);
[[nodiscard]] fs::path configs_folder(options const& given);
/// For a verb about the machine: the shipped configs, unless an option or a variable names others.
/// A checkout's own do not hide them.
[[nodiscard]] fs::path named_or_shipped_configs(options const& given);
/// Whether --require-baseline or PERFLANE_REQUIRE_BASELINE is set.
[[nodiscard]] bool requires_baseline(options const& given);
/// The request to seed or accept. Throws input_error for a blank reason, and in a pull request.
[[nodiscard]] baseline_request request_for(options const& given, baseline_change change);

/// Calibrates the benchmarks that the pattern picks, and prints how each went.
[[nodiscard]] exit_status calibrate_lane(options const& given,
                                         calibration_settings const& settings);
/// The fraction that --margin gives; nothing for an empty text. Throws input_error.
[[nodiscard]] std::optional<double> read_margin(std::string const& text);
/// The seconds that --time-limit gives, up to a year. Throws input_error.
[[nodiscard]] double read_time_limit(std::string const& text);
/// Binds --runs to a verb.
void add_runs(CLI::App& verb, std::optional<int>& runs);

/// The benchmarks that the pattern picks. Throws input_error with every bad config's message, so
/// that nothing is measured until they are mended.
[[nodiscard]] std::vector<benchmark> chosen_benchmarks(options const& given,
                                                       worker_catalog const& workers,
                                                       lane_table const& lanes);

/// As matching(). The store tells which commands have given results whose names match.
[[nodiscard]] std::vector<benchmark> matching_pattern(options const& given,
                                                      std::vector<benchmark> benchmarks);

/// "Lane h100: NVIDIA H100 80GB HBM3", or that no GPU was found.
[[nodiscard]] std::string lane_line(machine const& target, lane_table const& lanes);

/// A suite's benchmarks. Throws input_error with every problem of the suite, if it has any.
[[nodiscard]] std::vector<benchmark> sound_benchmarks(suite loaded);

/// Adds `baseline withdraw`, `retire` and `mute`.
void declare_baseline_actions(command_line& line, CLI::App& parent);

/// `given` for a verb that takes files or else one PATTERN, with that in its place.
[[nodiscard]] options files_or_pattern(options given);

/// Adds the verbs that tell people of all lanes' results: `ci comment`, `issue` and `alert`.
void declare_ci_posts(command_line& line, CLI::App& parent);

}  // namespace perflane::cli
