// A Google Benchmark case as a result. Its time is gated; its counters are only kept, since the
// file does not say which way they are better.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/canonical_json.hpp"
#include "formats/gbench.hpp"
#include "formats/results.hpp"
#include "support/lookup.hpp"

namespace perflane {
namespace {

/// Not the clock or the load, which change from one run to the next.
json only(json const& context, std::initializer_list<char const*> keys) {
  auto kept = json::object();
  for (auto const* const key : keys) {
    if (context.contains(key)) {
      kept[key] = context.at(key);
    }
  }
  return kept;
}

/// Google Benchmark knows no GPU, but a program can add one to the context.
std::string gbench_gpu(json const& context) {
  for (auto const* const key : {"gpu_type", "gpu_name", "gpu"}) {
    if (auto name = text_at(context, {key}); !name.empty()) {
      return name;
    }
  }
  return "unknown";
}

json gbench_identity(std::string const& name, json const& context) {
  json const recipe{{"run_name", name}};
  auto const hardware = only(context, {"num_cpus", "caches"});
  auto software = only(context, {"library_version"});
  software["engine"] = "google-benchmark";
  return {{"model_id", name},
          {"engine", "google-benchmark"},
          {"gpu_type", gbench_gpu(context)},
          {"workload_id", name},
          {"variant_id", "google-benchmark"},
          {"benchmark_version", 1},
          {"recipe", recipe},
          {"recipe_fingerprint", sha256_hex(canonical_text(recipe))},
          {"hardware_profile", hardware},
          {"hardware_profile_id", profile_id("hw-", hardware)},
          {"software_profile", software},
          {"software_profile_id", profile_id("sw-", software)},
          {"environment_metadata", only(context, {"host_name", "executable"})}};
}

}  // namespace

saved_result result_of_gbench(gbench_case const& timed, json const& context) {
  saved_result result{.identity =
                          std::make_shared<json const>(gbench_identity(timed.name, context))};
  set_time(result, parse_timestamp(text_at(context, {"date"})));
  auto& measured = result.measured;
  measured.unit = unit_in(*result.identity);
  measured.failure = timed.error.empty() ? "" : "the case failed: " + timed.error;
  if (!timed.label.empty()) {
    measured.notes["label"] = timed.label;
  }
  for (auto const& [name, value] : timed.aggregates) {
    measured.notes[name] = fmt::format("{:.6g}", value);
  }
  for (auto const& [name, samples] : timed.samples) {
    metric_spec const time{.name = name, .unit = "s"};
    metric_spec const counter{
        .name = name,
        .better = name.ends_with("_per_second") ? direction::higher : direction::lower,
        .kind = metric_class::count,
        .gated = false};
    auto& made =
        measured.readings.emplace_back(make_reading(name == "time_s" ? time : counter, samples));
    if (timed.only_median) {
      made.samples.clear();
    }
  }
  return result;
}

}  // namespace perflane
