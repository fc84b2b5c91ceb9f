#include "formats/gdx_suite.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "formats/csv.hpp"
#include "formats/gdx_sensors.hpp"
#include "support/json_text.hpp"
#include "record/readings.hpp"
#include "store/store.hpp"
#include "support/lookup.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

bool came_from_gdx(record const& run) { return run.text("engine") == "gdx-suite"; }

/// In UTC, though without a zone, as the suite has none. Empty if the record is undated.
std::string gdx_timestamp(record const& run) {
  auto const text = run.time == instant::min() ? "" : format_timestamp(run.time);
  return text.substr(0, text.rfind('+'));
}

std::string gdx_platform(record const& run, lane_table const& lanes) {
  auto const lane = lanes.lane_of(summarize(run));
  return lane == "other" ? lower_case(safe_file_name(device_of(run))) : lane;
}

/// The suite's samples are prompts, images or training samples, and one of ours may hold many.
std::size_t items_in_a_sample(record const& run) {
  auto const unit = text_at(*run.document, {"metrics", "throughput", "unit"});
  auto const rate = run.values.find("throughput");
  bool const counts_items = !came_from_gdx(run) && (unit == "samples/s" || unit == "images/s");
  return counts_items && rate != run.values.end()
             ? std::llround(std::clamp(rate->second * sample_time_s(run).value_or(0), 1.0, 1e12))
             : 1;
}

/// The columns that every results file has, in order.
json gdx_common_columns(record const& run, std::string const& platform) {
  auto const times_s = time_samples(run);
  double const runtime_s = std::accumulate(times_s.begin(), times_s.end(), 0.0);
  auto const items = items_in_a_sample(run) * times_s.size();
  json row{{"model", run.benchmark_id},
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

/// Those by which the suite's files tell one kind of model work from another.
void add_family_columns(json& row, record const& run) {
  auto const family = run.text("family");
  auto const reading = [&](char const* name) {
    return number_at(*run.document, {"metrics", name, "value"});
  };
  if (auto const rate = reading("tokens_per_second");
      rate && (family == "llm" || family == "caption")) {
    auto const each = std::llround(*rate / reading("throughput").value_or(*rate));
    row["max_new_tokens"] = each;
    row["total_tokens"] = each * row.at("num_samples").get<std::int64_t>();
  }
  if (family == "caption") {
    row["modality"] = "image";
  }
  if (family == "finetune") {
    row["method"] = param_of(run, "method", "lora");
    row["training_loss"] = or_null(reading("last_loss"));
  }
}

void add_our_columns(json& row, record const& run) {
  add_family_columns(row, run);
  row["inference_engine"] = summarize(run).engine;
  row["weights"] = run.text("weights");
  row["comparison_status"] = run.text("comparison_status");
  for (auto const& [name, value] : run.values) {
    row[row.contains(name) ? "metric_" + name : name] = value;
  }
}

/// A row that was imported goes back as it came: its recipe and metrics bear its columns' names.
void restore_gdx_columns(json& row, record const& run) {
  row.update({{"batch_size", nullptr}, {"num_samples", nullptr}, {"throughput", nullptr}});
  if (auto const& params = value_at(*run.document, {"recipe", "params"}); params.is_object()) {
    row.update(params);
  }
  if (auto const size = text_at(row, {"matrix_size"}); !size.empty()) {
    row["matrix_size"] = fmt::format("[{}]", fmt::join(split(size, 'x'), ", "));
  }
  for (auto const& [name, value] : run.values) {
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
  auto const& imported = value_at(*run.document, {"environment_metadata", "config"});
  auto config = came_from_gdx(run) && imported.is_object() ? imported : json::object();
  if (config.empty()) {
    config["model"] = run.benchmark_id;
    for (auto const* const section : {"init_kwargs", "generation_kwargs", "params"}) {
      if (auto const& settings = value_at(*run.document, {"recipe", section});
          settings.is_object()) {
        config.update(settings);
      }
    }
    config.update({{"engine", summarize(run).engine},
                   {"weights", or_null(run.text("weights"))},
                   {"recipe_fingerprint", or_null(run.cohort.recipe_fingerprint)},
                   {"commit_sha", or_null(run.text("commit_sha"))}});
  }
  config.update({{"platform", platform}, {"gpu_name", or_null(gpu_name_of(run))}});
  return config;
}

/// Unlike all that are `taken`, in any letter case, which some file systems ignore.
std::string gdx_stem(record const& run, std::string const& platform, std::set<std::string>& taken) {
  auto const time = run.time == instant::min() ? "undated" : compact_timestamp(run.time, '_');
  auto const name = safe_file_name(fmt::format("{}_{}", platform, run.benchmark_id)).substr(0, 200);
  auto stem = fmt::format("{}_{}", name, time);
  for (int copy = 2; !taken.insert(lower_case(stem)).second; ++copy) {
    stem = fmt::format("{}-{}_{}", name, copy, time);
  }
  return stem;
}

}  // namespace

std::vector<exported_file> gdx_suite_files(std::span<record const> records, lane_table const& lanes,
                                           omission_sink const& tell) {
  std::vector<exported_file> files;
  std::set<std::string> stems;
  for (auto const& run : timed_records(sound_records(records, tell), tell)) {
    auto const platform = gdx_platform(run, lanes);
    auto const stem = gdx_stem(run, platform, stems);
    files.push_back({stem + ".csv", gdx_results_csv(run, platform)});
    files.push_back({stem + "_metrics.csv", gdx_series_csv(run)});
    files.push_back({stem + "_config.json", to_text(gdx_config(run, platform))});
  }
  return files;
}

}  // namespace perflane
