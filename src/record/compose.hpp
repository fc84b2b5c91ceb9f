#pragma once

#include "record/measurement.hpp"
#include "record/provenance.hpp"
#include "record/record.hpp"
#include "record/verdict.hpp"

namespace perflane {

/// The record of a run (docs/records.md). `identity` holds the fields that are known before
/// measuring: the ids, the recipe and the profiles.
[[nodiscard]] record compose_record(json const& identity, provenance const& origin,
                                    measurement const& measured, verdict const& judged,
                                    instant time);

}  // namespace perflane
