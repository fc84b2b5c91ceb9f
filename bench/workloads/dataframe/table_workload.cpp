#include "workloads/dataframe/table_workload.hpp"

#include <fmt/format.h>

#include <perflane/cuda/device.hpp>

#include "common/metrics.hpp"
#include "common/units.hpp"

namespace perflane::bench::dataframe {
namespace {

/// The fewest rows whose rate is gated. Fewer take about as long as the launches and read-backs
/// around them.
constexpr std::size_t min_gated_rows = 5'000'000;

/// Adds slack to a size, since a pool grows in steps, and has gaps.
constexpr std::size_t with_pool_slack(std::size_t bytes) {
  return bytes + bytes / 4 + (std::size_t{128} << 20U);
}

}  // namespace

std::size_t read_rows(settings& params, std::string_view key, std::int64_t fallback) {
  return params.integer(key, fallback, {1, 1'000'000'000});
}

description describe_table_work(footprint size) {
  return {.device_bytes = with_pool_slack(size.device_bytes),
          .host_bytes = size.host_bytes,
          .metrics = {{.name = "rows_per_s",
                       .unit = "rows/s",
                       .direction = better::higher,
                       .kind = metric_kind::memory_bandwidth,
                       .gated = size.input_rows >= min_gated_rows},
                      bandwidth_metric("gbps", false, "dram"),
                      peak_memory_metric(true),
                      energy_metric()},
          .warmups = 0,  // The check has just done the work, and grown the pool.
          .samples = 5,  // Over a second in all, which a reading of energy needs.
          .libraries = {{"cuda_runtime", cuda_runtime_version()}}};
}

std::map<std::string, std::string> table_work_notes() {
  return {{"timing", fmt::format("sustained: back to back for {} s, allocation included",
                                 table_sample_window.count())},
          {"bytes_counted", "the input that the result depends on, and the result, once each"}};
}

sample table_sample(double time_s, std::size_t rows, std::size_t moved_bytes,
                    std::size_t peak_bytes) {
  return {.time_s = time_s,
          .metrics = {{"rows_per_s", static_cast<double>(rows) / time_s},
                      {"gbps", gigabytes_per_second(moved_bytes, time_s)},
                      {"peak_memory_gb", static_cast<double>(peak_bytes) * 1e-9}}};
}

}  // namespace perflane::bench::dataframe
