#pragma once

#include <span>

#include "record/measurement.hpp"
#include "record/provenance.hpp"
#include "record/record.hpp"
#include "record/verdict.hpp"

namespace perflane {

/// The record of a run (docs/records.md). `identity` holds the fields that are known before
/// measuring: the ids, the recipe and the profiles. `attempts` are the processes behind `measured`,
/// where that is not itself the only one.
[[nodiscard]] record compose_record(json const& identity, provenance const& origin,
                                    measurement const& measured, verdict const& judged,
                                    instant time, std::span<measurement const> attempts = {});

}  // namespace perflane
