#include "import/known_baselines.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "formats/foreign_result.hpp"
#include "store/current.hpp"

namespace perflane {
namespace {

/// The newest record of each baseline, by benchmark id and newest first.
using baseline_table = std::map<std::string, std::vector<record_summary>>;

baseline_table baselines_in(store const& records) {
  baseline_table table;
  auto standing = baselines_if_readable(records);
  std::ranges::sort(standing, std::greater{}, [](auto const& found) { return found.newest.time; });
  for (auto const& found : standing) {
    table[found.newest.benchmark_id].push_back(found.newest);
  }
  return table;
}

/// Whether a reader made the hardware profile from whatever the file happened to say.
bool has_derived_hardware(run_result const& result) {
  auto const& subject = result.identity;
  return subject.engine != "fastvideo" && subject.tier.empty() && !result.stored &&
         subject.hardware_profile.is_object();
}

/// Whether the two agree in every fact about the hardware that both state.
bool may_be_same_hardware(identity const& one, identity const& other) {
  auto const facts_of = [](identity const& subject) {
    auto profile = subject.hardware_profile.is_object() ? subject.hardware_profile : json::object();
    profile["gpu_type"] = subject.gpu_type;
    return profile.flatten();
  };
  auto const is_stated = [](json const& fact) { return !fact.is_null() && fact != unknown_gpu; };
  auto const ours = facts_of(one);
  auto const theirs = facts_of(other);
  return std::ranges::all_of(json_field{ours}.members(), [&](json_field const& fact) {
    auto const& same = json_field{theirs}[fact.key()].value();
    return !is_stated(fact.value()) || !is_stated(same) || fact.value() == same;
  });
}

/// Moves `subject` to the hardware of one of the `baselines`, unless it is there. False if none
/// fits.
bool join_known_hardware(identity& subject, std::span<record_summary const> baselines,
                         store const& records, notifier const& notify) {
  if (std::ranges::count(baselines, subject.cohort.hardware_profile_id,
                         [](auto const& past) { return past.cohort.hardware_profile_id; }) > 0) {
    return true;
  }
  for (auto const& listed : baselines) {
    auto const past = records.load(listed);
    if (past && may_be_same_hardware(subject, past->identity)) {
      notify(
          fmt::format("{}: its file and its baseline do not name the same parts of the hardware, "
                      "so it is taken to be the baseline's: {}",
                      subject.benchmark_id, past->identity.hardware_profile.dump()));
      subject.hardware_profile = past->identity.hardware_profile;
      subject.cohort.hardware_profile_id = listed.cohort.hardware_profile_id;
      return true;
    }
  }
  return false;
}

}  // namespace

std::vector<run_result> results_to_judge(collected_results found, store const& records,
                                         notifier const& notify) {
  if (found.skipped.empty() && std::ranges::none_of(found.results, has_derived_hardware)) {
    return std::move(found.results);
  }
  auto table = baselines_in(records);
  auto const place = [&](identity& subject) {
    auto baselines = table[subject.benchmark_id];
    std::erase_if(baselines,
                  [&](auto const& past) { return !past.cohort.names_same_work(subject.cohort); });
    return join_known_hardware(subject, baselines, records, notify);
  };
  for (auto& result : found.results) {
    if (has_derived_hardware(result)) {
      place(result.identity);
    }
  }
  for (auto& result : found.skipped) {
    if (place(result.identity)) {
      found.results.push_back(std::move(result));
    }
  }
  return std::move(found.results);
}

}  // namespace perflane
