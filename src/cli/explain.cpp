#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ab/git.hpp"
#include "cli/ab.hpp"
#include "cli/common.hpp"
#include "cli/terminal.hpp"
#include "runner/profiling.hpp"
#include "runner/result_set.hpp"
#include "support/json_text.hpp"
#include "support/search_pattern.hpp"

namespace perflane::cli {
namespace {

constexpr std::size_t most_causes_shown = 10;

/// Prints each explanation as it comes, or all of them as JSON at the end.
class explanation_printer {
 public:
  explicit explanation_printer(bool as_json) : as_json_{as_json} {}

  void add(std::string const& id, explanation const& found) {
    auto& document = documents_.emplace_back(json{{"benchmark_id", id}});
    document.update(as_json(found));
    all_were_explained_ = all_were_explained_ && found.obstacle.empty();
    auto text = one_line(id);
    if (found.obstacle.empty()) {
      text += fmt::format(": a profiled sample takes {} against {}, {:+.1f}%",
                          format_quantity(found.head_s, "s"), format_quantity(found.base_s, "s"),
                          100 * (found.head_s / found.base_s - 1));
    }
    for (auto const& line : found.in_words(most_causes_shown)) {
      text += "\n  " + one_line(line);
    }
    if (!found.timelines.empty()) {
      text += one_line(fmt::format("  For Perfetto: {}", fmt::join(found.timelines, " ")))
                  .insert(0, "\n");
    }
    print_lines(as_json_ ? stderr : stdout, text + '\n');
  }

  /// Fails unless something was explained, and nothing met an obstacle.
  [[nodiscard]] exit_status finish() const {
    if (as_json_) {
      fmt::print("{}", to_text(documents_));
    }
    if (documents_.empty()) {
      tell("error: nothing was profiled, since every benchmark skipped");
    }
    return all_were_explained_ && !documents_.empty() ? exit_status::passed
                                                      : exit_status::gate_failed;
  }

 private:
  bool as_json_;
  bool all_were_explained_ = true;
  json documents_ = json::array();
};

void tell_skip(std::string const& id, std::string const& why) {
  tell(one_line(fmt::format("Skipped {}: {}", id, why)));
}

void explain_sides(options const& given, std::string const& base_name, std::string const& head_name,
                   explanation_printer& printer) {
  auto const lanes = load_lanes(configs_folder(given));
  runner machine_runner{lanes, worker_catalog{}, {}, tell};  // It has no store.
  announce_lane(machine_runner.here(), lanes);
  auto const [both, case_pairs] = chosen_sides{given, base_name, head_name, machine_runner};
  for (progress shown{case_pairs.size()}; auto const& item : case_pairs) {
    auto const& id = item.either().benchmark_id;
    shown.start(id);
    auto const held = machine_runner.lock();
    if (item.base == nullptr || item.head == nullptr || item.head->is_machine_test) {
      tell_skip(id, "it is no benchmark of both sides' code");
    } else if (auto const why = item.head->skip_reason()) {
      tell_skip(id, why->text);
    } else {
      printer.add(id,
                  explain_difference(item.base->profiled, item.head->profiled, safe_file_name(id)));
    }
  }
}

/// The commit of a baseline's typical run, if this checkout has it and `run` is of other code.
std::optional<std::string> commit_of_baseline(history const& past, run_result const& run) {
  baseline const base{past.records, run.identity.cohort};
  auto const root = checkout_root();
  if (!root || base.records().empty()) {
    return std::nullopt;
  }
  std::map<std::string, double> medians;
  for (auto const& each : run.measured.readings) {
    if (auto const median = base.median_of(each.spec.name); each.spec.gated && median > 0.0) {
      medians[each.spec.name] = *median;
    }
  }
  auto const& origin = nearest_run(base.records(), medians).origin;
  bool const is_same_code = origin.commit == run.origin.commit && !run.origin.commit_is_dirty;
  return origin.commit_is_dirty || is_same_code ? std::nullopt : commit_of(*root, origin.commit);
}

void explain_from_baselines(options given, explanation_printer& printer) {
  worker_catalog const workers;
  auto const lanes = load_lanes(configs_folder(given));
  auto const benchmarks = chosen_benchmarks(given, workers, lanes);
  runner machine_runner{lanes, workers, store_folder(given), tell};
  announce_lane(machine_runner.here(), lanes);
  std::map<std::string, std::vector<std::string>> unprofiled;  // patterns, by the baseline's commit
  for (progress shown{benchmarks.size()}; auto const& item : benchmarks) {
    auto const& id = item.config.benchmark_id;
    shown.start(id);
    auto const held = machine_runner.lock();
    if (auto const why = machine_runner.why_not_now(item)) {
      tell_skip(id, why->text);
      continue;
    }
    // Only a run tells the identity of a command's results, and so their baseline.
    auto const first = machine_runner.measure_once(item.with_counts(one_sample)).front();
    auto const past = machine_runner.records().history_of(first.identity);
    auto const* const stored = stored_profile(past, first.identity.cohort);
    if (first.measured.is_broken()) {
      printer.add(id, {.obstacle = first.measured.fault()});
    } else if (auto const commit =
                   stored == nullptr ? commit_of_baseline(past, first) : std::nullopt) {
      unprofiled[*commit].push_back('^' + as_literal_pattern(id) + '$');
    } else if (item.config.listed) {
      printer.add(id, {.obstacle = "a case with no config of its own stores no profile; give "
                                   "`perflane explain` a BASE and a HEAD"});
    } else {
      printer.add(id,
                  explain_from(stored, profiled(item, machine_runner, first.measured.timed_s), id));
    }
  }
  for (auto const& [commit, patterns] : unprofiled) {
    tell(fmt::format("The baseline has no profile, so its commit {:.12} is BASE.", commit));
    given.pattern = fmt::to_string(fmt::join(patterns, "|"));
    explain_sides(given, commit, ".", printer);
  }
}

exit_status explain(options given, std::vector<std::string> const& words) {
  if (words.size() == 1 && !given.command.empty()) {
    throw input_error{"a COMMAND has no baseline; give BASE and HEAD before --"};
  }
  given.pattern = words.size() == 2 ? "" : words.back();
  if (auto const root = checkout_root(); words.size() == 1 && root && commit_of(*root, words[0])) {
    tell(one_line(
        fmt::format("{0} is taken as a PATTERN; for the revision, give `{0} .`", words[0])));
  }
  explanation_printer printer{given.as_json};
  if (words.size() == 1) {
    explain_from_baselines(given, printer);
  } else {
    explain_sides(given, words[0], words[1], printer);
  }
  return printer.finish();
}

void declare_explain(command_line& line) {
  auto const words = std::make_shared<std::vector<std::string>>();
  auto& verb = line.add_verb("explain", "Say which kernels or functions have become slower",
                             "explain main . wan-t2v",
                             [words](options const& given) { return explain(given, *words); });
  verb.add_option("WHAT", *words,
                  "BASE HEAD [PATTERN], with sides as for `ab`; or PATTERN, against the baseline")
      ->expected(1, 3)
      ->required();
  line.add_command(verb);
  add_build_command(verb);
}

verb_registration const explain_verb{topic::judging, 2, declare_explain};

}  // namespace
}  // namespace perflane::cli
