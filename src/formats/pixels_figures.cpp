#include "formats/pixels_figures.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include <nlohmann/json.hpp>

#include "formats/exported.hpp"
#include "support/lookup.hpp"

namespace perflane {
namespace {

// These are both dgx-pixels' sizes and our workloads' defaults.
constexpr double pixels_matrix_size = 8192;
constexpr double pixels_copy_bytes = 512 << 20;

struct wanted_param {
  char const* name;
  json value;
  bool is_default = false;
};

struct pixels_figure_rule {
  char const* key;
  char const* workload;
  char const* metric;
  std::vector<wanted_param> params;

  [[nodiscard]] bool is_met_by(record const& run) const {
    return run.cohort.workload_id == workload && run.values.contains(metric) &&
           std::ranges::all_of(params, [&](wanted_param const& wanted) {
             return param_of(run, wanted.name, wanted.is_default ? wanted.value : json{}) ==
                    wanted.value;
           });
  }
};

std::vector<pixels_figure_rule> rules_for(pixels_benchmark file) {
  auto const square = [](char const* precision) {
    return std::vector<wanted_param>{{"precision", precision}, {"m"}, {"n"}, {"k"}};
  };
  std::vector<wanted_param> const pinned{{"memory", "pinned", true}, {"method", "memcpy", true}};
  wanted_param const reads{"access", "read", true};
  wanted_param const in_order{"order", "sequential", true};
  switch (file) {
    case pixels_benchmark::gemm:
      return {{"fp32_tflops", "gemm", "tflops", square("fp32")},
              {"fp16_tflops", "gemm", "tflops", square("fp16")},
              {"int8_tops", "gemm", "tflops", square("int8")}};
    case pixels_benchmark::memory:
      return {{"gpu_to_gpu_gbs", "device-copy", "memcpy_gbps", {}},
              {"cpu_to_gpu_gbs", "transfer", "to_device_gbps", pinned},
              {"gpu_to_cpu_gbs", "transfer", "to_host_gbps", pinned}};
    default:
      return {{"sequential_read_gbs", "storage-io", "gbps", {reads, in_order}},
              {"sequential_write_gbs", "storage-io", "gbps", {{"access", "write"}, in_order}},
              {"random_read_iops", "storage-io", "iops", {reads, {"order", "random"}}}};
  }
}

/// Runs may share a file when this is equal, and the greatest is preferred.
auto pixels_setting(pixels_benchmark file, record const& run) {
  double const size = file == pixels_benchmark::storage ? 0 : size_of_work(run);
  return std::tuple{size == pixels_matrix_size && file == pixels_benchmark::gemm,
                    size == pixels_copy_bytes, param_of(run, "timing", "rested") == "rested", size};
}

/// The deepest queue shows what a drive can do; otherwise the newest run counts.
auto standing_in_setting(record const& run) {
  return std::pair{number_at(param_of(run, "depth", {}), {}), run.time};
}

pixels_sources imported_sources(pixels_benchmark file, std::span<record const> runs) {
  pixels_sources found;
  for (auto const& run : runs) {
    for (auto const& rule : rules_for(file)) {
      if (run.text("engine") == "dgx-pixels" && run.values.contains(rule.key)) {
        found[rule.key] = {&run, run.values.at(rule.key)};
      }
    }
  }
  return found;
}

}  // namespace

pixels_sources sources_for(pixels_benchmark file, std::span<record const> runs) {
  std::map<decltype(pixels_setting(file, {})), pixels_sources> by_setting;
  for (auto const& rule : rules_for(file)) {
    for (auto const& run : runs) {
      if (!rule.is_met_by(run)) {
        continue;
      }
      auto& kept = by_setting[pixels_setting(file, run)][rule.key];
      if (kept.run == nullptr || standing_in_setting(*kept.run) < standing_in_setting(run)) {
        kept = {&run, run.values.at(rule.metric)};
      }
    }
  }
  pixels_sources fullest;
  for (auto const& [setting, sources] : by_setting) {
    fullest = sources.size() >= fullest.size() ? sources : fullest;
  }
  return fullest.empty() ? imported_sources(file, runs) : fullest;
}

double size_of_work(record const& run) {
  bool const is_gemm = run.cohort.workload_id == "gemm";
  return number_at(param_of(run, is_gemm ? "size" : "bytes", {}), {})
      .value_or(is_gemm ? pixels_matrix_size : pixels_copy_bytes);
}

}  // namespace perflane
