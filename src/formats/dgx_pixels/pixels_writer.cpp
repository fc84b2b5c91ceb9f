// Picks the results that stand for the figures in dgx-pixels' files, and writes those files.

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include "formats/dgx_pixels/dgx_pixels.hpp"
#include "formats/exported.hpp"
#include "formats/foreign_result.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

enum class pixels_benchmark { gemm, memory, storage };

struct pixels_source {
  record const* run = nullptr;
  double value = 0.0;  ///< In our units.
};

/// The source of each figure of a file, by dgx-pixels' name for the figure.
using pixels_sources = std::map<std::string, pixels_source>;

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
    return run.identity.cohort.workload_id == workload && run.measured.value(metric) &&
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

/// The side of a GEMM, or the bytes of a copy.
double size_of_work(record const& run) {
  bool const is_gemm = run.identity.cohort.workload_id == "gemm";
  return json_field{run.identity.param(is_gemm ? "size" : "bytes")}.as_number().value_or(
      is_gemm ? pixels_matrix_size : pixels_copy_bytes);
}

/// A run's size and timing. Runs may share a file when these are equal, and the greatest wins.
auto pixels_setting(pixels_benchmark file, record const& run) {
  double const size = file == pixels_benchmark::storage ? 0 : size_of_work(run);
  return std::tuple{size == pixels_matrix_size && file == pixels_benchmark::gemm,
                    size == pixels_copy_bytes, param_of(run, "timing", "rested") == "rested", size};
}

/// Ranks the runs of one setting: the deepest queue shows what a drive can do, and else the newest.
auto rank_in_setting(record const& run) {
  return std::pair{json_field{run.identity.param("depth")}.as_number(), run.time};
}

pixels_sources imported_sources(pixels_benchmark file, std::span<record const> runs) {
  pixels_sources found;
  for (auto const& run : runs) {
    for (auto const& rule : rules_for(file)) {
      if (run.identity.engine == pixels_engine && run.measured.value(rule.key)) {
        found[rule.key] = {&run, *run.measured.value(rule.key)};
      }
    }
  }
  return found;
}

/// A file states one size for all its figures, so they come from the size that has most of them,
/// and of several from dgx-pixels' own. What was imported from dgx-pixels serves only where none of
/// our results does.
pixels_sources sources_for(pixels_benchmark file, std::span<record const> runs) {
  std::map<decltype(pixels_setting(file, {})), pixels_sources> by_setting;
  for (auto const& rule : rules_for(file)) {
    for (auto const& run : runs) {
      if (!rule.is_met_by(run)) {
        continue;
      }
      auto& kept = by_setting[pixels_setting(file, run)][rule.key];
      if (kept.run == nullptr || rank_in_setting(*kept.run) < rank_in_setting(run)) {
        kept = {&run, *run.measured.value(rule.metric)};
      }
    }
  }
  pixels_sources fullest;
  for (auto const& [setting, sources] : by_setting) {
    fullest = sources.size() >= fullest.size() ? sources : fullest;
  }
  return fullest.empty() ? imported_sources(file, runs) : fullest;
}

/// The value of `first`, or of `second` where that is null.
json either(json_field const& first, json_field const& second) {
  return first.value().is_null() ? second.value() : first.value();
}

record const& newest_source(pixels_sources const& sources) {
  return *std::ranges::max_element(sources, {}, [](auto const& entry) {
            return entry.second.run->time;
          })->second.run;
}

/// What all four files begin with, and where their figures come from.
json pixels_heading(pixels_sources const& sources) {
  json heading{{"version", "1.0"}, {"timestamp", or_null(newest_source(sources).timestamp())}};
  for (auto const& [key, source] : sources) {
    heading["measured_by"][key] = {{"benchmark_id", source.run->identity.benchmark_id},
                                   {"engine", source.run->identity.engine},
                                   {"timestamp", source.run->timestamp()}};
  }
  return heading;
}

/// A figure to six digits, so that one which was converted on import comes out as it was written.
json pixels_value(pixels_sources const& sources, std::string const& key, double unit = 1.0) {
  auto const found = sources.find(key);
  return found == sources.end()
             ? json{}
             : or_null(parse_number(fmt::format("{:.6g}", found->second.value / unit)));
}

