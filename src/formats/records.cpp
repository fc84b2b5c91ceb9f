// Our own records, FastVideo's records, which ours extend, and FastVideo's raw results. A file
// holds one of these, or a list.

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

#include "formats/foreign_result.hpp"
#include "formats/gbench.hpp"
#include "record/git_state.hpp"
#include "record/record_json.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// A number as FastVideo reads it, which converts numeric strings, "NaN" among them.
double lenient_number(json_field const& field) {
  if (field.value().is_number()) {
    return field.value().get<double>();
  }
  auto const word = field.value().is_string() ? lower_case(trimmed(field.text())) : "";
  return word.ends_with("nan") || word.ends_with("inf") || word.ends_with("infinity")
             ? NAN
             : field.amount();
}

/// The keys of a metric's value and of its samples in a raw result.
std::pair<std::string, std::string> raw_keys_of(metric const& spec) {
  static std::map<std::string, std::pair<std::string, std::string>> const renamed{
      {"latency", {"avg_generation_time_s", "individual_times_s"}},
      {"throughput", {"throughput_fps", ""}},
      {"memory", {"max_peak_memory_mb", "individual_peak_memories_mb"}}};
  return renamed.contains(spec.name) ? renamed.at(spec.name) : std::pair{spec.name, std::string{}};
}

/// Reads the metrics of a FastVideo file. One that is null is not measured by its pipeline, unless
/// the file sets a static limit on it. A file may leave out the key of any metric but the latency,
/// and its own limit on that metric is then void.
void read_fastvideo_metrics(json_field const& root, bool is_raw, run_result& result) {
  auto& readings = result.measured.readings;
  auto& limits = result.limits.static_limits;
  for (auto const& spec : fastvideo_metrics()) {
    auto const [raw_value, raw_samples] = raw_keys_of(spec);
    auto const key = is_raw ? raw_value : spec.name;
    auto const value = root.find(key);
    if (!value) {
      auto const bounds_it = [&](static_limit const& limit) { return limit.metric == spec.name; };
      if (spec.name != "latency" && !root.value().contains(key)) {
        std::erase_if(limits, bounds_it);
      } else if (std::ranges::any_of(limits, bounds_it)) {
        readings.push_back(foreign_reading(spec, std::nullopt));
      }
      continue;
    }
    auto& made = readings.emplace_back(make_reading(spec, {lenient_number(*value)}));
    // The value stays FastVideo's mean, so that it compares with FastVideo's history.
    if (auto const samples = root.find(raw_samples); samples && !samples->items().empty()) {
      made.samples.clear();
      std::ranges::transform(samples->items(), std::back_inserter(made.samples), lenient_number);
    }
  }
}

/// One entry of `regression_thresholds`. As in FastVideo, a senseless setting leaves the default.
regression_override lenient_override(json_field const& entry) {
  regression_override given;
  json_mapper::attempt(strictness::forgiving, [&] {
    json_mapper io{entry, strictness::forgiving};
    io.field("threshold_percent", given.threshold_percent);
    io.field("threshold_absolute", given.threshold_absolute);
    io.field("gated", given.gated);
  });
  for (auto* const amount : {&given.threshold_percent, &given.threshold_absolute}) {
    *amount = *amount >= 0.0 ? *amount : std::nullopt;
  }
  return given;
}

run_result result_of_fastvideo(json_field const& root) {
  bool const is_raw = !root.find("model_id");
  run_result result{.identity = read_identity(root)};
  auto& subject = result.identity;
  subject.benchmark_id = root.require(is_raw ? "benchmark_id" : "model_id", R"("wan-t2v")").text();
  auto const device = root.find(is_raw ? "device" : "gpu_type");
  subject.gpu_type = device ? device->text() : unknown_gpu;
  subject.engine = "fastvideo";
  for (auto const& [key, id] : {std::pair{"workload_id", &cohort::workload_id},
                                {"variant_id", &cohort::variant_id},
                                {"benchmark_version", &cohort::benchmark_version}}) {
    if (auto const inner = root.section("recipe").section("benchmark").find(key);
        inner && !root.find(key)) {
      subject.cohort.*id = trimmed(inner->spelled());
    }
  }

  auto const& version = root["result_schema_version"].value();
  bool const has_cohort = version == 2 || version == "2" || subject.cohort != cohort{};
  result.limits = {
      .static_limits = read_limits(root.section("thresholds")),
      .source = has_cohort ? threshold_source::fastvideo : threshold_source::fastvideo_schema_1};
  read_fastvideo_metrics(root, is_raw, result);
  for (auto const& entry : root.section("regression_thresholds").members()) {
    result.limits.overrides[entry.key()] = lenient_override(entry);
  }
  return result;
}

