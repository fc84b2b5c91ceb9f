#include "formats/foreign_result.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/canonical_json.hpp"
#include "support/lookup.hpp"
#include "telemetry/summary.hpp"

namespace perflane {

saved_result foreign_result(json identity, json const& params) {
  auto const engine = identity.at("engine");
  json const recipe{{"engine", engine}, {"params", params}};
  auto const fingerprint = sha256_hex(canonical_text(recipe));
  identity["software_profile"]["engine"] = engine;
  identity.update({{"workload_id", identity.at("model_id")},
                   // These files have no benchmark_version to raise, so changed work starts afresh.
                   {"variant_id", fingerprint.substr(0, 12)},
                   {"benchmark_version", 1},
                   {"recipe", recipe},
                   {"recipe_fingerprint", fingerprint},
                   {"hardware_profile_id", profile_id("hw-", identity.at("hardware_profile"))},
                   {"software_profile_id", profile_id("sw-", identity.at("software_profile"))}});
  saved_result result{.identity = std::make_shared<json const>(std::move(identity))};
  result.measured.unit = unit_in(*result.identity);
  return result;
}

json foreign_gpu_profile(std::string const& name, std::optional<double> memory_gib,
                         std::string const& compute_capability) {
  json const device{
      {"name", name},
      {"memory_gb", unless_zero(memory_gib) ? json(std::llrint(*memory_gib)) : json{}},
      {"compute_capability", or_null(compute_capability)}};
  return {{"device_type", "cuda"},
          {"gpu_count", 1},
          {"gpus", json::array({device})},
          {"interconnect", "single_gpu"}};
}

json plain_number(double number) {
  bool const is_whole = std::abs(number) < 1e15 && number == std::trunc(number);
  return is_whole ? json(std::llrint(number)) : json(number);
}

std::optional<double> unless_zero(std::optional<double> written) {
  return written > 0.0 && std::isfinite(*written) ? written : std::nullopt;
}

std::string why_unavailable(std::optional<double> written) {
  return written ? fmt::format("the file has {}, which stands for not available", *written)
                 : "the file has no value";
}

reading foreign_reading(metric_spec spec, std::optional<double> written, double scale) {
  if (!unless_zero(written)) {
    return {.spec = std::move(spec), .missing_reason = why_unavailable(written)};
  }
  return make_reading(std::move(spec), {*written * scale});
}

json foreign_sensor(std::optional<double> written, double scale) {
  return to_json(unless_zero(written) ? sensor_reading{.value = *written * scale}
                                      : sensor_reading{.missing_reason = why_unavailable(written)});
}

metric_spec rate_spec(std::string name, std::string unit, metric_class kind, bool gated) {
  return {.name = std::move(name),
          .unit = std::move(unit),
          .better = direction::higher,
          .kind = kind,
          .gated = gated};
}

}  // namespace perflane
