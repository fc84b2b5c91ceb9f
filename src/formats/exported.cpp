#include "formats/exported.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/foreign_result.hpp"
#include "record/readings.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

void require_one_machine(std::span<record const> records) {
  std::set<std::string> lanes;
  std::set<std::string> gpus;
  for (auto const& run : records) {
    lanes.insert(run.identity.lane);
    gpus.insert(gpu_name_of(run));
  }
  lanes.erase("");
  gpus.erase("");
  if (lanes.size() > 1 || gpus.size() > 1) {
    throw input_error{
        fmt::format("this format describes one machine, and these results are from {}; pick one "
                    "with --lane, which takes a lane or a hardware id",
                    fmt::join(lanes.size() > 1 ? lanes : gpus, " and "))};
  }
}

}  // namespace

std::vector<record> sound_records(std::span<record const> records, notifier const& notify) {
  std::vector<record> sound;
  for (auto const& run : records) {
    if (auto const summary = summarize(run); is_sound(summary)) {
      sound.push_back(run);
    } else {
      notify(fmt::format("left out {}, which is {}", run.identity.benchmark_id,
                         summary.is_soak ? "the summary of a soak" : summary.status_name));
    }
  }
  return sound;
}

std::vector<record> timed_records(std::vector<record> records, notifier const& notify) {
  std::erase_if(records, [&](record const& run) {
    bool const has_no_time = !sample_time_s(run);
    if (has_no_time) {
      notify(fmt::format("left out {}, which has no time", run.identity.benchmark_id));
    }
    return has_no_time;
  });
  if (records.empty()) {
    throw input_error{"no record has a sound time to write"};
  }
  return records;
}

std::vector<record> results_of_one_machine(std::span<record const> records,
                                           notifier const& notify) {
  require_one_machine(records);
  auto const sound = sound_records(records, notify);
  std::map<std::string, record> by_id;
  for (auto const& run : sound) {
    if (auto& kept = by_id.try_emplace(run.identity.benchmark_id, run).first->second;
        kept.time <= run.time) {
      kept = run;
    }
  }
  std::vector<record> newest;
  newest.reserve(by_id.size());
  for (auto const& [id, run] : by_id) {
    newest.push_back(run);
  }
  if (newest.size() < sound.size()) {
    notify(fmt::format("kept only the newest result of each benchmark, {} of {}", newest.size(),
                       sound.size()));
  }
  return newest;
}

std::string gpu_name_of(record const& run) {
  auto const& name = run.identity.gpu_type;
  return name == "cpu" || name == unknown_gpu ? "" : name;
}

json param_of(record const& run, std::string_view name, json const& fallback) {
  auto const& written = run.identity.param(name);
  return written.is_null() ? fallback : written;
}

std::string note_of(record const& run, std::string const& name) {
  return run.measured.notes.contains(name) ? run.measured.notes.at(name) : "";
}

telemetry_summary const& telemetry_of(record const& run) {
  static telemetry_summary const none;
  return run.measured.telemetry ? *run.measured.telemetry : none;
}

std::vector<double> samples_of(record const& run, std::string const& name) {
  auto const* const found = run.measured.find(name);
  if (found == nullptr || !found->value) {
    return {};
  }
  bool const has_samples =
      !found->samples.empty() &&
      std::ranges::all_of(found->samples, [](double sample) { return std::isfinite(sample); });
  return has_samples ? found->samples : std::vector{*found->value};
}

std::vector<double> time_samples(record const& run) {
  return samples_of(run, run.measured.value("time_s") ? "time_s" : "latency");
}

std::string engine_and_weights(record const& run) {
  auto const& weights = run.identity.weights;
  return run.identity.engine + (weights.empty() ? "" : "; weights: " + weights);
}

std::string well_formed(std::string_view text) {
  // A log is cut at any byte, and the JSON writer knows how to mend that.
  return printable(json::parse(to_text(json(text))).get<std::string>());
}

}  // namespace perflane