run_result result_of_own_record(json_field const& root) {
  std::ignore = root.require("model_id", R"("gemm-fp16")");
  auto result = result_of(parse_record(root, strictness::strict));
  if (!root.find("configured_limits")) {  // A program may set its limits as FastVideo's do.
    result.limits.static_limits = read_limits(root.section("thresholds"));
  }
  // The record of an import still has the ids that were made up for it.
  result.states_work = result.states_software = result.states_hardware =
      result.identity.engine != gbench_engine;
  return result;
}

std::string optional_text(json_field const& root, char const* key) {
  auto const field = root.find(key);
  if (!field) {
    return {};
  }
  return field->value().is_number() ? field->value().dump() : field->text();
}

/// The origin of a result. A file that gives its source is believed in all that it says of its
/// origin, so that an old result never takes on this run's commit or source.
provenance origin_in(json_field const& root, provenance const& here) {
  provenance origin;
  for (auto const& [key, member] : provenance_fields) {
    origin.*member = optional_text(root, key);
  }
  origin.run_source = lower_case(trimmed(origin.run_source));
  origin.commit_is_dirty = root["commit_dirty"].value() == true;
  origin.commit_subject = as_subject(root["commit_subject"].as_text());
  origin.repository_url = web_page_of(root["repository_url"].as_text());
  if (!root.find("commit_sha")) {
    origin.commit = optional_text(root, "commit");
  }
  if (origin.run_source.empty() && !origin.is_pull_request()) {
    auto const commit = origin.commit;
    origin = here;
    if (!commit.empty() && commit != here.commit) {
      origin.commit = commit;
      origin.commit_subject.clear();
      origin.commit_is_dirty = false;
    }
  } else if (origin.run_source.empty() || here.is_pull_request()) {
    origin.run_source = "pr";  // A pull request moves no baseline, whatever its files claim.
  }
  return origin;
}

bool is_record_or_fastvideo(json const& document) {
  // A config has a benchmark_id too, but says nothing of a run.
  bool const tells_of_run = document.contains("timestamp") ||
                            document.contains("perflane_schema") ||
                            std::ranges::any_of(fastvideo_metrics(), [&](metric const& spec) {
                              return document.contains(raw_keys_of(spec).first);
                            });
  return (document.contains("model_id") || (document.contains("benchmark_id") && tells_of_run)) &&
         !document.contains("config_schema_version");
}

run_result read_one_record(json_field const& root, std::string const& name,
                           provenance const& here) {
  auto const& document = root.value();
  if (!is_record_or_fastvideo(document)) {
    throw no_result_in(name);
  }
  // Parsed first, so that a newer schema is refused by name.
  auto const as_record =
      document.contains("model_id") ? std::optional{parse_record({document, name})} : std::nullopt;
  auto result =
      root.find("perflane_schema") ? result_of_own_record(root) : result_of_fastvideo(root);
  result.origin = origin_in(root, here);
  set_time(result, root);
  if (first_gpu_of(result.identity)["name"].as_text() == unknown_gpu) {
    result.states_hardware = false;
  }
  if (root.find("comparison_status") || root.find("success")) {
    result.stored = as_record;
  }
  return result;
}

std::vector<run_result> read_records(result_source const& source) {
  auto const& root = source.root;
  require_room_for(root.value().size(), root);
  std::vector<run_result> results;
  for (auto const& item : root.value().is_array() ? root.items() : std::vector{root}) {
    results.push_back(read_one_record(item, source.file.string() + item.key(), source.here));
  }
  return results;
}

bool holds_records(result_source const& source) {
  auto const& document = source.root.value();
  if (source.is_from_log) {
    auto const& first = document.is_array() && !document.empty() ? document.front() : document;
    return first.contains("perflane_schema") || first.contains("avg_generation_time_s");
  }
  return document.is_array() || (is_record_or_fastvideo(document) && !source.has("benchmarks"));
}

}  // namespace

result_format records_format() {
  return {.name = "FastVideo", .recognises = holds_records, .read = read_records};
}

}  // namespace perflane
