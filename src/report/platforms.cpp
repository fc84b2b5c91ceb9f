#include "report/platforms.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "record/readings.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// A platform is known by the first of these kinds of device that it has.
enum class device_role { gpu, cpu, drive };

device_role role_of_device(record_summary const& run) {
  if (run.gpu_type != "cpu") {
    return device_role::gpu;
  }
  return run.kind == benchmark_kind::storage ? device_role::drive : device_role::cpu;
}

/// The text that is equal for equal work. An equal recipe is not enough: a FastVideo config has one
/// recipe whichever engine runs it, and another tool's fingerprint need not cover the version. Work
/// without a recipe equals no other.
std::string work_identity(record_summary const& run) {
  auto const& [workload, variant, version, recipe, hardware, software] = run.cohort;
  return recipe.empty()
             ? fmt::format("{}\n{}\n{}\n{}", run.benchmark_id, run.lane, run.gpu_type, hardware)
             : fmt::format("{}\n{}\n{}\n{}\n{}", workload, variant, version, recipe, run.engine);
}

void add_notes_on_devices(platform& made) {
  if (made.devices.size() > 1) {
    made.notes.push_back(fmt::format(
        "{} mixes {}, and each result is the newest from any of them; a hardware id picks one.",
        made.name, fmt::join(made.devices, " and ")));
  }
  if (std::ranges::any_of(made.devices,
                          [](auto const& gpu) { return contains_words(gpu, "GB10"); })) {
    made.notes.emplace_back(
        "A GB10's power reading covers only its GPU, not its CPU or the rest of the system, so its "
        "work per watt-hour is not like for like with a whole card's.");
  }
}

/// What a metric in this unit counts: "frames" for "frames/s". A time counts runs.
std::string work_unit_of(std::string const& unit) {
  static std::map<std::string, std::string> const irregular{
      {"s", "runs"}, {"TFLOPS", "TFLOP"}, {"TOPS", "TOP"}, {"IOPS", "IO"}};
  return irregular.contains(unit) ? irregular.at(unit) : unit.substr(0, unit.rfind('/'));
}

double work_per_second(metric_summary const& item) {
  return item.spec.unit == "s" ? 1 / item.value
                               : item.value / seconds_per_unit(item.spec).value_or(1);
}

/// The share of peak of `shown` if it is a bandwidth, else the highest of the run's bandwidths.
std::optional<double> bandwidth_share(record_summary const& run, metric_summary const& shown) {
  std::optional<double> highest;
  for (auto const& item : run.metrics) {
    if (item.spec.kind == metric_kind::memory_bandwidth) {
      highest = std::max(highest, item.share_of_peak);
    }
  }
  return shown.spec.kind == metric_kind::memory_bandwidth ? shown.share_of_peak : highest;
}

std::optional<double> quotient(std::optional<double> amount, std::optional<double> divisor) {
  return amount && divisor ? std::optional{*amount / *divisor} : std::nullopt;
}

}  // namespace

void map_fields(json_mapper& io, metric_rates& rates) {
  io.required("value", rates.value);
  io.required("unit", rates.unit);
  io.field("work_unit", rates.work_unit);
  io.required("rate", rates.rate);
  io.required("per_hour", rates.per_hour);
  io.field("per_watt_hour", rates.per_watt_hour);
  io.field("per_gb", rates.per_gb);
  io.field("share_of_peak", rates.share_of_peak);
  io.field("share_of_peak_bandwidth", rates.share_of_peak_bandwidth);
}

void map_work_facts(json_mapper& io, work_figures& work) {
  io.field("benchmark_id", work.benchmark_id);
  io.field("workload_id", work.cohort.workload_id);
  io.field("variant_id", work.cohort.variant_id);
  io.field("benchmark_version", work.cohort.benchmark_version);
  io.field("recipe_fingerprint", work.cohort.recipe_fingerprint);
  io.field("engine", work.engine);
  io.field("weights", work.weights);
  io.field("device", work.device);
  io.field("hardware_profile_id", work.cohort.hardware_profile_id);
  io.field("timestamp", work.timestamp);
  io.field("commit", work.commit);
  io.field("power_w", work.power_w.value);
  io.field("power_reason", work.power_w.missing_reason, if_empty::null);
  io.field("memory_gb", work.memory_gb.value);
  io.field("memory_reason", work.memory_gb.missing_reason, if_empty::null);
  io.field("notes", work.notes);
}

