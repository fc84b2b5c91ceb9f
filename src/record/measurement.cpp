#include "record/measurement.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "support/statistics.hpp"

namespace perflane {

std::vector<metric> const& fastvideo_metrics() {
  static std::vector<metric> const all{
      {"latency", "s", better::lower, metric_kind::model_latency},
      {"throughput", "frames/s", better::higher, metric_kind::model_latency},
      {"memory", "MiB", better::lower, metric_kind::peak_memory},
      {"text_encoder_time_s", "s", better::lower, metric_kind::stage_time},
      {"dit_time_s", "s", better::lower, metric_kind::stage_time},
      {"vae_decode_time_s", "s", better::lower, metric_kind::stage_time}};
  return all;
}

std::string measurement::fault() const {
  if (output_is_wrong()) {
    return "the output is wrong: " + check->detail;
  }
  return failure ? failure->text : "";
}

std::string measurement::check_detail() const {
  if (check) {
    return check->detail;
  }
  return failure ? "the worker gave no answer" : "the result came without one";
}

reading const* measurement::find(std::string const& name) const {
  auto const found =
      std::ranges::find_if(readings, [&](reading const& item) { return item.spec.name == name; });
  return found == readings.end() ? nullptr : &*found;
}

std::optional<double> measurement::value(std::string const& name) const {
  auto const* const found = find(name);
  return found == nullptr ? std::nullopt : found->value;
}

std::map<std::string, double> measurement::values() const {
  std::map<std::string, double> measured;
  for (auto const& item : readings) {
    if (item.value) {
      measured.emplace(item.spec.name, *item.value);
    }
  }
  return measured;
}

reading make_reading(metric spec, std::vector<double> samples) {
  reading made{.spec = std::move(spec), .samples = std::move(samples)};
  auto const broken = std::ranges::find_if(made.samples, [&](double value) {
    return !std::isfinite(value) || (value <= 0 && made.spec.kind != metric_kind::count);
  });
  if (made.samples.empty()) {
    made.missing_reason = "the worker did not report it";
  } else if (broken != made.samples.end()) {
    made.missing_reason = fmt::format("a sample is {}, which is no measurement", *broken);
  } else {
    made.value = median(made.samples);
  }
  return made;
}

}  // namespace perflane
