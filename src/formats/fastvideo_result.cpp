// FastVideo's raw results and normalized records, which name the same six metrics differently.

#include <array>
#include <cmath>

#include <nlohmann/json.hpp>

#include "formats/results.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

struct fastvideo_metric {
  char const* name;
  char const* raw_name;
  char const* raw_samples;
  char const* unit;
  metric_class kind;
};

constexpr std::array<fastvideo_metric, 6> fastvideo_layout{
    {{"latency", "avg_generation_time_s", "individual_times_s", "s", metric_class::model_latency},
     {"throughput", "throughput_fps", "", "frames/s", metric_class::model_latency},
     {"memory", "max_peak_memory_mb", "individual_peak_memories_mb", "MiB",
      metric_class::peak_memory},
     {"text_encoder_time_s", "text_encoder_time_s", "", "s", metric_class::stage_time},
     {"dit_time_s", "dit_time_s", "", "s", metric_class::stage_time},
     {"vae_decode_time_s", "vae_decode_time_s", "", "s", metric_class::stage_time}}};

/// FastVideo converts numeric strings, "NaN" among them.
double lenient_number(json_field const& field) {
  if (field.value().is_number()) {
    return field.value().get<double>();
  }
  auto const word = field.value().is_string() ? lower_case(trimmed(field.text())) : "";
  return word.ends_with("nan") || word.ends_with("inf") || word.ends_with("infinity")
             ? NAN
             : field.amount();
}

/// A metric that is null is not measured by this pipeline, and is left out.
std::vector<reading> fastvideo_readings(json_field const& root, bool is_raw) {
  std::vector<reading> readings;
  for (auto const& metric : fastvideo_layout) {
    auto const value = root.find(is_raw ? metric.raw_name : metric.name);
    if (!value) {
      continue;
    }
    auto const better =
        metric.name == std::string_view{"throughput"} ? direction::higher : direction::lower;
    auto& made = readings.emplace_back(make_reading(
        {.name = metric.name, .unit = metric.unit, .better = better, .kind = metric.kind},
        {lenient_number(*value)}));
    // The value stays FastVideo's mean, so that it compares with FastVideo's history.
    if (auto const samples = root.find(metric.raw_samples); samples && !samples->items().empty()) {
      made.samples.clear();
      std::ranges::transform(samples->items(), std::back_inserter(made.samples), lenient_number);
    }
  }
  return readings;
}

/// As in FastVideo, a setting that makes no sense leaves the default.
regression_override lenient_override(json_field const& entry) {
  auto const read = [&](char const* key,
                        auto reader) -> std::optional<decltype((entry.*reader)())> {
    try {
      auto const field = entry.find(key);
      return field ? std::optional{(*field.*reader)()} : std::nullopt;
    } catch (input_error const&) {
      return std::nullopt;
    }
  };
  return {.threshold_percent = read("threshold_percent", &json_field::amount),
          .threshold_absolute = read("threshold_absolute", &json_field::amount),
          .gated = read("gated", &json_field::flag)};
}

}  // namespace

saved_result result_of_fastvideo(json_field const& root) {
  bool const is_raw = !root.find("model_id");
  auto identity = identity_in(root.value());
  identity["model_id"] = root.require(is_raw ? "benchmark_id" : "model_id", R"("wan-t2v")").text();
  auto const device = root.find(is_raw ? "device" : "gpu_type");
  identity["gpu_type"] = device ? device->text() : "unknown";
  identity["engine"] = "fastvideo";
  for (auto const* const key : {"workload_id", "variant_id", "benchmark_version"}) {
    if (auto const inner = root.section("recipe").section("benchmark").find(key);
        inner && !root.find(key)) {
      identity[key] = inner->value();
    }
  }

  auto const version = root.value().value("result_schema_version", json{});
  bool const has_cohort = version == 2 || version == "2" || cohort_in(identity) != cohort{};
  saved_result result{
      .measured = {.readings = fastvideo_readings(root, is_raw)},
      .limits = {.static_limits = read_limits(root.section("thresholds")),
                 .rulebook = has_cohort ? rulebook::fastvideo : rulebook::fastvideo_schema_1}};
  for (auto const& entry : root.section("regression_thresholds").members()) {
    result.limits.overrides[entry.key()] = lenient_override(entry);
  }
  identity["configured_limits"] = to_json(result.limits);
  result.identity = std::make_shared<json const>(std::move(identity));
  return result;
}

}  // namespace perflane
