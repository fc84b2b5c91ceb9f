// The four baseline files of dgx-pixels. Each is one result, with the file's own metric names.

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "formats/csv_values.hpp"
#include "formats/foreign_result.hpp"
#include "support/json_text.hpp"
#include "support/lookup.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::optional<double> pixels_figure(json_field const& parent, std::string const& key) {
  auto const field = parent.find(key);
  if (!field || (field->value().is_string() && is_blank_cell(trimmed(field->text())))) {
    return std::nullopt;
  }
  return field->value().is_number() ? field->value().get<double>() : field->amount();
}

std::string pixels_gpu_name(json const& document) {
  auto const name = plainly_spaced(text_at(document, {"gpu", "name"}));
  return name.empty() ? unknown_gpu : name;
}

/// Counts of iterations and seconds are left out of the recipe, as in our own configs.
saved_result pixels_result_of(json_field const& root, json identity,
                              std::initializer_list<char const*> work_keys) {
  json params{{"benchmark", identity.at("family")}};
  for (auto const* const key : work_keys) {
    if (auto const field = root.section("benchmark_params").find(key)) {
      auto const& value = field->value();
      auto const number = value.is_string() ? parse_number(field->text()) : number_at(value, {});
      params[key] = number ? plain_number(*number) : value;
    }
  }
  identity["model_id"] = "dgx-pixels-" + text_at(identity, {"family"});
  identity["engine"] = "dgx-pixels";
  auto result = foreign_result(std::move(identity), params);
  set_time(result, root);
  if (auto const notes = text_at(root.value(), {"notes"}); !notes.empty()) {
    result.measured.notes["notes"] = notes;
  }
  return result;
}

/// From a file that has a `gpu` object.
json pixels_gpu_identity(char const* family, json_field const& root) {
  auto const& document = root.value();
  auto const name = pixels_gpu_name(document);
  json identity{{"family", family},
                {"gpu_type", name},
                {"hardware_profile",
                 foreign_gpu_profile(name, pixels_figure(root.section("gpu"), "total_memory_gb"),
                                     text_at(document, {"gpu", "compute_capability"}))}};
  for (auto const* const key : {"cuda_version", "pytorch_version", "driver_version"}) {
    if (auto const version = text_at(document, {"gpu", key}); !version.empty()) {
      identity["software_profile"][key] = version;
    }
  }
  return identity;
}

/// A figure that is null was not measured. One that is 0 was, and failed, so it passes no gate.
reading pixels_rate(json_field const& root, char const* key, char const* unit, metric_class kind,
                    double scale = 1.0) {
  auto const written = pixels_figure(root, key);
  return foreign_reading(rate_spec(key, unit, kind, written.has_value()), written, scale);
}

saved_result pixels_gemm(json_field const& root) {
  auto result = pixels_result_of(root, pixels_gpu_identity("gemm", root), {"matrix_size"});
  auto& readings = result.measured.readings;
  readings = {pixels_rate(root, "fp16_tflops", "TFLOPS", metric_class::compute),
              pixels_rate(root, "fp32_tflops", "TFLOPS", metric_class::compute),
              pixels_rate(root, "int8_tops", "TOPS", metric_class::compute)};
  readings.front().spec.peak = "fp16";
  readings.back().spec.peak = "int8";
  readings.back().spec.gated = readings.back().value.has_value();  // dgx-pixels itself skips it.
  result.measured.notes["fp32_tflops"] = "dgx-pixels does not turn TF32 off, so this may be TF32";
  return result;
}

/// The memory file names no GPU. The GEMM file beside it does, and is believed if both give the
/// same amount of memory.
json pixels_memory_identity(json_field const& root, fs::path const& file) {
  auto const total_gib = pixels_figure(root.section("memory"), "total_gb");
  if (root.find("gpu")) {
    return pixels_gpu_identity("memory", root);
  }
  try {
    auto const beside = file.parent_path() / "gpu_baseline.json";
    auto const gemm = read_json(beside, json_source::generated);
    if (total_gib && number_at(gemm, {"gpu", "total_memory_gb"}) == total_gib) {
      auto identity = pixels_gpu_identity("memory", {gemm, beside.string()});
      identity["environment_metadata"]["gpu_named_by"] = beside.filename().string();
      return identity;
    }
  } catch (input_error const&) {  // NOLINT(bugprone-empty-catch): the GPU then stays unknown.
  }
  return {{"family", "memory"},
          {"gpu_type", unknown_gpu},
          {"hardware_profile", foreign_gpu_profile(unknown_gpu, total_gib, "")}};
}

