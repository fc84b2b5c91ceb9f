#include "dashboard/page.hpp"

#include <deque>
#include <map>
#include <utility>

#include "dashboard/outcomes.hpp"
#include "dashboard/series.hpp"
#include "gate/cohort_change.hpp"
#include "record/newest_results.hpp"
#include "report/best_batch.hpp"
#include "report/platforms.hpp"
#include "store/current.hpp"
#include "support/text.hpp"

namespace perflane::dashboard {
namespace {

/// How many runs have their samples and telemetry in the page, at some tens of kilobytes each.
constexpr std::size_t most_runs_with_curves = 1000;
constexpr std::size_t soaks_kept = 3;  // Of each series.
/// How many failures, gains and pairs have their whole outcome in the page, at up to 3 KB each.
constexpr std::size_t most_full_outcomes = 1000;

/// Sorts summaries into series as they come, and then opens the records that the page shows.
class series_collection {
 public:
  series_collection(store const& records, lane_table const& lanes)
      : records_{records}, lanes_{lanes}, outcomes_{records, most_full_outcomes} {}

  void add(record_summary const& run) {
    if (!run.family.empty()) {
      families_.try_emplace(run.cohort.workload_id, run.family);
    }
    series_key const key{run.benchmark_id, lanes_.lane_of(run), run.engine, run.gpu_type};
    if (run.is_soak) {
      keep_latest(soaks_[key], run, soaks_kept);
    } else {
      auto& runs = series_[key];
      runs.add(run, texts_);
      outcomes_.add(key, runs.newest());
    }
  }

  [[nodiscard]] shared_texts const& texts() const noexcept { return texts_; }

  [[nodiscard]] json series_json() {
    auto all = json::array();
    auto outcomes = std::move(outcomes_).finish();
    // Each series' newest run has the first claim on the room for curves.
    for (auto const& [key, runs] : series_) {
      auto entry = runs.to_json();
      entry.update(names_of(runs.newest().listed));
      entry["changes"] = cohort_changes(runs);
      entry["outcomes"] = std::move(outcomes[key]);
      add_detail(runs.newest(), entry["details"] = json::object());
      all.push_back(std::move(entry));
    }
    auto entry = all.begin();
    for (auto const& [key, runs] : series_) {
      for (auto const* const run : runs.notable()) {
        add_detail(*run, entry->at("details"));
      }
      ++entry;
    }
    return all;
  }

  [[nodiscard]] json soaks_json() {
    std::multimap<instant, record_summary const*, std::greater<>> newest_first;
    for (auto const& [key, soaks] : soaks_) {
      for (auto const& soak : soaks) {
        newest_first.emplace(soak.time, &soak);
      }
    }
    auto all = json::array();
    for (auto const& [time, soak] : newest_first) {
      if (auto const whole = records_.load(*soak)) {
        all.push_back(soak_detail_of(*whole));
        all.back().update(names_of(*soak));
        all.back()["origin"] = texts_.origin_of(*soak);
      }
    }
    return all;
  }

 private:
  /// Adds the run to the `details` of its series, unless it is there.
  void add_detail(series::bookmark const& run, json& details) {
    auto const key = std::to_string(run.at);
    if (auto const whole = details.contains(key) ? std::nullopt : records_.load(run.listed)) {
      auto& detail = details[key] = detail_of(*whole);
      detail["file"] = run.listed.file;
      if (++opened_ <= most_runs_with_curves) {
        detail.update(curves_of(*whole));
      }
    }
  }

  [[nodiscard]] json cohort_changes(series const& runs) const {
    auto changes = json::array();
    for (auto const& opening : runs.openings()) {
      auto const before = records_.load(opening.previous);
      auto const after = records_.load(opening.first.listed);
      if (before && after) {
        changes.push_back({{"at", opening.first.at},
                           {"why", cohort_differences(before->identity, after->identity)},
                           {"weights", weights_of(*after)}});
      }
    }
    return changes;
  }

  /// Another tool's record names no family, and takes that of our runs of the same workload.
  [[nodiscard]] json names_of(record_summary const& run) const {
    auto const known = families_.find(run.cohort.workload_id);
    auto const inferred = known == families_.end() ? "other" : known->second;
    return {{"id", run.benchmark_id},
            {"lane", lanes_.lane_of(run)},
            {"family", run.family.empty() ? inferred : run.family},
            {"engine", run.engine},
            {"device", run.gpu_type}};
  }

  store const& records_;
  lane_table const& lanes_;
  outcome_collection outcomes_;
  shared_texts texts_;
  std::map<series_key, series> series_;
  std::map<series_key, std::deque<record_summary>> soaks_;
  std::map<std::string, std::string> families_;  // By workload.
  std::size_t opened_ = 0;
};

}  // namespace

json page_data(store const& records, lane_table const& lanes, run_filter const& is_chosen,
               instant written) {
  series_collection collection{records, lanes};
  platform_results results{records, lanes};
  newest_verdicts<record_summary> swept;
  for_each_unretired(records, [&](record_summary const& run) {
    if (is_chosen(run)) {
      collection.add(run);
      results.add(run);
      if (may_be_in_sweep(run) && !run.is_pull_request()) {
        swept.add(run, run);
      }
    }
  });
  auto const soaks = collection.soaks_json();  // It adds to the origins.
  return {{"written", page_time(written)},
          {"version", PERFLANE_VERSION},
          {"statuses", collection.texts().statuses.values()},
          {"origins", collection.texts().origins.values()},
          {"soaks", soaks},
          {"platforms", as_json(results.platforms())},
          {"best_batches", best_batches(load_each(records, swept.all()))},
          {"series", collection.series_json()}};
}

std::string render_page(json const& data) {
  auto const text =
      without_log_tags(data.dump(-1, ' ', false, json::error_handler_t::replace), "\\u0023");
  std::string page{page_before_data};
  page.reserve(page.size() + text.size() + page_after_data.size());
  // Only a "<" can end a script element or change how it is read, and JSON has one only in a text.
  for (char const letter : text) {
    if (letter == '<') {
      page += "\\u003c";
    } else {
      page += letter;
    }
  }
  page += page_after_data;
  return page;
}

}  // namespace perflane::dashboard
