#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/exported.hpp"
#include "formats/gdx/gdx.hpp"
#include "record/readings.hpp"
#include "store/store.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

bool came_from_gdx(record const& run) { return run.identity.engine == gdx_engine; }

/// The run's time in UTC, without a zone as in the suite's files. Empty if the record is undated.
std::string gdx_timestamp(record const& run) {
  auto const text = run.time == instant::min() ? "" : format_timestamp(run.time);
  return text.substr(0, text.rfind('+'));
}

std::string gdx_platform(record const& run, lane_table const& lanes) {
  auto const lane = lanes.lane_of(summarize(run));
  return lane == "other" ? lower_case(safe_file_name(run.identity.device())) : lane;
}

/// The suite's samples are prompts, images or training samples, and one of ours may hold many.
std::size_t items_in_a_sample(record const& run) {
  auto const* const rate = run.measured.find("throughput");
  if (came_from_gdx(run) || rate == nullptr || !rate->value ||
      !(rate->spec.unit.starts_with("samples/") || rate->spec.unit.starts_with("images/"))) {
    return 1;
  }
  auto const per_second = *rate->value / seconds_per_unit(rate->spec).value_or(INFINITY);
  return std::llround(std::clamp(per_second * sample_time_s(run).value_or(0), 1.0, 1e12));
}

/// The columns that every results file has, in order.
json gdx_common_columns(record const& run, std::string const& platform) {
  auto const times_s = time_samples(run);
  double const runtime_s = std::accumulate(times_s.begin(), times_s.end(), 0.0);
  auto const items = items_in_a_sample(run) * times_s.size();
  json row{{"model", run.identity.benchmark_id},
           {"platform", platform},
           {"batch_size", param_of(run, "batch", 1)},
           {"num_samples", items},
           {"runtime_s", runtime_s},
           {"throughput", static_cast<double>(items) / runtime_s},
           {"gpu_name", gpu_name_of(run)}};
  row.update(gdx_sensor_columns(run));
  row["timestamp"] = gdx_timestamp(run);
  return row;
}

/// Adds the columns by which the suite's files tell one kind of model work from another, and then
/// our own, with one for each metric.
void add_our_columns(json& row, record const& run) {
  auto const& family = run.identity.family;
  if (auto const rate = run.measured.value("tokens_per_second");
      rate && (family == "llm" || family == "caption")) {
    auto const each = std::llround(*rate / run.measured.value("throughput").value_or(*rate));
    row["max_new_tokens"] = each;
    row["total_tokens"] = each * row.at("num_samples").get<std::int64_t>();
  }
  if (family == "caption") {
    row["modality"] = "image";
  }
  if (family == "finetune") {
    row["method"] = param_of(run, "method", "lora");
    row["training_loss"] = or_null(run.measured.value("last_loss"));
  }
  row["inference_engine"] = run.identity.engine;
  row["weights"] = run.identity.weights;
  row["comparison_status"] = run.foreign_status.value_or(run.status_name());
  for (auto const& [name, value] : run.measured.values()) {
    row[row.contains(name) ? "metric_" + name : name] = value;
  }
}

/// A row that was imported goes back as it came: its recipe and metrics bear its columns' names.
void restore_gdx_columns(json& row, record const& run) {
  row.update({{"batch_size", nullptr}, {"num_samples", nullptr}, {"throughput", nullptr}});
  if (auto const& params = json_field{run.identity.recipe}["params"].value(); params.is_object()) {
    row.update(params);
  }
  if (auto const size = json_field{row}["matrix_size"].as_text(); !size.empty()) {
    row["matrix_size"] = fmt::format("[{}]", fmt::join(split(size, 'x'), ", "));
  }
  for (auto const& [name, value] : run.measured.values()) {
    if (name != "time_s" && name != "peak_memory_gb") {
      row[name] = value;
    }
  }
}

std::string gdx_results_csv(record const& run, std::string const& platform) {
  auto row = gdx_common_columns(run, platform);
  (came_from_gdx(run) ? restore_gdx_columns : add_our_columns)(row, run);
  std::vector<std::string> columns;
  for (auto const& cell : row.items()) {
    columns.push_back(cell.key());
  }
  return csv_text(columns, json::array({row}));
}

json gdx_config(record const& run, std::string const& platform) {
  auto const& imported = json_field{run.identity.environment}["config"].value();
  auto config = came_from_gdx(run) && imported.is_object() ? imported : json::object();
  if (config.empty()) {
    config["model"] = run.identity.benchmark_id;
    for (auto const* const section : {"init_kwargs", "generation_kwargs", "params"}) {
      if (auto const& settings = json_field{run.identity.recipe}[section].value();
          settings.is_object()) {
        config.update(settings);
      }
    }
    config.update({{"engine", run.identity.engine},
                   {"weights", or_null(run.identity.weights)},
                   {"recipe_fingerprint", or_null(run.identity.cohort.recipe_fingerprint)},
                   {"commit_sha", or_null(run.origin.commit)}});
  }
  config.update({{"platform", platform}, {"gpu_name", or_null(gpu_name_of(run))}});
  return config;
}

/// A file stem that differs from all that are `taken`, even on a file system that ignores case.
std::string gdx_stem(record const& run, std::string const& platform, std::set<std::string>& taken) {
  auto const time = run.time == instant::min() ? "undated" : compact_timestamp(run.time, '_');
  auto const name =
      safe_file_name(fmt::format("{}_{}", platform, run.identity.benchmark_id)).substr(0, 200);
  auto stem = fmt::format("{}_{}", name, time);
  for (int copy = 2; !taken.insert(lower_case(stem)).second; ++copy) {
    stem = fmt::format("{}-{}_{}", name, copy, time);
  }
  return stem;
}

}  // namespace

std::vector<exported_file> write_gdx(export_job const& job) {
  std::vector<exported_file> files;
  std::set<std::string> stems;
  for (auto const& run : timed_records(sound_records(job.figures, job.notify), job.notify)) {
    auto const platform = gdx_platform(run, *job.lanes);
    auto const stem = gdx_stem(run, platform, stems);
    files.push_back({stem + ".csv", gdx_results_csv(run, platform)});
    files.push_back({stem + "_metrics.csv", gdx_series_csv(run)});
    files.push_back({stem + "_config.json", to_text(gdx_config(run, platform))});
  }
  return files;
}

}  // namespace perflane
