// One of our own records, read back to be judged again.

#include <array>
#include <cmath>

#include <nlohmann/json.hpp>

#include "formats/results.hpp"

namespace perflane {
namespace {

/// What a record says of its run's subject, as opposed to its measurement, verdict and origin.
constexpr std::array identity_fields{"model_id",
                                     "lane",
                                     "family",
                                     "tier",
                                     "engine",
                                     "weights",
                                     "gpu_type",
                                     "gpu_uuid",
                                     "workload_id",
                                     "variant_id",
                                     "benchmark_version",
                                     "recipe",
                                     "recipe_fingerprint",
                                     "hardware_profile",
                                     "hardware_profile_id",
                                     "software_profile",
                                     "software_profile_id",
                                     "environment_metadata",
                                     "environment_fingerprint",
                                     "configured_limits",
                                     "command",
                                     "quality_metadata",
                                     "variant_metadata"};

reading reading_in(json_field const& entry) {
  auto const kind = entry.find("kind");
  auto const gated = entry.find("gated");
  metric_spec const spec{.name = entry.key(),
                         .unit = entry.require("unit", R"("s")").text(),
                         .better = entry.require("better", R"("lower")").one_of(direction_names),
                         .kind = kind ? kind->one_of(metric_class_names) : metric_class::time,
                         .gated = !gated || gated->flag()};
  auto const value = entry.find("value");
  if (!value) {
    auto const reason = entry.find("reason");
    return {.spec = spec, .missing_reason = reason ? reason->text() : "the record has no value"};
  }
  auto made = make_reading(
      spec, {value->value().is_number() ? value->value().get<double>() : value->amount()});
  if (auto const samples = entry.find("samples")) {
    made.samples.clear();
    for (auto const& sample : samples->items()) {
      made.samples.push_back(sample.value().is_number() ? sample.value().get<double>() : NAN);
    }
  }
  if (auto const share = entry.find("share_of_peak")) {
    made.share_of_peak = share->amount();
  }
  return made;
}

}  // namespace

json identity_in(json const& document) {
  auto identity = json::object();
  for (auto const* const key : identity_fields) {
    if (document.contains(key)) {
      identity[key] = document.at(key);
    }
  }
  return identity;
}

saved_result result_of_record(json_field const& root) {
  std::ignore = root.require("model_id", R"("gemm-fp16")").text();
  saved_result result{.identity = std::make_shared<json const>(identity_in(root.value())),
                      .limits = read_policy(root.section("configured_limits"))};
  auto& measured = result.measured;
  measured.unit = unit_in(root.value());
  measured.telemetry = std::make_shared<json const>(root.section("telemetry").value());
  for (auto const& entry : root.section("metrics").members()) {
    measured.readings.push_back(reading_in(entry));
  }
  for (auto const& note : root.section("notes").members()) {
    measured.notes[note.key()] = note.text();
  }
  auto const check = root.section("output_check");
  if (auto const passed = check.find("passed")) {
    measured.check = {passed->flag(), check.require("detail", R"("")").text()};
  }
  if (auto const attempts = root.find("attempts"); attempts && !attempts->items().empty()) {
    auto const last = attempts->items().back();
    for (auto const& [key, target] :
         {std::pair{"failure", &measured.failure}, {"log", &measured.log}}) {
      if (auto const text = last.find(key)) {
        *target = text->text();
      }
    }
  }
  return result;
}

}  // namespace perflane