saved_result pixels_memory(json_field const& root, fs::path const& file) {
  auto result = pixels_result_of(root, pixels_memory_identity(root, file), {"transfer_size_mb"});
  auto& readings = result.measured.readings;
  for (auto const* const key :
       {"gpu_to_gpu_gbs", "cpu_to_gpu_gbs", "gpu_to_cpu_gbs", "bandwidth_gbs"}) {
    readings.push_back(
        pixels_rate(root, key, "GB/s", metric_class::memory_bandwidth, gigabytes_per_gibibyte));
  }
  readings.front().spec.peak = "dram";
  readings.front().spec.peak_load = 2.0;  // A copy reads and writes each byte.
  readings.back().spec.gated = false;     // The mean of the two before it.
  result.measured.notes["bytes_counted"] = "once; converted from the GiB/s that the file holds";
  return result;
}

saved_result pixels_storage(json_field const& root) {
  auto const& drive = value_at(root.value(), {"filesystem"});
  json const hardware{{"device_type", "storage"},
                      {"mount", or_null(text_at(drive, {"mount"}))},
                      {"size", or_null(text_at(drive, {"size"}))}};
  auto result = pixels_result_of(
      root, {{"family", "storage"}, {"gpu_type", "cpu"}, {"hardware_profile", hardware}},
      {"file_size", "block_size_throughput", "block_size_iops"});
  result.measured.readings = {
      pixels_rate(root, "sequential_read_gbs", "GB/s", metric_class::storage),
      pixels_rate(root, "sequential_write_gbs", "GB/s", metric_class::storage),
      pixels_rate(root, "random_read_iops", "IOPS", metric_class::storage)};
  result.measured.notes["method"] =
      "dgx-pixels times buffered dd, so a read may come from the page cache; where it found no "
      "fio, its random_read_iops is miscalculated";
  return result;
}

/// One look at the sensors, with no work to time, so nothing is gated.
saved_result pixels_telemetry(json_field const& root) {
  struct field {
    char const* key;
    char const* unit;
    char const* sensor;
  };
  constexpr std::array<field, 6> fields{
      {{"power_watts", "W", "power_w"},
       {"gpu_utilization_percent", "%", "utilization_percent"},
       {"temperature_celsius", "C", "temperature_c"},
       {"sm_clock_mhz", "MHz", "sm_clock_mhz"},
       {"memory_clock_mhz", "MHz", "memory_clock_mhz"},
       {"memory_utilization_percent", "%", "memory_utilization_percent"}}};
  auto const figure = [&](char const* key) {
    auto const inner = pixels_figure(root.section("metrics"), key);
    return inner ? inner : pixels_figure(root, key);
  };
  // An idle GPU is really 0% busy, provided that the sensors beside that one answer.
  auto const zero_is_real = [&](std::string_view key) {
    return (key == "gpu_utilization_percent" && unless_zero(figure("temperature_celsius"))) ||
           (key == "memory_utilization_percent" && unless_zero(figure("memory_clock_mhz")));
  };

  auto result = pixels_result_of(root, pixels_gpu_identity("telemetry", root), {});
  json telemetry{{"source", or_null(text_at(root.value(), {"source"}))}, {"snapshots", 1}};
  for (auto const& [key, unit, sensor] : fields) {
    metric_spec const spec{.name = key, .unit = unit, .kind = metric_class::count, .gated = false};
    auto const written = figure(key);
    bool const is_idle = written == 0.0 && zero_is_real(key);
    result.measured.readings.push_back(is_idle ? make_reading(spec, {0.0})
                                               : foreign_reading(spec, written));
    telemetry[sensor] = is_idle ? json{{"value", 0.0}} : foreign_sensor(written);
  }
  result.measured.telemetry = std::make_shared<json const>(std::move(telemetry));
  return result;
}

}  // namespace

std::optional<saved_result> result_of_pixels(json_field const& root, fs::path const& file) {
  auto const& document = root.value();
  auto const has_any = [&](std::initializer_list<char const*> keys) {
    return std::ranges::any_of(keys, [&](char const* key) { return document.contains(key); });
  };
  if (has_any({"fp32_tflops", "fp16_tflops"})) {
    return pixels_gemm(root);
  }
  if (has_any({"gpu_to_gpu_gbs", "cpu_to_gpu_gbs", "gpu_to_cpu_gbs"})) {
    return pixels_memory(root, file);
  }
  if (has_any({"sequential_read_gbs", "sequential_write_gbs", "random_read_iops"})) {
    return pixels_storage(root);
  }
  if (has_any({"power_watts", "gpu_utilization_percent"}) ||
      value_at(document, {"metrics"}).contains("power_watts")) {
    return pixels_telemetry(root);
  }
  if (document.contains("gpu") && document.contains("cpu") && document.contains("memory")) {
    throw companion_file{fmt::format(
        "{}: is dgx-pixels' description of a machine, and holds no measurement", file.string())};
  }
  return std::nullopt;
}

}  // namespace perflane
