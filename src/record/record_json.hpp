#pragma once

// The one reader and the one writer of records (docs/records.md).

#include "record/record.hpp"
#include "support/json_mapper.hpp"

namespace perflane {

inline constexpr int perflane_schema = 1;

/// Reads a record of ours or FastVideo's. Throws input_error for what is no record or has a newer
/// schema. The strict mode, for a file that is to be judged, also refuses a malformed metric, note,
/// check or limit.
[[nodiscard]] record parse_record(json_field const& root, strictness mode = strictness::forgiving);

/// Throws input_error, with `name`, if the record's file has a malformed value, rule or finding.
/// Reading takes those for absent, which in a baseline would leave a metric ungated.
void require_well_formed(record const& run, std::string const& name);

[[nodiscard]] json to_json(cohort const& ids);
[[nodiscard]] json to_json(record const& run);
[[nodiscard]] json to_json(std::span<record const> records);

/// The fields at the top of a record, or of FastVideo's raw result, that say what ran on what.
[[nodiscard]] identity read_identity(json_field const& root);

// Parts of a record that a worker's description or answer, a journal or `doctor` has too.
void map_fields(json_mapper& io, metric& spec);
void map_fields(json_mapper& io, check_result& check);
void map_fields(json_mapper& io, sensor_summary& sensed);
void map_fields(json_mapper& io, worker_memory& used);
void map_fields(json_mapper& io, telemetry_summary& telemetry);

}  // namespace perflane