json pixels_gpu(record const& run) {
  auto const device = first_gpu_of(run.identity);
  json_field const software{run.identity.software_profile};
  return {{"name", or_null(gpu_name_of(run))},
          {"compute_capability", device["compute_capability"].value()},
          {"total_memory_gb", device["memory_gb"].value()},
          {"multi_processor_count", nullptr},
          {"cuda_version", either(software["cuda_version"], software["libraries"]["cuda_runtime"])},
          {"pytorch_version", software["pytorch_version"].value()}};
}

json pixels_iterations(record const& run) {
  auto const times_s = time_samples(run);
  return times_s.empty() ? json{} : json(times_s.size());
}

json gpu_baseline(pixels_sources const& sources) {
  auto const& run = newest_source(sources);
  return {{"gpu", pixels_gpu(run)},
          {"fp32_tflops", pixels_value(sources, "fp32_tflops")},
          {"fp16_tflops", pixels_value(sources, "fp16_tflops")},
          {"int8_tops", pixels_value(sources, "int8_tops")},
          {"benchmark_params",
           {{"matrix_size", param_of(run, "matrix_size", plain_number(size_of_work(run)))},
            {"iterations", pixels_iterations(run)},
            {"warmup", nullptr}}},
          {"notes", run.identity.engine == pixels_engine
                        ? or_null(note_of(run, "notes"))
                        : json("fp32_tflops is true FP32, where dgx-pixels may time TF32")}};
}

/// Only a GPU with memory of its own reports how much of it is in use.
json memory_architecture(record const& run) {
  if (contains_words(gpu_name_of(run), "GB10")) {
    return "unified";
  }
  return telemetry_of(run)[sensor::memory_used].value ? json("discrete") : json{};
}

json memory_baseline(pixels_sources sources, lane_table const& lanes) {
  auto const& run = newest_source(sources);
  if (sources.contains("cpu_to_gpu_gbs") && sources.contains("gpu_to_cpu_gbs")) {
    sources["bandwidth_gbs"] = {
        &run, (sources.at("cpu_to_gpu_gbs").value + sources.at("gpu_to_cpu_gbs").value) / 2};
  }
  auto const gpu = pixels_gpu(run);
  json file{{"gpu", gpu},
            {"memory",
             {{"total_gb", gpu.at("total_memory_gb")},
              {"allocated_gb", nullptr},
              {"reserved_gb", nullptr},
              {"architecture", memory_architecture(run)},
              {"specification_bandwidth_gbs", or_null(lanes.peak(gpu_name_of(run), "dram"))}}}};
  for (auto const* const key :
       {"gpu_to_gpu_gbs", "cpu_to_gpu_gbs", "gpu_to_cpu_gbs", "bandwidth_gbs"}) {
    file[key] = pixels_value(sources, key, gigabytes_per_gibibyte);
  }
  auto const mebibytes = plain_number(std::ldexp(size_of_work(run), -20));
  file["benchmark_params"] = {{"transfer_size_mb", param_of(run, "transfer_size_mb", mebibytes)},
                              {"iterations", pixels_iterations(run)}};
  file["notes"] =
      "Measured rates are GiB/s with bytes counted once, as dgx-pixels has them; the "
      "specification is GB/s";
  return file;
}

/// A size of the run behind `figure`, as dd writes it: "4K". An imported run has it under `key`.
json pixels_size(pixels_sources const& sources, std::string const& figure, char const* key,
                 char const* our_param) {
  if (!sources.contains(figure)) {
    return nullptr;
  }
  auto const& run = *sources.at(figure).run;
  auto amount = json_field{run.identity.param(our_param)}.as_number();
  if (!amount) {
    return param_of(run, key);
  }
  std::string suffix;
  for (char const larger : std::string_view{"KMGT"}) {
    if (std::fmod(*amount, 1024) == 0) {
      *amount /= 1024;
      suffix = larger;
    }
  }
  return fmt::format("{}{}", *amount, suffix);
}

