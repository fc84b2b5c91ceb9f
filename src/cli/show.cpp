#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <map>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "cli/common.hpp"
#include "cli/record_choice.hpp"
#include "cli/terminal.hpp"
#include "gate/findings.hpp"
#include "report/table.hpp"
#include "support/json_text.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

namespace perflane::cli {
namespace {

struct show_options {
  std::size_t last = 15;
  std::string metric;
};

/// One row of a history: a run, a person's action, or the runs of a seeded or accepted batch.
using history_row = std::vector<record_summary>;
/// The newest rows of one benchmark on one kind of hardware, oldest first.
using recent_rows = std::deque<history_row>;

void add_run(recent_rows& rows, record_summary const& run, std::size_t most) {
  if (run.is_anchor && !run.batch.empty() && !rows.empty() && rows.back().front().is_anchor &&
      rows.back().front().batch == run.batch) {
    rows.back().push_back(run);
    return;
  }
  rows.push_back({run});
  if (rows.size() > most) {
    rows.pop_front();
  }
}

/// The metric that was asked for; else the newest run's first that failed, is gated, or is there.
std::optional<metric> metric_to_show(recent_rows const& rows, std::string const& asked) {
  std::optional<metric> newest;
  for (auto const& row : rows) {
    auto found = row.back().metrics;
    std::erase_if(found,
                  [&](auto const& item) { return !asked.empty() && item.spec.name != asked; });
    if (!found.empty()) {
      auto const order = [](auto const& item) { return std::pair{item.passed, !item.spec.gated}; };
      newest = std::ranges::min(found, {}, order).spec;
    }
  }
  return newest;
}

/// A row's value, which for a batch is the median, and how much worse it is than what it met.
struct row_figures {
  std::optional<double> value;
  std::optional<double> baseline;
  std::optional<double> loss;
};

row_figures figures_of(history_row const& row, metric const& spec) {
  row_figures made;
  std::vector<double> values;
  for (auto const& run : row) {
    for (auto const& item : run.metrics) {
      if (item.spec.name == spec.name && item.spec.unit == spec.unit) {
        values.push_back(item.value);
        made.baseline = item.baseline;
      }
    }
  }
  if (!values.empty()) {
    made.value = median(values);
  }
  if (made.value && made.baseline > 0.0) {
    made.loss = worse_by(spec, *made.value, *made.baseline) / *made.baseline;
  }
  return made;
}

/// What a row did to the baseline, in a word; empty if it did no more than roll it.
std::string baseline_event(record_summary const& run) {
  if (run.action.kind != action_kind::none) {
    return std::string{action_kind_names[run.action.kind]};
  }
  if (run.is_anchor) {
    return run.is_seed ? "seed" : "accept";
  }
  return run.follows_update && !run.is_paired ? "update" : "";
}

/// A bar for each value. Their range is at least 5% of the largest, so that noise looks flat.
std::string sparkline(std::vector<double> const& values) {
  constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  auto const [low, high] = std::ranges::minmax(values);
  auto const range = std::max(high - low, 0.05 * std::abs(high));
  std::string line;
  for (double const value : values) {
    auto const height = range > 0 ? (value - low) / range : 0.0;
    line += bars.at(std::lround(height * (bars.size() - 1)));
  }
  return line;
}

std::vector<std::string> cells_of(history_row const& row, metric const& spec,
                                  std::string const& version_before) {
  auto const& run = row.back();
  auto const figures = figures_of(row, spec);
  bool const is_action = run.action.kind != action_kind::none;
  auto time = run.time == instant::min() ? "-" : format_timestamp(run.time).substr(0, 16);
  std::ranges::replace(time, 'T', ' ');
  auto event = baseline_event(run) + (row.size() > 1 ? fmt::format(" of {}", row.size()) : "");
  if (auto const& version = run.cohort.benchmark_version; version != version_before) {
    event = fmt::format("version {}{}{}", version.empty() ? "none" : version,
                        event.empty() ? "" : ", ", event);
  }
  return {time,
          run.pr_number.empty() ? run.run_source : "pr " + run.pr_number,
          is_action ? "-" : run.status_name,
          figures.value ? format_quantity(*figures.value, spec.unit) : "-",
          figures.loss
              ? change_in_words({.loss = figures.loss}) + (run.is_paired ? " than base" : "")
              : "-",
          event,
          fmt::format("{:.8}{} {}", run.commit, run.commit_is_dirty ? "+dirty" : "",
                      abridged(is_action ? run.action.reason : run.commit_subject, 60))};
}

std::string history_text(recent_rows const& rows, metric const& spec, std::string const& lane) {
  table cells;
  cells.add({"TIME (UTC)", "SOURCE", "STATUS", "VALUE", "CHANGE", "BASELINE", "COMMIT"});
  std::vector<double> trend;
  auto version = rows.front().back().cohort.benchmark_version;
  auto trend_version = version;
  for (auto const& row : rows) {
    cells.add(cells_of(row, spec, std::exchange(version, row.back().cohort.benchmark_version)));
    if (auto const value = figures_of(row, spec).value; value && !row.back().is_pull_request()) {
      if (std::exchange(trend_version, version) != version) {
        trend.clear();  // Another version does other work, so a step to it is no gain or loss.
      }
      trend.push_back(*value);
    }
  }
  auto const& newest = rows.back().back();
  auto const heading = fmt::format(
      "{} on {} ({}): {}  {}", newest.benchmark_id, lane, newest.hardware(),
      spec.name.empty() ? "no values"
                        : fmt::format("{}, {} is better", spec.name, better_names[spec.direction]),
      trend.size() > 1 ? sparkline(trend) : "");
  return trimmed(one_line(heading)) + '\n' + cells.render();
}

json history_json(recent_rows const& rows, metric const& spec, std::string const& lane) {
  auto runs = json::array();
  for (auto const& row : rows) {
    auto const& run = row.back();
    auto const figures = figures_of(row, spec);
    runs.push_back(
        {{"timestamp", or_null(run.time == instant::min() ? "" : format_timestamp(run.time))},
         {"benchmark_version", or_null(run.cohort.benchmark_version)},
         {"commit_sha", or_null(run.commit)},
         {"commit_dirty", run.commit_is_dirty},
         {"commit_subject", or_null(run.commit_subject)},
         {"run_source", or_null(run.run_source)},
         {"pr_number", or_null(run.pr_number)},
         {"status", or_null(run.action.kind == action_kind::none ? run.status_name : "")},
         {"value", or_null(figures.value)},
         {"baseline", or_null(figures.baseline)},
         {"loss", or_null(figures.loss)},
         {"paired", run.is_paired},
         {"baseline_event", or_null(baseline_event(run))},
         {"file", run.file}});
  }
  return {{"benchmark_id", rows.back().back().benchmark_id},
          {"lane", lane},
          {"hardware", rows.back().back().hardware()},
          {"metric", or_null(spec.name)},
          {"unit", spec.unit},
          {"runs", runs}};
}

exit_status show_history(options const& given, show_options const& own) {
  store const records{store_folder(given), tell};
  auto const lanes = load_lanes(configs_folder(given));
  auto const is_chosen = runs_matching(given.pattern, lanes);
  std::map<benchmark_on_hardware, recent_rows> histories;
  records.fetch_all_packs();
  records.for_each_file([&](record_summary const& run) {
    // An action names no family, so it follows the runs that it is about.
    benchmark_on_hardware const key{run};
    if (run.action.kind == action_kind::none ? is_chosen(run) : histories.contains(key)) {
      add_run(histories[key], run, own.last);
    }
  });

  auto documents = json::array();
  std::string text;
  for (auto const& [key, rows] : histories) {
    if (auto const spec = metric_to_show(rows, own.metric); spec || own.metric.empty()) {
      auto const lane = lanes.lane_of(rows.front().front());
      documents.push_back(history_json(rows, spec.value_or(metric{}), lane));
      text += (text.empty() ? "" : "\n") + history_text(rows, spec.value_or(metric{}), lane);
    }
  }
  if (documents.empty()) {
    throw histories.empty()
        ? no_run_matches(given.pattern, records.folder())
        : input_error{fmt::format("none of those runs has the metric \"{}\"", own.metric)};
  }
  if (given.as_json) {
    fmt::print("{}", to_text(documents));
  } else {
    print_lines(stdout, text);
  }
  return exit_status::passed;
}

void declare_show(command_line& line) {
  auto const own = std::make_shared<show_options>();
  auto& verb = line.add_verb("show", "A benchmark's recent history", "show '^wan' --last 30",
                             [own](options const& given) { return show_history(given, *own); });
  line.add_pattern(verb, "ids, lanes and families");
  verb.get_option("PATTERN")->required();
  verb.add_option("--last", own->last, "Rows for each benchmark and hardware")
      ->check(CLI::Range(1, 100'000))
      ->capture_default_str();
  verb.add_option("--metric", own->metric, "By default one that failed, else the first gated one")
      ->type_name("NAME");
}

verb_registration const show_verb{topic::history, 0, declare_show};

}  // namespace
}  // namespace perflane::cli
