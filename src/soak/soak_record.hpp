#pragma once

#include <span>

#include "config/config.hpp"
#include "soak/analysis.hpp"

namespace perflane::soak {

enum class ending { finished, interrupted, recovered, stopped };
inline constexpr enum_names<ending, 4> ending_names{
    {"finished", "interrupted", "recovered", "stopped"}};

/// All that a soak's record needs beside its runs.
struct soak_start {
  /// Its time is the soak's start, and its readings name the metrics but have no values.
  run_result unmeasured;
  soak_length planned;

  [[nodiscard]] subject soaked() const;
};

/// The start of a soak of `metrics`, with the identity, origin and limits of its `first` run.
[[nodiscard]] soak_start start_of(run_result const& first, std::span<metric const> metrics,
                                  soak_length planned, instant started);

/// The record of at least one run. `remarks` are findings about the soak itself.
[[nodiscard]] record soak_record(soak_start const& start, std::span<run const> runs, ending how,
                                 std::span<finding const> remarks = {});

}  // namespace perflane::soak
