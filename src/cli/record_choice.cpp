#include "cli/record_choice.hpp"

#include <map>
#include <utility>

#include <fmt/format.h>

#include "cli/common.hpp"
#include "record/newest_results.hpp"
#include "runner/draft.hpp"
#include "soak/monitoring.hpp"
#include "store/current.hpp"
#include "support/text.hpp"

namespace perflane::cli {
namespace {

chosen_records records_in_files(options const& given, summary_filter const& is_chosen) {
  std::vector<record> found;
  for (auto const& result : given_results(given, read_for::keeping).results) {
    found.push_back(result.stored ? *result.stored : record_without_history(result));
  }
  std::erase_if(found, [&](record const& run) { return !is_chosen(summarize(run)); });
  return {found, found};
}

chosen_records newest_in_store(store const& records, summary_filter const& is_chosen,
                               bool is_monitored) {
  if (is_monitored) {
    return {.for_verdicts = soak::monitored_records(records, is_chosen)};
  }
  newest_verdicts<record_summary> verdicts;
  newest_figures figures;
  for_each_unretired(records, [&](record_summary const& run) {
    if (is_chosen(run)) {
      verdicts.add(run, run);
      figures.add(run);
    }
  });
  return {load_each(records, verdicts.all()), load_each(records, figures.all())};
}

}  // namespace

summary_filter runs_matching(std::string const& pattern, lane_table const& lanes) {
  // A store has many runs of few benchmarks, and a regular expression is slow.
  return [matches = pattern_filter(pattern), &lanes,
          answers = std::map<std::vector<std::string>, bool>{}](record_summary const& run) mutable {
    auto const [answer, is_new] =
        answers.try_emplace({run.benchmark_id, lanes.lane_of(run), run.family});
    if (is_new) {
      answer->second = matches(run.benchmark_id, answer->first);
    }
    return answer->second;
  };
}

input_error no_run_matches(std::string const& pattern, fs::path const& store_folder) {
  return input_error{fmt::format("no record in {} has an id, lane or family that matches \"{}\"",
                                 store_folder.string(), pattern)};
}

std::vector<CLI::Option*> record_choice::add_to(CLI::App& verb) {
  return {
      verb.add_option("--from", files, "Take the results in these files, not the store's newest")
          ->type_name("FILE"),
      verb.add_option("--lane", lane, "Only this lane, or this hardware id"),
      verb.add_option("--commit", commit, "Only runs of the commit that starts so"),
      verb.add_option("--source", source, "Only runs from this source")
          ->check(CLI::IsMember({"pr", "local", "scheduled_main", "unknown"}))};
}

chosen_records record_choice::records(options const& given, bool is_monitored) const {
  auto const lanes = load_lanes(configs_folder(given));
  auto const matches = pattern_filter(given.pattern);
  auto const wanted = lower_case(plainly_spaced(lane));
  auto const is_chosen = [&](record_summary const& run) {
    auto const its_lane = lanes.lane_of(run);
    return (lane.empty() || wanted == lower_case(its_lane) ||
            wanted == lower_case(run.cohort.hardware_profile_id)) &&
           run.commit.starts_with(commit) && (source.empty() || source == run.run_source) &&
           matches(run.benchmark_id, {its_lane, run.family});
  };
  auto found = files.empty()
                   ? newest_in_store({store_folder(given), tell}, is_chosen, is_monitored)
                   : records_in_files({.configs = given.configs, .files = files}, is_chosen);
  if (found.for_verdicts.empty()) {
    bool const is_filtered = !(lane + commit + source + given.pattern).empty();
    throw input_error{
        fmt::format("{} no record{}",
                    files.empty() ? fmt::format("the store {} has", store_folder(given).string())
                                  : "the files have",
                    is_filtered ? " that passes PATTERN, --lane, --commit and --source"
                                : "; make some with `perflane run`, `import --save` or `pull`")};
  }
  return found;
}

}  // namespace perflane::cli
