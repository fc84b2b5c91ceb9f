#include "runner/programs/command/program_run.hpp"

#include <algorithm>
#include <regex>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "runner/programs/command/adoption.hpp"
#include "runner/programs/command/fresh_results.hpp"
#include "runner/programs/command/invocation.hpp"
#include "gate/judge.hpp"
#include "runner/result_set.hpp"
#include "support/secrets.hpp"
#include "support/temporary_folder.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// The cause, as most programs give it: the last line of their errors, or else of their output.
std::string last_words(process_result const& ended) {
  auto const lines =
      split(trimmed(trimmed(ended.errors).empty() ? ended.output : ended.errors), '\n');
  return lines.empty() ? "" : ": " + without_secrets(trimmed(lines.back())).substr(0, 500);
}

void keep_picked(std::vector<saved_result>& results, std::string const& pick) {
  auto const all = result_ids(results);
  std::regex const expression{pick};
  std::erase_if(results, [&](saved_result const& result) {
    return !std::regex_search(result_id(result), expression);
  });
  if (results.empty()) {
    throw input_error{fmt::format("params.pick matches none of {}", fmt::join(all, ", "))};
  }
}

void require_distinct(std::vector<saved_result> const& results) {
  std::set<std::string> ids;
  std::set<cohort> cohorts;
  for (auto const& result : results) {
    if (!ids.insert(result_id(result)).second ||
        !cohorts.insert(cohort_in(*result.identity)).second) {
      throw input_error{fmt::format(
          "{} has the name or the identity of another; give each its own, or set params.pick",
          result_id(result))};
    }
  }
}

/// A misspelt limit would otherwise hold for ever.
void require_limited_metrics(std::vector<saved_result> const& results, policy const& limits) {
  std::set<std::string> metrics;
  for (auto const& result : results) {
    if (!result.measured.failure.empty()) {
      return;
    }
    for (auto const& metric : result.measured.readings) {
      metrics.insert(metric.spec.name);
    }
  }
  auto const require = [&](std::string const& metric) {
    if (!metrics.contains(metric)) {
      throw input_error{fmt::format("the config has a limit on {}, which none reports; {}", metric,
                                    suggest(metric, {metrics.begin(), metrics.end()}))};
    }
  };
  std::ranges::for_each(limits.static_limits, require, &static_limit::metric);
  for (auto const& entry : limits.overrides) {
    require(entry.first);
  }
}

std::vector<saved_result> written_results(invocation const& call, fresh_results const& files,
                                          process_result const& ended, saved_result const& plain) {
  std::vector<std::string> remarks;
  auto const note = [&](std::string const& remark) { remarks.push_back(remark); };
  auto results = call.results_are_printed ? parse_results(ended.output, "its output", {}, note)
                                          : files.read(note);
  if (call.pick) {
    keep_picked(results, *call.pick);
  }
  for (auto& result : results) {
    result = adopted(std::move(result), *plain.identity, plain.limits);
    if (!remarks.empty()) {
      result.measured.notes["remarks"] = fmt::format("{}", fmt::join(remarks, "; "));
    }
  }
  require_distinct(results);
  require_limited_metrics(results, plain.limits);
  return results;
}

bool breaks_a_limit(saved_result const& result) {
  return judge(result.measured, cohort_in(*result.identity), {}, result.limits).status ==
         status::regression;
}

/// A test program exits with an error when a result is wrong or past a limit. Such a result says
/// more than the status does.
bool explains_an_error(saved_result const& result) {
  return result.measured.is_broken() || breaks_a_limit(result);
}

std::vector<saved_result> results_of_ending(benchmark const& item, invocation const& call,
                                            fresh_results const& files, process_result const& ended,
                                            saved_result plain) {
  auto& measured = plain.measured;
  if (!ended.failure.empty()) {
    measured.failure = fmt::format("the program {}{}", ended.failure,
                                   ended.exit_code > 0 ? last_words(ended) : "");
  }
  if (!call.gives_results() && ended.failure.empty()) {
    measured.readings.push_back(make_reading(item.workload.metrics.front(), {ended.wall_s}));
    measured.notes["timing"] = "wall time, from the program's start to its exit";
  } else if (call.gives_results() && ended.exit_code >= 0) {
    try {
      auto results = written_results(call, files, ended, plain);
      for (auto& result : results) {
        note_config(result, item.config);
      }
      if (ended.failure.empty() || std::ranges::any_of(results, explains_an_error)) {
        return results;
      }
    } catch (std::exception const& error) {
      if (ended.failure.empty()) {
        measured.failure = fmt::format("the program gave no usable results: {}", error.what());
      }
    }
  }
  return {plain};
}

}  // namespace

std::vector<saved_result> run_program(benchmark const& item, saved_result const& plain) {
  temporary_folder const scratch;
  auto call = invocation_of(item, scratch.path());
  try {
    call.arguments.front() = program_of(call);
  } catch (input_error const& error) {
    auto failed = plain;
    failed.measured.failure = fmt::format("the program could not start: {}", error.what());
    return {failed};
  }
  fresh_results const files{call.results_glob};
  auto const ended = run_process(
      call.arguments, std::chrono::duration<double>{item.config.timeout_s}, call.setting);

  auto results = results_of_ending(item, call, files, ended, plain);
  auto const log = ended.log();
  for (auto& result : results) {
    auto& measured = result.measured;
    // Kept while all is well too, since the set of results may yet turn out to have changed.
    measured.log = log;
    if (!measured.check && measured.failure.empty() && ended.failure.empty()) {
      measured.check = {true, "only that the program exited with status 0"};
    }
  }
  return results;
}

}  // namespace perflane
