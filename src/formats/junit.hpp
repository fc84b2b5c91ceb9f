#pragma once

#include <span>
#include <string>

#include "record/record.hpp"

namespace perflane {

/// A benchmark that did not run, and so has no record.
struct skipped_benchmark {
  std::string benchmark_id;
  std::string reason;
};

/// JUnit XML: a test case for each record, in a suite for each lane, and a suite of the benchmarks
/// that were skipped. A result without a baseline is marked as skipped, never as passed, and fails
/// if `require_baseline`.
[[nodiscard]] std::string junit_xml(std::span<record const> records,
                                    std::span<skipped_benchmark const> skipped,
                                    bool require_baseline);

}  // namespace perflane