json storage_baseline(pixels_sources const& sources) {
  json_field const hardware{newest_source(sources).identity.hardware_profile};
  auto const* const stream =
      sources.contains("sequential_read_gbs") ? "sequential_read_gbs" : "sequential_write_gbs";
  auto const random = sources.find("random_read_iops");
  return {{"filesystem",
           {{"mount", hardware["mount"].value()},
            {"size", hardware["size"].value()},
            {"used", nullptr},
            {"available", nullptr},
            {"drive", hardware["storage"].value()}}},
          {"sequential_read_gbs", pixels_value(sources, "sequential_read_gbs")},
          {"sequential_write_gbs", pixels_value(sources, "sequential_write_gbs")},
          {"random_read_iops", pixels_value(sources, "random_read_iops")},
          {"benchmark_params",
           {{"file_size", pixels_size(sources, stream, "file_size", "bytes")},
            {"block_size_throughput",
             pixels_size(sources, stream, "block_size_throughput", "block_bytes")},
            {"block_size_iops",
             pixels_size(sources, "random_read_iops", "block_size_iops", "block_bytes")},
            {"iops_runtime_seconds",
             random == sources.end() ? json{} : param_of(*random->second.run, "seconds")}}}};
}

/// dgx-pixels reads the sensors of an idle GPU. Failing such a run, any with readings will do.
pixels_sources sensor_source_among(std::span<record const> runs) {
  auto const fitness = [](record const& run) {
    auto const& telemetry = telemetry_of(run);
    return std::tuple{telemetry[sensor::power].value || telemetry[sensor::temperature].value,
                      run.identity.cohort.workload_id == "telemetry-idle",
                      run.identity.kind == benchmark_kind::machine_test, run.time};
  };
  auto const best = std::ranges::max_element(runs, {}, fitness);
  return best != runs.end() && std::get<0>(fitness(*best))
             ? pixels_sources{{"metrics", {.run = &*best}}}
             : pixels_sources{};
}

json dcgm_baseline(pixels_sources const& sources) {
  auto const& run = newest_source(sources);
  auto const& telemetry = telemetry_of(run);
  json_field const machine_facts{run.identity.environment};
  json_field const software{run.identity.software_profile};
  json const metrics{
      {"gpu_utilization_percent", or_null(telemetry[sensor::utilization].value)},
      // None of our sensors reads this, so only an imported result has it.
      {"memory_utilization_percent", or_null(run.measured.value("memory_utilization_percent"))},
      {"power_watts", or_null(telemetry[sensor::power].value)},
      {"temperature_celsius", or_null(telemetry[sensor::temperature].value)},
      {"sm_clock_mhz", or_null(telemetry[sensor::sm_clock].value)},
      {"memory_clock_mhz", or_null(telemetry[sensor::memory_clock].value)}};
  json file{{"source", or_null(telemetry.source)},
            {"gpu",
             {{"name", or_null(gpu_name_of(run))},
              {"driver_version", either(machine_facts["driver"], software["driver_version"])},
              {"cuda_version", either(machine_facts["cuda_driver"], software["cuda_version"])}}},
            {"metrics", metrics}};
  for (auto const* const key : {"gpu_utilization_percent", "power_watts", "temperature_celsius"}) {
    file[key] = metrics.at(key);
  }
  return file;
}

}  // namespace

std::vector<exported_file> write_dgx_pixels(export_job const& job) {
  auto const runs = results_of_one_machine(job.figures, job.notify);
  std::vector<exported_file> files;
  auto const add = [&](char const* name, char const* needs, pixels_sources const& sources,
                       auto body_of) {
    if (sources.empty()) {
      job.notify(fmt::format("left out {}, which needs a result of {}", name, needs));
      return;
    }
    auto document = pixels_heading(sources);
    document.update(body_of(sources));
    files.push_back({name, to_text(document)});
  };
  add("gpu_baseline.json", "gemm-rested", sources_for(pixels_benchmark::gemm, runs), gpu_baseline);
  add("memory_baseline.json", "device-copy or transfer-pinned",
      sources_for(pixels_benchmark::memory, runs),
      [&](pixels_sources const& sources) { return memory_baseline(sources, *job.lanes); });
  add("storage_baseline.json", "storage-seq-read, storage-seq-write or storage-rand-read",
      sources_for(pixels_benchmark::storage, runs), storage_baseline);
  add("dcgm_baseline.json", "telemetry-idle", sensor_source_among(runs), dcgm_baseline);
  if (files.empty()) {
    throw input_error{"no record has a figure for any of the four files"};
  }
  return files;
}

}  // namespace perflane
