#include "import/importer.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "formats/foreign_result.hpp"
#include "gate/judge.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// How much of a time a spreadsheet may have cut off, going by what is left.
std::chrono::microseconds resolution_of(instant time) {
  if (time == std::chrono::floor<std::chrono::days>(time)) {
    return std::chrono::days{1};
  }
  if (time == std::chrono::floor<std::chrono::minutes>(time)) {
    return std::chrono::minutes{1};
  }
  return time == std::chrono::floor<std::chrono::seconds>(time)
             ? std::chrono::microseconds{std::chrono::seconds{1}}
             : std::chrono::milliseconds{100};
}

bool are_alike_times(instant one, instant other) {
  auto const [earlier, later] = std::minmax(one, other);
  return earlier > later - std::max(resolution_of(one), resolution_of(other));
}

/// Whether one is the other to three significant digits or more.
bool are_alike_figures(double one, double other) {
  for (int digits = 3; digits < 7; ++digits) {
    auto const rounded = [&](double value) {
      return parse_number(fmt::format("{:.{}g}", value, digits));
    };
    if (rounded(one) == other || rounded(other) == one) {
      return true;
    }
  }
  return std::abs(one - other) <= 1e-6 * std::abs(one);
}

bool have_same_figures(record_summary const& run, record_summary const& past, bool may_be_rounded) {
  return (may_be_rounded || run.metrics.size() == past.metrics.size()) &&
         std::ranges::all_of(run.metrics, [&](metric_summary const& item) {
           auto const same = std::ranges::find_if(past.metrics, [&](metric_summary const& other) {
             return other.spec.name == item.spec.name;
           });
           if (may_be_rounded && !item.spec.gated) {
             return true;
           }
           return same != past.metrics.end() &&
                  (may_be_rounded ? are_alike_figures(item.value, same->value)
                                  : item.value == same->value);
         });
}

/// Whether two runs share a cohort, allowing for a file that names no GPU and was once read beside
/// another that does.
bool are_of_one_cohort(record_summary const& run, record_summary const& past) {
  bool const only_one_knows = (run.gpu_type == unknown_gpu) != (past.gpu_type == unknown_gpu);
  return run.cohort == past.cohort ||
         (only_one_knows && run.cohort.names_same_work(past.cohort) &&
          run.cohort.recipe_fingerprint == past.cohort.recipe_fingerprint);
}

}  // namespace

known_runs::known_runs(store const& records, std::span<run_result const> results) {
  std::set<std::string> wanted;
  for (auto const& result : results) {
    wanted.insert(result.identity.benchmark_id);
    records.unpack_at(result.identity.cohort, result.time);
  }
  records.for_each([&](record_summary const& past) {
    if (wanted.contains(past.benchmark_id)) {
      by_benchmark_.emplace(past.benchmark_id, past);
    }
  });
}

bool known_runs::holds(record const& run, run_result const& source) const {
  auto const summary = summarize(run);
  auto const [first, last] = by_benchmark_.equal_range(run.identity.benchmark_id);
  return std::any_of(first, last, [&](auto const& entry) {
    auto const& past = entry.second;
    bool const is_same_time = source.is_undated || run.time == past.time ||
                              (source.may_be_rounded && are_alike_times(run.time, past.time));
    // Without a cohort, only the name of the GPU tells two machines apart.
    bool const is_same_gpu = summary.cohort.is_complete() || summary.gpu_type == past.gpu_type;
    return is_same_time && summary.machine_id == past.machine_id && is_same_gpu &&
           are_of_one_cohort(summary, past) &&
           have_same_figures(summary, past, source.may_be_rounded);
  });
}

void known_runs::add(record const& run) {
  by_benchmark_.emplace(run.identity.benchmark_id, summarize(run));
}

provenance origin_of_imports(provenance const& here) {
  return here.is_pull_request() ? provenance{.run_source = "pr", .pr_number = here.pr_number}
                                : provenance{.run_source = "unknown"};
}

record imported_record(run_result const& result) {
  if (result.stored) {
    return *result.stored;
  }
  auto judged = judge_alone(result);
  if (judged.status == status::calibration_needed) {
    judged.reason =
        "Imported, and not compared with a baseline; `perflane compare` does that, and `perflane "
        "baseline seed` makes one.";
  } else if (judged.status == status::infra_error && result.measured.failure) {
    judged.reason = result.measured.failure->text + ". Nothing was measured.";  // We ran no worker.
    judged.next_step.clear();
  }
  return compose_record(result, judged);
}

std::vector<imported_run> import_results(std::span<run_result const> results, store const& records,
                                         provenance const& here, bool save) {
  known_runs known{records, results};
  std::vector<imported_run> runs;
  for (auto const& result : results) {
    auto& run = runs.emplace_back(imported_run{imported_record(result), result.time});
    run.is_new = !known.holds(run.result, result);
    if (!run.is_new) {
      continue;
    }
    if (save && run.result.eligible && here.is_pull_request()) {
      throw input_error{fmt::format(
          "{} of {} counts towards a baseline, and a pull request never moves one; import it on "
          "main or locally",
          run.result.identity.benchmark_id, run.result.timestamp())};
    }
    known.add(run.result);
  }
  for (auto const& run : runs) {
    if (save && run.is_new) {
      records.append(run.result);
    }
  }
  return runs;
}

}  // namespace perflane
