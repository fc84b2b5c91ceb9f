#include "record/soak.hpp"

#include "support/json_mapper.hpp"

namespace perflane {
namespace soak {

void map_fields(json_mapper& io, finding& found) {
  io.field("kind", found.kind, finding_kind_names);
  io.field("fails", found.fails);
  io.field("text", found.text);
}

void map_fields(json_mapper& io, failure_group& group) {
  io.field("cause", group.cause);
  io.required("runs", group.runs);
  io.field("first_run", group.first_run);
  io.field("log", group.log);
}

void map_fields(json_mapper& io, slope& found) {
  io.required("from", found.from);
  io.required("to", found.to);
  io.required("slowdown", found.slowdown);
}

void map_fields(json_mapper& io, speed_pair& speeds) {
  io.required("fast", speeds.fast);
  io.required("slow", speeds.slow);
  io.required("slow_share", speeds.slow_share);
  io.field("within_runs", speeds.within_runs);
}

void map_fields(json_mapper& io, metric_statistics& statistics) {
  io.field("unit", statistics.unit);
  io.field("median", statistics.median);
  io.field("min", statistics.min);
  io.field("max", statistics.max);
  io.field("deviation_within", statistics.deviation_within);
  io.field("deviation_between", statistics.deviation_between);
  io.field("limit_could_hold", statistics.limit_could_hold);
  io.field("gate_limit", statistics.gate_limit);
  io.field("runs_past_limit", statistics.runs_past_limit);
  io.field("against_temperature", statistics.against_temperature);
  io.field("against_clock", statistics.against_clock);
  io.field("against_time", statistics.against_time);
  io.field("two_speeds", statistics.two_speeds);
}

void map_fields(json_mapper& io, memory_statistics& memory) {
  io.required("used_bytes", memory.used_bytes);
  io.field("growth_within_bytes", memory.growth_within_bytes);
  io.field("growth_across_bytes", memory.growth_across_bytes);
}

void map_fields(json_mapper& io, output_counts& outputs) {
  io.required("compared_runs", outputs.compared_runs);
  io.required("differing_runs", outputs.differing_runs);
}

/// Maps a column of counts, which a record spells without a decimal point.
static void map_counts(json_mapper& io, std::string const& key, column& counts) {
  if (io.is_reading()) {
    io.field(key, counts);
    return;
  }
  auto written = json::array();
  for (auto const& count : counts) {
    bool const is_whole = count && std::abs(*count) < 1e15 && *count == std::trunc(*count);
    written.push_back(is_whole ? json(std::llround(*count)) : or_null(count));
  }
  io.derived(key, written);
}

void map_fields(json_mapper& io, chart_columns& columns) {
  io.field("runs_per_point", columns.runs_per_point);
  io.field("values", columns.values);
  io.field("worst", columns.worst);
  map_counts(io, "run", columns.run);
  map_counts(io, "failed", columns.failed);
  io.field("t_s", columns.t_s, if_empty::omit);
  io.field("temperature_c", columns.temperature_c, if_empty::omit);
  io.field("sm_clock_mhz", columns.sm_clock_mhz, if_empty::omit);
  io.field("power_w", columns.power_w, if_empty::omit);
  for (auto const which : all_gauges) {
    io.field(std::string{gauge_names[which]} + "_bytes", columns.memory_bytes[which],
             if_empty::omit);
  }
}

}  // namespace soak

void map_fields(json_mapper& io, soak_summary& summary) {
  io.field("verdict", summary.verdict);
  io.field("findings", summary.findings);
  io.field("not_judged", summary.not_judged);
  io.field("runs", summary.runs);
  io.field("failed_runs", summary.failed_runs);
  io.field("failures", summary.failures);
  io.field("metric", summary.first_metric, if_empty::null);
  io.field("metrics", summary.metrics);
  io.field("outputs", summary.outputs);
  io.field("timed_s", summary.timed_s);
  io.field("throttled_s", summary.throttled_s, if_empty::null);
  io.object("ecc_errors", [&](json_mapper& errors) {
    errors.field("corrected", summary.ecc_corrected);
    errors.field("uncorrected", summary.ecc_uncorrected);
  });
  io.object("memory", [&](json_mapper& gauges) {
    for (auto const which : soak::all_gauges) {
      gauges.field(std::string{soak::gauge_names[which]}, summary.memory[which]);
    }
  });
  io.field("ending", summary.ending);
  io.field("started", summary.started);
  io.field("duration_s", summary.duration_s);
  io.object("planned", [&](json_mapper& planned) {
    planned.field("runs", summary.planned_runs);
    planned.field("duration_s", summary.planned_duration_s);
  });
  io.field("columns", summary.columns);
}

}  // namespace perflane
