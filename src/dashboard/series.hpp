#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "dashboard/compact.hpp"
#include "record/summary.hpp"

namespace perflane::dashboard {

/// A lasting step from one level to another.
struct shift {
  std::size_t at = 0;   ///< The first value at the new level.
  double before = 0.0;  ///< The medians of the few values on either side.
  double after = 0.0;
};

/// The steps in positive `values`, oldest first. One or two outliers are no step, and nor is a
/// slow drift, which no single commit caused. docs/reports.md gives the rule.
[[nodiscard]] std::vector<shift> find_shifts(std::span<double const> values);

/// Benchmark, lane, engine and device. FastVideo's runs and ours never share a trend.
using series_key = std::tuple<std::string, std::string, std::string, std::string>;

/// Source, commit, branch, pull request, the commit's subject, the repository, and whether the
/// checkout had uncommitted changes.
using origin_row =
    std::tuple<std::string, std::string, std::string, std::string, std::string, std::string, bool>;

/// The texts that many runs share. A run refers to one by its number.
struct shared_texts {
  numbering<std::string> statuses;
  numbering<origin_row> origins;

  [[nodiscard]] std::size_t origin_of(record_summary const& run) {
    return origins.number_of({run.run_source, run.commit, run.branch, run.pr_number,
                              run.commit_subject, run.repository_url, run.commit_is_dirty});
  }
};

/// The runs of one benchmark by one engine on one kind of device, in columns.
class series {
 public:
  /// A run's place in the columns, and what the store needs to load it.
  struct bookmark {
    std::size_t at = 0;
    record_summary listed;
  };

  /// The first run of a cohort, and the run that it follows.
  struct cohort_opening {
    bookmark first;
    record_summary previous;
  };

  /// Takes the runs oldest first.
  void add(record_summary const& run, shared_texts& texts);

  [[nodiscard]] bookmark const& newest() const noexcept { return newest_; }
  /// The few other runs worth showing in full: the newest from each source, then the latest
  /// failures, then the latest seeds and acceptances.
  [[nodiscard]] std::vector<bookmark const*> notable() const;
  /// Where each of the latest cohorts began, oldest first.
  [[nodiscard]] std::deque<cohort_opening> const& openings() const noexcept { return openings_; }

  /// The series' `runs`, `cohorts` and `metrics`, as web/types.js describes them.
  [[nodiscard]] json to_json() const;

 private:
  struct point {
    instant time;
    std::size_t status = 0;
    std::size_t origin = 0;
    std::size_t cohort = 0;
    std::size_t machine = 0;
    bool eligible = false;
    bool is_anchor = false;
    bool is_on_main = false;
    bool may_show_shift = false;
  };

  /// Each array has NaN for a run without that number, and ends at the last run that has it.
  struct metric_column {
    metric_summary newest;
    std::vector<double> values;
    std::vector<double> baselines;
    std::vector<double> limits;
    std::vector<double> shares;
    std::vector<std::size_t> failures;
  };

  void add_metric(metric_summary const& item);
  [[nodiscard]] json runs_json() const;
  [[nodiscard]] json cohorts_json() const;
  [[nodiscard]] json metric_json(metric_column const& column) const;
  [[nodiscard]] json shifts_json(metric_column const& column) const;

  std::vector<point> points_;
  std::vector<std::size_t> paired_;
  std::vector<metric_column> metrics_;
  numbering<cohort> cohorts_;
  numbering<std::string> machines_;
  bookmark newest_;
  std::map<std::string, bookmark> newest_by_source_;
  std::deque<bookmark> failures_;
  std::deque<bookmark> anchors_;
  std::deque<cohort_opening> openings_;
};

}  // namespace perflane::dashboard
