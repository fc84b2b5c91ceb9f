#include "formats/dgx_pixels.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "formats/pixels_figures.hpp"
#include "formats/foreign_result.hpp"
#include "support/json_text.hpp"
#include "support/error.hpp"
#include "support/lookup.hpp"
#include "support/text.hpp"
#include "telemetry/snapshot.hpp"

namespace perflane {
namespace {

/// The first of these places in a record that holds something.
json first_known(record const& run, std::initializer_list<key_path> paths) {
  for (auto const path : paths) {
    if (auto const& value = value_at(*run.document, path); !value.is_null()) {
      return value;
    }
  }
  return nullptr;
}

record const& newest_source(pixels_sources const& sources) {
  return *std::ranges::max_element(sources, {}, [](auto const& entry) {
            return entry.second.run->time;
          })->second.run;
}

/// What all four files begin with, and where their figures come from.
json pixels_heading(pixels_sources const& sources) {
  json heading{{"version", "1.0"},
               {"timestamp", or_null(newest_source(sources).text("timestamp"))}};
  for (auto const& [key, source] : sources) {
    heading["measured_by"][key] = {{"benchmark_id", source.run->benchmark_id},
                                   {"engine", source.run->text("engine")},
                                   {"timestamp", source.run->text("timestamp")}};
  }
  return heading;
}

/// Six digits, so that a figure which was converted on its way in comes out as it was written.
json pixels_value(pixels_sources const& sources, std::string const& key, double unit = 1.0) {
  auto const found = sources.find(key);
  return found == sources.end()
             ? json{}
             : or_null(parse_number(fmt::format("{:.6g}", found->second.value / unit)));
}

json pixels_gpu(record const& run) {
  auto const& device = first_gpu_in(*run.document);
  return {{"name", or_null(gpu_name_of(run))},
          {"compute_capability", value_at(device, {"compute_capability"})},
          {"total_memory_gb", value_at(device, {"memory_gb"})},
          {"multi_processor_count", nullptr},
          {"cuda_version", first_known(run, {{"software_profile", "cuda_version"},
                                             {"software_profile", "libraries", "cuda_runtime"}})},
          {"pytorch_version", first_known(run, {{"software_profile", "pytorch_version"}})}};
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
          {"notes", run.text("engine") == "dgx-pixels"
                        ? first_known(run, {{"notes", "notes"}})
                        : json("fp32_tflops is true FP32, where dgx-pixels may time TF32")}};
}

/// Only a GPU with memory of its own reports how much of it is in use.
json memory_architecture(record const& run) {
  if (contains_words(gpu_name_of(run), "GB10")) {
    return "unified";
  }
  return number_at(*run.document, {"telemetry", sensor_names[sensor::memory_used], "value"})
             ? json("discrete")
             : json{};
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
  auto amount = number_at(param_of(run, our_param, {}), {});
  if (!amount) {
    return param_of(run, key, {});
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
  auto const& run = newest_source(sources);
  auto const* const stream =
      sources.contains("sequential_read_gbs") ? "sequential_read_gbs" : "sequential_write_gbs";
  auto const random = sources.find("random_read_iops");
  return {{"filesystem",
           {{"mount", first_known(run, {{"hardware_profile", "mount"}})},
            {"size", first_known(run, {{"hardware_profile", "size"}})},
            {"used", nullptr},
            {"available", nullptr},
            {"drive", first_known(run, {{"hardware_profile", "storage"}})}}},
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
             random == sources.end() ? json{} : param_of(*random->second.run, "seconds", {})}}}};
}

/// dgx-pixels reads the sensors of an idle GPU. Failing such a run, any with readings will do.
pixels_sources sensor_source_among(std::span<record const> runs) {
  auto const fitness = [](record const& run) {
    auto const has = [&](sensor which) {
      return number_at(*run.document, {"telemetry", sensor_names[which], "value"}).has_value();
    };
    return std::tuple{has(sensor::power) || has(sensor::temperature),
                      run.cohort.workload_id == "telemetry-idle", run.text("family") == "telemetry",
                      run.time};
  };
  auto const best = std::ranges::max_element(runs, {}, fitness);
  return best != runs.end() && std::get<0>(fitness(*best))
             ? pixels_sources{{"metrics", {.run = &*best}}}
             : pixels_sources{};
}

json dcgm_baseline(pixels_sources const& sources) {
  auto const& run = newest_source(sources);
  auto const read = [&](std::string_view name) {
    return or_null(number_at(*run.document, {"telemetry", name, "value"}));
  };
  json const metrics{{"gpu_utilization_percent", read(sensor_names[sensor::utilization])},
                     {"memory_utilization_percent", read("memory_utilization_percent")},
                     {"power_watts", read(sensor_names[sensor::power])},
                     {"temperature_celsius", read(sensor_names[sensor::temperature])},
                     {"sm_clock_mhz", read(sensor_names[sensor::sm_clock])},
                     {"memory_clock_mhz", read(sensor_names[sensor::memory_clock])}};
  json file{{"source", first_known(run, {{"telemetry", "source"}})},
            {"gpu",
             {{"name", or_null(gpu_name_of(run))},
              {"driver_version", first_known(run, {{"environment_metadata", "driver"},
                                                   {"software_profile", "driver_version"}})},
              {"cuda_version", first_known(run, {{"environment_metadata", "cuda_driver"},
                                                 {"software_profile", "cuda_version"}})}}},
            {"metrics", metrics}};
  for (auto const* const key : {"gpu_utilization_percent", "power_watts", "temperature_celsius"}) {
    file[key] = metrics.at(key);
  }
  return file;
}

}  // namespace

std::vector<exported_file> dgx_pixels_files(std::span<record const> records,
                                            lane_table const& lanes, omission_sink const& tell) {
  auto const runs = results_of_one_machine(records, tell);
  std::vector<exported_file> files;
  auto const add = [&](char const* name, char const* needs, pixels_sources const& sources,
                       auto body_of) {
    if (sources.empty()) {
      tell(fmt::format("left out {}, which needs a result of {}", name, needs));
      return;
    }
    auto document = pixels_heading(sources);
    document.update(body_of(sources));
    files.push_back({name, to_text(document)});
  };
  add("gpu_baseline.json", "gemm-rested", sources_for(pixels_benchmark::gemm, runs), gpu_baseline);
  add("memory_baseline.json", "device-copy or transfer-pinned",
      sources_for(pixels_benchmark::memory, runs),
      [&](pixels_sources const& sources) { return memory_baseline(sources, lanes); });
  add("storage_baseline.json", "storage-seq-read, storage-seq-write or storage-rand-read",
      sources_for(pixels_benchmark::storage, runs), storage_baseline);
  add("dcgm_baseline.json", "telemetry-idle", sensor_source_among(runs), dcgm_baseline);
  if (files.empty()) {
    throw input_error{"no record has a figure for any of the four files"};
  }
  return files;
}

}  // namespace perflane
