#include "formats/exported.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "support/json_text.hpp"
#include "record/newest.hpp"
#include "record/readings.hpp"
#include "support/error.hpp"
#include "support/lookup.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::vector<record> oldest_first(std::span<record const> records) {
  std::vector<record> sorted{records.begin(), records.end()};
  std::ranges::stable_sort(sorted, {}, &record::time);
  return sorted;
}

void require_one_machine(std::span<record const> records) {
  std::set<std::string> lanes;
  std::set<std::string> gpus;
  for (auto const& run : records) {
    lanes.insert(run.text("lane"));
    gpus.insert(gpu_name_of(run));
  }
  lanes.erase("");
  gpus.erase("");
  if (lanes.size() > 1 || gpus.size() > 1) {
    throw input_error{
        fmt::format("this format describes one machine, and these results are from {}; pick one "
                    "with --lane, which "
                    "takes a lane or a hardware id",
                    fmt::join(lanes.size() > 1 ? lanes : gpus, " and "))};
  }
}

}  // namespace

std::vector<record> newest_verdicts(std::span<record const> records) {
  newest_results<record> newest;
  for (auto const& run : oldest_first(records)) {
    newest.add(summarize(run), run);
  }
  return newest.for_verdicts();
}

std::vector<record> sound_records(std::span<record const> records, omission_sink const& tell) {
  std::vector<record> sound;
  for (auto const& run : records) {
    if (auto const summary = summarize(run); is_sound(summary)) {
      sound.push_back(run);
    } else {
      tell(fmt::format("left out {}, which is {}", run.benchmark_id,
                       summary.is_soak ? "the summary of a soak" : summary.status));
    }
  }
  return sound;
}

std::vector<record> timed_records(std::vector<record> records, omission_sink const& tell) {
  std::erase_if(records, [&](record const& run) {
    bool const has_no_time = !sample_time_s(run);
    if (has_no_time) {
      tell(fmt::format("left out {}, which has no time", run.benchmark_id));
    }
    return has_no_time;
  });
  if (records.empty()) {
    throw input_error{"no record has a sound time to write"};
  }
  return records;
}

std::vector<record> results_of_one_machine(std::span<record const> records,
                                           omission_sink const& tell) {
  require_one_machine(records);
  auto const sound = sound_records(records, tell);
  std::map<std::string, record> by_id;
  for (auto const& run : oldest_first(sound)) {
    by_id.insert_or_assign(run.benchmark_id, run);
  }
  std::vector<record> newest;
  newest.reserve(by_id.size());
  for (auto const& [id, run] : by_id) {
    newest.push_back(run);
  }
  if (newest.size() < sound.size()) {
    tell(fmt::format("kept only the newest result of each benchmark, {} of {}", newest.size(),
                     sound.size()));
  }
  return newest;
}

std::string gpu_name_of(record const& run) {
  auto const name = run.text("gpu_type");
  return name == "cpu" || name == "unknown" ? "" : name;
}

json const& first_gpu_in(json const& document) {
  auto const& gpus = value_at(document, {"hardware_profile", "gpus"});
  return gpus.is_array() && !gpus.empty() ? gpus.front() : value_at(gpus, {"none"});
}

json param_of(record const& run, std::string_view name, json const& fallback) {
  auto const& written = value_at(*run.document, {"recipe", "params", name});
  return written.is_null() ? fallback : written;
}

std::vector<double> samples_of(record const& run, std::string const& metric) {
  auto const value = run.values.find(metric);
  if (value == run.values.end()) {
    return {};
  }
  auto const& kept = value_at(*run.document, {"metrics", metric, "samples"});
  bool const has_samples =
      kept.is_array() && !kept.empty() &&
      std::all_of(kept.begin(), kept.end(), [](json const& item) { return number_at(item, {}); });
  return has_samples ? kept.get<std::vector<double>>() : std::vector{value->second};
}

std::vector<double> time_samples(record const& run) {
  return samples_of(run, run.values.contains("time_s") ? "time_s" : "latency");
}

std::string engine_and_weights(record const& run) {
  auto const weights = run.text("weights");
  return summarize(run).engine + (weights.empty() ? "" : "; weights: " + weights);
}

std::string well_formed(std::string_view text) {
  // A log is cut at any byte, and the JSON writer knows how to mend that.
  return printable(json::parse(to_text(json(text))).get<std::string>());
}

}  // namespace perflane
