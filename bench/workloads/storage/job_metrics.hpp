#pragma once

#include <vector>

#include <perflane/workload.hpp>

#include "workloads/storage/job_io.hpp"

namespace perflane::bench::storage {

struct job_reading {
  metric about;
  double value = 0.0;
};

/// A job's metrics, and what `done` gives for each.
[[nodiscard]] std::vector<job_reading> readings_of(io_job const& job, io_stats const& done);

[[nodiscard]] std::vector<metric> metrics_of(io_job const& job);

}  // namespace perflane::bench::storage
