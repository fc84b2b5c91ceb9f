#pragma once

// The keys of a record's parts, which record_reader.cpp and record_writer.cpp put together.

#include "record/record_json.hpp"

namespace perflane {

inline constexpr enum_names<benchmark_kind, 3> benchmark_kind_names{
    {"workload", "storage", "machine_test"}};

inline constexpr enum_names<threshold_source, 3> threshold_source_names{
    {"perflane", "fastvideo", "fastvideo_schema_1"}};

/// The traits of a metric that a record stores only where a workload declared them.
void map_traits(json_mapper& io, metric& spec);

void map_fields(json_mapper& io, attempt& made);
void map_fields(json_mapper& io, regression_override& given);

// Each of these maps keys at the top of the record.
void map_findings(json_mapper& io, verdict& judged);
void map_identity(json_mapper& io, identity& subject);
/// The parts of an identity that are no part of its cohort: metadata, the command and the kind.
void map_identity_details(json_mapper& io, identity& subject);
/// The parts that only some records have, such as those of a pair, a soak or a baseline.
void map_annotations(json_mapper& io, record& run);

}  // namespace perflane
