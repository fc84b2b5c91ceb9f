#include "dashboard/series.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include "record/readings.hpp"

namespace perflane::dashboard {
namespace {

constexpr std::size_t failures_kept = 3;
constexpr std::size_t anchors_kept = 3;
constexpr std::size_t openings_kept = 10;

void set_cell(std::vector<double>& column, std::size_t at, std::optional<double> value) {
  if (value) {
    column.resize(at, std::numeric_limits<double>::quiet_NaN());
    column.push_back(*value);
  }
}

json column_json(std::vector<double> const& column) {
  // Sized exactly: these columns are most of the memory that a long history takes.
  json::array_t cells(column.size());
  std::ranges::transform(column, cells.begin(), short_number);
  return cells;
}

}  // namespace

void series::add(record_summary const& run, shared_texts& texts) {
  bool const opens_batch = run.is_anchor && (points_.empty() || !points_.back().is_anchor);
  auto const cohorts_before = cohorts_.values().size();
  bookmark latest{points_.size(), run};

  points_.push_back({.time = run.time,
                     .status = texts.statuses.number_of(run.status_name),
                     .origin = texts.origin_of(run),
                     .cohort = cohorts_.number_of(run.cohort),
                     .machine = machines_.number_of(run.machine_id),
                     .eligible = run.eligible,
                     .is_anchor = run.is_anchor,
                     .is_on_main = run.run_source == "scheduled_main",
                     .may_show_shift = !run.is_pull_request() && is_sound(run)});
  if (run.is_paired) {
    paired_.push_back(points_.size() - 1);
  }
  for (auto const& item : run.metrics) {
    add_metric(item);
  }

  if (cohorts_before > 0 && points_.back().cohort == cohorts_before) {
    keep_latest(openings_, {latest, newest_.listed}, openings_kept);
  }
  if (!is_success(run.status)) {
    keep_latest(failures_, latest, failures_kept);
  }
  if (opens_batch || run.restarts_baseline) {
    keep_latest(anchors_, latest, anchors_kept);
  }
  newest_by_source_[run.run_source] = latest;
  newest_ = std::move(latest);
}

void series::add_metric(metric_summary const& item) {
  auto const found = std::ranges::find_if(metrics_, [&](metric_column const& known) {
    return known.newest.spec.name == item.spec.name;
  });
  auto& column = found == metrics_.end() ? metrics_.emplace_back() : *found;
  auto const at = points_.size() - 1;
  column.newest = item;
  set_cell(column.values, at, item.value);
  set_cell(column.baselines, at, item.baseline);
  set_cell(column.limits, at, item.limit);
  set_cell(column.shares, at, item.share_of_peak);
  if (!item.passed) {
    column.failures.push_back(at);
  }
}

std::vector<series::bookmark const*> series::notable() const {
  std::vector<bookmark const*> runs;
  for (auto const& source : newest_by_source_) {
    runs.push_back(&source.second);
  }
  std::ranges::sort(runs, std::greater{}, &bookmark::at);
  for (auto const* const kept : {&failures_, &anchors_}) {
    std::for_each(kept->rbegin(), kept->rend(), [&](bookmark const& run) { runs.push_back(&run); });
  }
  return runs;
}

json series::runs_json() const {
  auto const column = [&](auto cell_of) {
    auto cells = json::array();
    for (auto const& run : points_) {
      cells.push_back(std::invoke(cell_of, run));
    }
    return cells;
  };
  auto const seconds = [](point const& run) { return page_time(run.time); };
  auto const role = [](point const& run) { return run.is_anchor ? 2 : (run.eligible ? 1 : 0); };
  return {{"time", column(seconds)},
          {"status", column(&point::status)},
          {"origin", column(&point::origin)},
          {"cohort", column(&point::cohort)},
          {"machine", column(&point::machine)},
          {"role", column(role)}};
}

json series::cohorts_json() const {
  numbering<std::string> works;
  numbering<std::string> hardware;
  auto all = json::array();
  for (auto const& ids : cohorts_.values()) {
    all.push_back({{"work", works.number_of(ids.work_key() + '\n' + ids.recipe_fingerprint)},
                   {"hardware", hardware.number_of(ids.hardware_profile_id)}});
  }
  return all;
}

/// Looks for shifts within each cohort. If the cohort has scheduled runs of main, only those and
/// its baseline's runs count, since the others may be of any code.
json series::shifts_json(metric_column const& column) const {
  std::map<std::size_t, std::vector<std::size_t>> runs_by_cohort;
  for (std::size_t at = 0; at < column.values.size(); ++at) {
    if (points_[at].may_show_shift && column.values[at] > 0) {
      runs_by_cohort[points_[at].cohort].push_back(at);
    }
  }
  auto shifts = json::array();
  for (auto& entry : runs_by_cohort) {
    auto& runs = entry.second;
    if (std::ranges::any_of(runs, [&](std::size_t at) { return points_[at].is_on_main; })) {
      std::erase_if(
          runs, [&](std::size_t at) { return !points_[at].is_on_main && !points_[at].eligible; });
    }
    std::vector<double> values(runs.size());
    std::ranges::transform(runs, values.begin(), [&](std::size_t at) { return column.values[at]; });
    for (auto const& step : find_shifts(values)) {
      shifts.push_back({{"at", runs[step.at]},
                        {"previous", runs[step.at - 1]},
                        {"before", short_number(step.before)},
                        {"after", short_number(step.after)}});
    }
  }
  return shifts;
}

json series::metric_json(metric_column const& column) const {
  return {{"name", column.newest.spec.name},
          {"unit", column.newest.spec.unit},
          {"better", better_names[column.newest.spec.direction]},
          {"gated", column.newest.spec.gated},
          {"values", column_json(column.values)},
          {"baselines", column_json(column.baselines)},
          {"limits", column_json(column.limits)},
          {"shares", column_json(column.shares)},
          {"failures", column.failures},
          {"shifts", column.newest.spec.gated ? shifts_json(column) : json::array()}};
}

json series::to_json() const {
  auto metrics = json::array();
  for (auto const& column : metrics_) {
    metrics.push_back(metric_json(column));
  }
  auto runs = runs_json();
  if (!paired_.empty()) {
    runs["paired"] = paired_;
  }
  return {{"runs", std::move(runs)}, {"cohorts", cohorts_json()}, {"metrics", std::move(metrics)}};
}

}  // namespace perflane::dashboard
