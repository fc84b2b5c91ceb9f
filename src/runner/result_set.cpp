#include "runner/result_set.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "store/current.hpp"

namespace perflane {
namespace {

/// Why `again` is not another measurement of `first`; empty if it is.
std::string mismatch_between(run_result const& first, run_result const& again) {
  auto const name_of_metric = [](reading const& metric) { return metric.spec.name; };
  if (first.identity.cohort != again.identity.cohort) {
    return result_id(first) + " has another identity";
  }
  if (!first.measured.is_broken() && !again.measured.is_broken() &&
      !std::ranges::equal(first.measured.readings, again.measured.readings, {}, name_of_metric,
                          name_of_metric)) {
    return result_id(first) + " has other metrics";
  }
  return {};
}

}  // namespace

std::vector<std::string> result_ids(std::span<run_result const> results) {
  std::vector<std::string> ids(results.size());
  std::ranges::transform(results, ids.begin(), result_id);
  return ids;
}

std::vector<measurement> aligned_with(std::span<run_result const> first,
                                      std::span<run_result const> later) {
  std::vector aligned(first.size(), later.front().measured);
  if (gave_nothing(later)) {
    return aligned;
  }
  std::string change;
  if (!std::ranges::is_permutation(result_ids(first), result_ids(later))) {
    change = fmt::format("first {}, then {}", fmt::join(result_ids(first), ", "),
                         fmt::join(result_ids(later), ", "));
  }
  for (std::size_t i = 0; i < first.size() && change.empty(); ++i) {
    auto const& again = *std::ranges::find(later, result_id(first[i]), result_id);
    aligned[i] = again.measured;
    change = mismatch_between(first[i], again);
  }
  if (!change.empty()) {
    for (auto& measured : aligned) {
      measured.readings.clear();
      measured.failure = {failure_code::results_changed,
                          "the results changed from one run to the next: " + change};
    }
  }
  return aligned;
}

bool is_lost(identity const& earlier, std::span<run_result const> results) {
  return earlier.command && earlier.command == results.front().identity.command &&
         std::ranges::none_of(results, [&](run_result const& result) {
           return result_id(result) == earlier.benchmark_id ||
                  result.identity.cohort.names_same_work(earlier.cohort);
         });
}

std::vector<std::string> lost_since_baseline(store const& records,
                                             std::span<run_result const> results) {
  auto const& subject = results.front().identity;
  if (!subject.command) {
    return {};
  }
  std::map<std::string, record_summary> newest;
  for (auto const& [listed, machines, is_muted] :
       baselines_if_readable(records, subject.config_id())) {
    if (!is_muted && listed.config_id == subject.config_id() &&
        listed.gpu_type == subject.gpu_type && listed.time >= newest[listed.benchmark_id].time) {
      newest[listed.benchmark_id] = listed;
    }
  }
  for (auto const& result : results) {
    newest.erase(result_id(result));
  }
  std::vector<std::string> lost;
  for (auto const& [id, listed] : newest) {
    if (auto const whole = records.load(listed); whole && is_lost(whole->identity, results)) {
      lost.push_back(id);
    }
  }
  return lost;
}

run_failure missing_results_failure(std::vector<std::string> const& ids) {
  return {
      failure_code::results_lost,
      fmt::format(
          "the program no longer gives {}; if that is meant, `perflane baseline retire` it on main",
          fmt::join(ids, ", "))};
}

}  // namespace perflane
