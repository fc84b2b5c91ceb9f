#include "runner/result_set.hpp"

#include <algorithm>
#include <map>
#include <system_error>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "support/lookup.hpp"

namespace perflane {
namespace {

/// Why `again` is not another measurement of `first`; empty if it is.
std::string mismatch_between(saved_result const& first, saved_result const& again) {
  auto const name_of_metric = [](reading const& metric) { return metric.spec.name; };
  if (cohort_in(*first.identity) != cohort_in(*again.identity)) {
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

std::string result_id(saved_result const& result) {
  return text_at(*result.identity, {"model_id"});
}

std::vector<std::string> result_ids(std::span<saved_result const> results) {
  std::vector<std::string> ids(results.size());
  std::ranges::transform(results, ids.begin(), result_id);
  return ids;
}

bool gave_nothing(std::span<saved_result const> results) {
  return results.size() == 1 && results.front().measured.is_broken();
}

std::vector<measurement> aligned_with(std::span<saved_result const> first,
                                      std::span<saved_result const> later) {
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
      measured.failure = "the results changed from one run to the next: " + change;
    }
  }
  return aligned;
}

void note_config(saved_result& result, config const& file) {
  auto identity = *result.identity;
  identity["command"] = {{"benchmark_id", file.benchmark_id},
                         {"benchmark_version", file.document->at("benchmark_version")}};
  result.identity = std::make_shared<json const>(std::move(identity));
}

bool wrote_its_result(saved_result const& result) { return result.identity->contains("command"); }

std::string config_id_of(record const& run) {
  auto const id = text_at(*run.document, {"command", "benchmark_id"});
  return id.empty() ? run.benchmark_id : id;
}

bool is_lost(json const& earlier, std::span<saved_result const> results) {
  auto const& source = value_at(earlier, {"command"});
  return !source.is_null() && source == value_at(*results.front().identity, {"command"}) &&
         std::ranges::none_of(results, [&](saved_result const& result) {
           return result_id(result) == text_at(earlier, {"model_id"}) ||
                  cohort_in(*result.identity).names_same_work(cohort_in(earlier));
         });
}

std::vector<std::string> lost_since_baseline(store const& records,
                                             std::span<saved_result const> results) {
  auto const& identity = *results.front().identity;
  if (!wrote_its_result(results.front())) {
    return {};
  }
  std::map<std::string, record_summary> newest;
  try {
    records.for_each([&](record_summary const& listed) {
      if (listed.eligible && listed.family == text_at(identity, {"family"}) &&
          listed.gpu_type == text_at(identity, {"gpu_type"})) {
        newest[listed.benchmark_id] = listed;
      }
    });
  } catch (std::system_error const&) {
    return {};  // Each result's verdict says that the store cannot be used.
  }
  for (auto const& result : results) {
    newest.erase(result_id(result));
  }
  std::vector<std::string> lost;
  for (auto const& [id, listed] : newest) {
    if (auto const whole = records.load(listed); whole && is_lost(*whole->document, results)) {
      lost.push_back(id);
    }
  }
  return lost;
}

std::string loss_of_results(std::vector<std::string> const& ids) {
  return fmt::format(
      "the program no longer gives {}; if that is meant, raise the config's benchmark_version",
      fmt::join(ids, ", "));
}

}  // namespace perflane
