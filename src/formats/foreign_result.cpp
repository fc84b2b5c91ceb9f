#include "formats/foreign_result.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {

void set_time(run_result& result, std::optional<instant> time) {
  result.time = time.value_or(now());
  result.is_undated = !time;
}

void set_time(run_result& result, json_field const& root) {
  auto const written = root.find("timestamp");
  set_time(result, written ? parse_timestamp(written->text()) : std::nullopt);
  if (written && result.is_undated) {
    written->expected(R"(a time such as "2026-08-20T12:00:00+00:00")");
  }
}

void derive_cohort(identity& subject) {
  subject.software_profile["engine"] = subject.engine;
  auto const fingerprint = sha256_hex(canonical_text(subject.recipe));
  subject.cohort = {.workload_id = trimmed(subject.benchmark_id),
                    .variant_id = fingerprint.substr(0, 12),
                    .benchmark_version = "1",
                    .recipe_fingerprint = fingerprint,
                    .hardware_profile_id = profile_id("hw-", subject.hardware_profile),
                    .software_profile_id = profile_id("sw-", subject.software_profile)};
}

run_result foreign_result(identity subject, json const& params, provenance const& origin) {
  subject.recipe = {{"engine", subject.engine}, {"params", params}};
  derive_cohort(subject);
  return {.identity = subject,
          .origin = origin,
          .measured = {.machine_id = subject.machine_id()},
          .states_hardware = subject.gpu_type != unknown_gpu,
          .needs_lane = subject.gpu_type != unknown_gpu && subject.gpu_type != "cpu"};
}

identity foreign_gpu_identity(std::string const& name, std::optional<double> memory_gib,
                              std::string const& compute_capability) {
  json const device{
      {"name", name},
      {"memory_gb", foreign_figure(memory_gib).value ? json(std::llrint(*memory_gib)) : json{}},
      {"compute_capability", or_null(compute_capability)}};
  return {.gpu_type = name,
          .hardware_profile = json{{"device_type", "cuda"},
                                   {"gpu_count", 1},
                                   {"gpus", json::array({device})},
                                   {"interconnect", "single_gpu"}}};
}

json_field first_gpu_of(identity const& subject) {
  auto const gpus = json_field{subject.hardware_profile}["gpus"];
  return gpus.value().is_array() && !gpus.value().empty() ? gpus.items().front() : gpus["none"];
}

json plain_number(double number) {
  bool const is_whole = std::abs(number) < 1e15 && number == std::trunc(number);
  return is_whole ? json(std::llrint(number)) : json(number);
}

sensor_reading foreign_figure(std::optional<double> written, double scale) {
  if (written > 0.0 && std::isfinite(*written)) {
    return {.value = *written * scale};
  }
  return {.missing_reason =
              written ? fmt::format("the file has {}, which stands for not available", *written)
                      : "the file has no value"};
}

reading foreign_reading(metric spec, std::optional<double> written, double scale) {
  auto const figure = foreign_figure(written, scale);
  return figure.value ? make_reading(std::move(spec), {*figure.value})
                      : reading{.spec = std::move(spec), .missing_reason = figure.missing_reason};
}

}  // namespace perflane
