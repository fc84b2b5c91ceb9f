#include "workloads/linalg/matrix_job.hpp"

#include <cmath>

#include <fmt/format.h>

#include <perflane/cuda/device.hpp>

#include "common/metrics.hpp"
#include "common/units.hpp"
#include "ops/cublaslt/context.hpp"
#include "workloads/linalg/factors.hpp"

namespace perflane::bench::linalg {
namespace {

// Smaller work is mostly the host's launches, and too unsteady to gate.
constexpr std::int64_t min_gated_size = 2048;

}  // namespace

matrix_job::matrix_job(settings& params, std::int64_t default_size, std::int64_t max_size,
                       double default_window_s, nominal_work work)
    : size_{params.integer("size", default_size, {1, max_size})},
      window_s_{params.number("seconds", default_window_s, {0, 600})},
      work_{work} {}

description matrix_job::describe() const {
  return {.metrics = {compute_metric("tflops", size_ >= min_gated_size, "fp32"),
                      bandwidth_metric("gbps", false, "dram"),
                      peak_memory_metric(false),  // It follows the routine that tuning chose.
                      energy_metric()},
          .warmups = 0,  // The output check has just done the same work.
          .libraries = {{"cublaslt", ops::cublaslt_version()},
                        {"cuda_runtime", cuda_runtime_version()}}};
}

sample matrix_job::measure(gpu_timer& timer, launcher const& launch,
                           std::uint64_t held_bytes) const {
  // gpu_timer::sustained launches at least twice, and one solve can take a minute.
  double total_s = 0.0;
  int launches = 0;
  do {
    total_s += timer.elapsed(launch);
    ++launches;
  } while (total_s < window_s_);
  return sample_of(total_s / launches, held_bytes);
}

sample matrix_job::sample_of(double time_s, std::uint64_t held_bytes) const {
  double const flops = work_.flops_per_cube * std::pow(static_cast<double>(size_), 3);
  auto const bytes = work_.matrices_moved * square_bytes(size_);
  return {.time_s = time_s,
          .metrics = {{"tflops", flops / time_s * 1e-12},
                      {"gbps", gigabytes_per_second(bytes, time_s)},
                      {"peak_memory_gb", static_cast<double>(held_bytes) * 1e-9}}};
}

std::map<std::string, std::string> matrix_job::notes() const {
  return {{"timing", fmt::format("the mean of runs back to back for at least {} s", window_s_)},
          {"inputs", "seeded normal FP32, standard deviation 1"},
          {"flops", fmt::format("counted as {} n^3", work_.flops_per_cube)},
          {"bytes", fmt::format("the least possible: {} matrices, each read or written once",
                                work_.matrices_moved)}};
}

}  // namespace perflane::bench::linalg
