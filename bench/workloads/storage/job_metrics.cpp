#include "workloads/storage/job_metrics.hpp"

#include <algorithm>
#include <iterator>
#include <string>

namespace perflane::bench::storage {

std::vector<job_reading> readings_of(io_job const& job, io_stats const& done) {
  std::vector<job_reading> readings;
  auto const add = [&](std::string const& name, std::string const& unit, double value,
                       bool gated = false) {
    readings.push_back({{.name = job.name.empty() ? name : job.name + '_' + name,
                         .unit = unit,
                         .direction = unit == "s" ? better::lower : better::higher,
                         .kind = metric_kind::storage,
                         .gated = gated},
                        value});
  };
  // The two rates are one fact, so only the one that people quote for such blocks is gated.
  bool const has_large_blocks = job.largest_block() >= 65536;
  add("gbps", "GB/s", gigabytes_per_second(done.read_bytes + done.written_bytes, done.time_s),
      has_large_blocks);
  add("iops", "IOPS", static_cast<double>(done.latencies.count()) / done.time_s, !has_large_blocks);
  if (job.reads() && job.writes()) {
    add("read_gbps", "GB/s", gigabytes_per_second(done.read_bytes, done.time_s));
    add("write_gbps", "GB/s", gigabytes_per_second(done.written_bytes, done.time_s));
  }
  add("latency_p50_s", "s", done.latencies.percentile_s(0.5));
  add("latency_p99_s", "s", done.latencies.percentile_s(0.99));
  add("latency_p999_s", "s", done.latencies.percentile_s(0.999));
  // Little's law gives the mean number of requests in flight.
  add("depth_reached", "requests", done.latencies.total_s() / done.time_s);
  if (job.writes() && job.end_fsync) {
    add("fsync_s", "s", done.end_fsync_s);
  }
  return readings;
}

std::vector<metric> metrics_of(io_job const& job) {
  std::vector<metric> metrics;
  std::ranges::transform(readings_of(job, {.time_s = 1.0}), std::back_inserter(metrics),
                         &job_reading::about);
  return metrics;
}

}  // namespace perflane::bench::storage