void map_fields(json_mapper& io, work_figures& work) {
  map_work_facts(io, work);
  io.field("metrics", work.metrics);
}

void map_fields(json_mapper& io, platform& shown) {
  io.derived("name", shown.name);
  io.derived("devices", shown.devices);
  io.derived("notes", shown.notes);
  io.derived("work", shown.work);
  io.derived("kind", std::string_view{shown.is_lane ? "lane" : "hardware"});
}

work_figures figures_of(record const& run) {
  auto const summary = summarize(run);
  auto const memory = peak_memory_bytes(run);
  work_figures work{.benchmark_id = summary.benchmark_id,
                    .cohort = summary.cohort,
                    .engine = summary.engine,
                    .weights = run.identity.weights,
                    .device = run.identity.device(),
                    .timestamp = run.timestamp(),
                    .commit = summary.commit,
                    .power_w = working_power_w(run),
                    .memory_gb = {quotient(memory.value, 1e9), memory.missing_reason}};
  if (summary.status == status::regression) {
    work.notes.emplace_back("this run was a regression");
  }
  if (summary.is_pull_request()) {
    work.notes.emplace_back("this run was of a pull request");
  }
  for (auto const& item : speed_metrics(summary)) {
    double const rate = work_per_second(item);
    work.metrics[item.spec.name] = {.value = item.value,
                                    .unit = item.spec.unit,
                                    .work_unit = work_unit_of(item.spec.unit),
                                    .rate = rate,
                                    .per_hour = rate * 3600,
                                    .per_watt_hour = quotient(rate * 3600, work.power_w.value),
                                    .per_gb = quotient(rate, work.memory_gb.value),
                                    .share_of_peak = item.share_of_peak,
                                    .share_of_peak_bandwidth = bandwidth_share(summary, item)};
    // An importer says what is wrong with a figure in a note of the same name.
    if (auto const note = run.measured.notes.find(item.spec.name);
        note != run.measured.notes.end() && !note->second.empty()) {
      work.notes.push_back(note->first + ": " + note->second);
    }
  }
  std::ranges::copy(run.verdict.machine_evidence, std::back_inserter(work.notes));
  return work;
}

bool shows_speed(record_summary const& run) {
  return is_sound(run) && !run.metrics.empty() && run.kind != benchmark_kind::machine_test;
}

std::string work_key(record_summary const& run) { return profile_id("work-", work_identity(run)); }

void platform_results::add(record_summary const& run) {
  if (shows_speed(run)) {
    auto const lane = lanes_->lane_of(run);
    auto& kept = newest_[{lane, run.cohort.hardware_profile_id, work_identity(run)}];
    if (!only_repeats(run, kept)) {
      kept = run;
      kept.lane = lane;
    }
  }
}

platform platform_results::platform_of(std::string const& name, filter const& belongs) {
  std::map<std::string, record_summary const*> by_work;
  for (auto const& [key, run] : newest_) {
    if (belongs(run)) {
      auto& kept = by_work[std::get<2>(key)];
      kept = kept != nullptr && kept->time > run.time ? kept : &run;
    }
  }
  platform made{.name = name};
  std::map<device_role, std::set<std::string>> by_role;
  for (auto const& [work, run] : by_work) {
    auto const [cached, is_new] = figures_.try_emplace(run->file);
    if (auto const whole = is_new ? records_->load(*run) : std::nullopt) {
      cached->second = figures_of(*whole);
    }
    if (!cached->second.metrics.empty()) {
      made.work[work_key(*run)] = work_figures{cached->second};
      by_role[role_of_device(*run)].insert(cached->second.device);
    }
  }
  made.devices = by_role.empty() ? std::set<std::string>{} : by_role.begin()->second;
  add_notes_on_devices(made);
  return made;
}

std::vector<platform> platform_results::platforms() {
  std::set<std::string> lanes;
  std::set<std::string> hardware_ids;
  for (auto const& [key, run] : newest_) {
    lanes.insert(run.lane);
    hardware_ids.insert(run.cohort.hardware_profile_id);
  }
  hardware_ids.erase("");

  std::vector<platform> all;
  for (auto const& lane : lanes) {
    all.push_back(platform_of(lane, [&](auto const& run) { return run.lane == lane; }));
    all.back().is_lane = true;
  }
  for (auto const& id : hardware_ids) {
    all.push_back(
        platform_of(id, [&](auto const& run) { return run.cohort.hardware_profile_id == id; }));
  }
  return all;
}

}  // namespace perflane
