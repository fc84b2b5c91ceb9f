#pragma once

// What a soak's record says of its runs (docs/machines.md#soak-runs). Shares and slowdowns are
// fractions. In a stored record, a field of an unexpected type reads as absent.

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "record/verdict.hpp"
#include "support/json.hpp"

namespace perflane {

class json_mapper;

namespace soak {

/// Whose memory is read: the worker's, the whole GPU's or the whole host's.
enum class gauge { host, device, system };
inline constexpr enum_names<gauge, 3> gauge_names{{"host", "device", "system"}};
inline constexpr std::array all_gauges{gauge::host, gauge::device, gauge::system};

/// One value for each gauge.
template <typename Value>
struct by_gauge {
  std::array<Value, all_gauges.size()> all;

  constexpr Value& operator[](gauge which) { return all.at(static_cast<std::size_t>(which)); }
  constexpr Value const& operator[](gauge which) const {
    return all.at(static_cast<std::size_t>(which));
  }
};

enum class finding_kind {
  unknown,  ///< Only in a stored record.
  flaky,
  broken,
  outputs_differ,
  leak,
  growth,
  limit,
  heat,
  clock,
  drift,
  two_speeds,
  slow_runs,
  machine,
  hot,
  ecc,
  noise,
  stopped,
  store,
};
inline constexpr enum_names<finding_kind, 18> finding_kind_names{
    {"unknown", "flaky", "broken", "outputs_differ", "leak", "growth", "limit", "heat", "clock",
     "drift", "two_speeds", "slow_runs", "machine", "hot", "ecc", "noise", "stopped", "store"}};

struct finding {
  finding_kind kind = finding_kind::unknown;
  std::optional<status> fails_as;  ///< Nothing for a warning. A record stores only `fails`.
  std::string text;
  bool fails = fails_as.has_value();
};

/// The runs that failed for one cause.
struct failure_group {
  std::string cause;
  std::size_t runs = 0;
  std::size_t first_run = 0;  ///< Counted from 1.
  std::string log;
};

/// How much slower a metric is where a temperature, a clock or the time is at `to` than at `from`.
struct slope {
  double from = 0.0;
  double to = 0.0;
  double slowdown = 0.0;
  bool is_beyond_noise = false;  ///< Not stored.
};

/// The two speeds around which a metric's values gather, in its unit.
struct speed_pair {
  double fast = 0.0;
  double slow = 0.0;
  double slow_share = 0.0;
  bool within_runs = false;  ///< They show in the samples, though not in the runs' medians.
};

/// One gated metric over the good runs.
struct metric_statistics {
  std::string unit;
  std::optional<double> median;
  std::optional<double> min;
  std::optional<double> max;
  std::optional<double> deviation_within;
  std::optional<double> deviation_between;
  std::optional<double> limit_could_hold;
  std::optional<double> gate_limit;
  std::size_t runs_past_limit = 0;
  std::optional<slope> against_temperature;
  std::optional<slope> against_clock;
  std::optional<slope> against_time;
  std::optional<speed_pair> two_speeds;
};

struct memory_statistics {
  double used_bytes = 0.0;
  std::optional<double> growth_within_bytes;  ///< From a run's first sample to its last.
  std::optional<double> growth_across_bytes;  ///< From the first runs to the last.
};

/// Of the runs whose outputs could be compared, how many differ from the rest.
struct output_counts {
  std::size_t compared_runs = 0;
  std::size_t differing_runs = 0;
};

// The reasons in soak_summary::throttled_s.
inline constexpr char const* throttled_by_fault = "heat_or_brake";
inline constexpr char const* throttled_by_power_cap = "power_cap";

/// A value for each point of a chart. A column in which nothing was read is empty.
using column = std::vector<std::optional<double>>;

/// The runs, for charts. A point is the median of `runs_per_point` runs in a row.
struct chart_columns {
  std::size_t runs_per_point = 1;
  column run;     ///< The point's first run, counted from 1.
  column failed;  ///< How many of the point's runs failed.
  column t_s;
  ordered_map<column> values;  ///< By metric.
  ordered_map<column> worst;   ///< By metric: the worst of the point's runs.
  column temperature_c;
  column sm_clock_mhz;
  column power_w;
  by_gauge<column> memory_bytes;
};

}  // namespace soak

struct soak_summary {
  // These two are shown as they are stored, since a later release may have other words.
  std::string verdict;  ///< "STABLE", "UNSTABLE" or "TOO_SHORT".
  std::string ending;   ///< "finished", "interrupted", "recovered" or "stopped".

  std::vector<soak::finding> findings;  ///< The gravest first.
  std::vector<std::string> not_judged;  ///< What the soak was too short or had no sensor for.

  std::string started;  ///< A timestamp.
  std::optional<double> duration_s;
  std::optional<int> planned_runs;
  std::optional<double> planned_duration_s;
  std::optional<std::size_t> runs;
  std::optional<std::size_t> failed_runs;
  std::vector<soak::failure_group> failures;

  std::string first_metric;  ///< The name of the metric to show first.
  ordered_map<soak::metric_statistics> metrics;
  soak::by_gauge<std::optional<soak::memory_statistics>> memory;
  std::optional<soak::output_counts> outputs;
  std::optional<double> timed_s;
  ordered_map<double> throttled_s;  ///< By reason; empty if the reasons could not be read.
  std::optional<double> ecc_corrected;
  std::optional<double> ecc_uncorrected;
  soak::chart_columns columns;
};

void map_fields(json_mapper& io, soak_summary& summary);

}  // namespace perflane
