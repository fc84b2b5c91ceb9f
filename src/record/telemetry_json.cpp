// A record's `telemetry` object.

#include <cmath>

#include "record/record_json.hpp"

namespace perflane {

void map_fields(json_mapper& io, sensor_summary& sensed) {
  io.field("value", sensed.value);
  io.field("reason", sensed.missing_reason, if_empty::omit);
  io.field("min", sensed.min, if_empty::omit);
  io.field("max", sensed.max, if_empty::omit);
}

void map_fields(json_mapper& io, throttled_time& time) {
  io.field("value", time.fault_s);
  io.field("reason", time.missing_reason, if_empty::omit);
  io.field("power_capped_s", time.power_capped_s, if_empty::omit);
  io.field("span_s", time.span_s, if_empty::omit);
}

void map_fields(json_mapper& io, sensor_series& series) {
  io.field("t_s", series.t_s);
  for (auto const which : all_sensors) {
    std::string const name{sensor_names[which]};
    if (io.is_reading()) {
      io.field(name, series.columns[which]);
    } else if (auto const column = series.columns.find(which); column != series.columns.end()) {
      auto cells = as_json(column->second);
      for (auto& cell : cells) {
        // Whole numbers are written without ".0", which keeps records small.
        if (which != sensor::power && which != sensor::energy && cell.is_number()) {
          cell = std::llround(cell.get<double>());
        }
      }
      io.derived(name, cells);
    }
  }
  if (io.is_reading()) {
    std::erase_if(series.columns, [](auto const& column) { return column.second.empty(); });
  }
  io.field("timed_from_s", series.timed_from_s);
  io.field("timed_until_s", series.timed_until_s);
}

void map_fields(json_mapper& io, machine_test_facts& test) {
  io.field("kind", test.kind, machine_test_names);
  io.field("memory_bytes", test.memory_bytes);
  io.field("integrated", test.integrated);
  io.field("workload_bytes", test.workload_bytes);
}

void map_fields(json_mapper& io, canary_times& times) {
  io.field("value", times.before_s);
  io.field("after", times.after_s);
}

void map_fields(json_mapper& io, worker_memory& used) {
  io.field("device", used.device);
  io.field("host", used.host);
  io.field("system", used.system);
}

void map_fields(json_mapper& io, host_use& used) {
  io.field("cpu_time_s", used.cpu_time_s);
  io.field("preemptions", used.preemptions);
  io.field("other_load_percent", used.other_load_percent);
}

namespace {

/// Unlike the other sensors, this one has a list of names for its value.
void map_throttle_reasons(json_mapper& io, telemetry_summary& telemetry) {
  auto& reason = telemetry.sensors[sensor::throttle_reasons].missing_reason;
  std::vector<std::string> names;
  for (auto const seen : telemetry.throttle_reasons) {
    names.emplace_back(throttle_names[seen]);
  }
  io.field("value", names, reason.empty() ? if_empty::keep : if_empty::null);
  io.field("reason", reason, if_empty::omit);
  for (auto const& name : names) {
    if (auto const seen = throttle_names.parse(name); seen && io.is_reading()) {
      telemetry.throttle_reasons.push_back(*seen);
    }
  }
}

}  // namespace

void map_fields(json_mapper& io, telemetry_summary& telemetry) {
  io.field("source", telemetry.source, if_empty::null);
  io.field("reason", telemetry.missing_reason, if_empty::omit);
  io.field("snapshots", telemetry.snapshots, if_empty::omit);
  io.field("span_s", telemetry.span_s, if_empty::omit);
  for (auto const which : all_sensors) {
    if (io.is_reading() || telemetry.sensors.contains(which)) {
      io.object(std::string{sensor_names[which]}, [&](json_mapper& entry) {
        if (which == sensor::throttle_reasons) {
          map_throttle_reasons(entry, telemetry);
        } else {
          map_fields(entry, telemetry.sensors[which]);
        }
      });
    }
  }
  io.field("throttled_s", telemetry.throttled, if_empty::omit);
  io.field("other_load_percent", telemetry.other_load, if_empty::omit);
  io.field("neighbours_percent", telemetry.neighbours_percent, if_empty::omit);
  io.field("series", telemetry.series, if_empty::omit);
  io.field("test", telemetry.machine_test, if_empty::omit);
  io.field("canary_compute_s", telemetry.compute_canary, if_empty::omit);
  io.field("canary_memory_s", telemetry.memory_canary, if_empty::omit);
  io.field("worker_memory", telemetry.worker_memory, if_empty::omit);
  io.field("host", telemetry.host, if_empty::omit);
}

}  // namespace perflane
