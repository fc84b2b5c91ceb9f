#include "report/platforms.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "support/canonical_json.hpp"
#include "record/readings.hpp"
#include "report/work_figures.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// An equal recipe is not enough: a FastVideo config has one recipe whichever engine runs it, and
/// another tool's fingerprint need not cover the version. Work without a recipe equals no other.
std::string work_identity(record_summary const& run) {
  auto const& [workload, variant, version, recipe, hardware, software] = run.cohort;
  return recipe.empty()
             ? fmt::format("{}\n{}\n{}\n{}", run.benchmark_id, run.lane, run.gpu_type, hardware)
             : fmt::format("{}\n{}\n{}\n{}\n{}", workload, variant, version, recipe, run.engine);
}

json notes_on_devices(std::string const& name, std::set<std::string> const& devices) {
  auto notes = json::array();
  if (devices.size() > 1) {
    notes.push_back(fmt::format(
        "{} mixes {}, and each result is the newest from any of them; a hardware id picks one.",
        name, fmt::join(devices, " and ")));
  }
  if (std::ranges::any_of(devices, [](auto const& gpu) { return contains_words(gpu, "GB10"); })) {
    notes.push_back(
        "A GB10's power reading covers only its GPU, not its CPU or the rest of the system, so its "
        "work per watt-hour is not like for like with a whole card's.");
  }
  return notes;
}

}  // namespace

device_role role_of_device(record_summary const& run) {
  if (run.gpu_type != "cpu") {
    return device_role::gpu;
  }
  return run.family == "storage" ? device_role::drive : device_role::cpu;
}

bool shows_speed(record_summary const& run) {
  // A telemetry benchmark watches for a set time, so it has no speed.
  return is_sound(run) && !run.metrics.empty() && run.family != "telemetry";
}

std::string work_key(record_summary const& run) { return profile_id("work-", work_identity(run)); }

platform_survey::platform_survey(store const& records, lane_table const& lanes)
    : records_{&records}, lanes_{&lanes} {}

void platform_survey::add(record_summary const& run) {
  if (shows_speed(run)) {
    auto const lane = lanes_->lane_of(run);
    auto& kept = newest_[{lane, run.cohort.hardware_profile_id, work_identity(run)}];
    kept = run;
    kept.lane = lane;
  }
}

std::vector<record_summary> platform_survey::runs() const {
  std::vector<record_summary> all;
  all.reserve(newest_.size());
  for (auto const& [key, run] : newest_) {
    all.push_back(run);
  }
  return all;
}

shared_json platform_survey::figures_of(record_summary const& run) {
  auto const [entry, is_new] = figures_.try_emplace(run.file);
  if (auto const whole = is_new ? records_->load(run) : std::nullopt) {
    entry->second = std::make_shared<json const>(work_figures(*whole));
  }
  return entry->second;
}

json platform_survey::platform(std::string const& name, filter const& belongs) {
  std::map<std::string, record_summary const*> chosen;
  for (auto const& [key, run] : newest_) {
    if (belongs(run)) {
      auto& kept = chosen[std::get<2>(key)];
      kept = kept != nullptr && kept->time > run.time ? kept : &run;
    }
  }
  auto work = json::object();
  std::map<device_role, std::set<std::string>> by_role;
  for (auto const& [identity, run] : chosen) {
    if (auto const figures = figures_of(*run); figures && !figures->at("metrics").empty()) {
      work[work_key(*run)] = *figures;
      by_role[role_of_device(*run)].insert(figures->at("device").get<std::string>());
    }
  }
  auto const devices = by_role.empty() ? std::set<std::string>{} : by_role.begin()->second;
  return {{"name", name},
          {"devices", devices},
          {"notes", notes_on_devices(name, devices)},
          {"work", work}};
}

json platform_survey::platforms() {
  std::set<std::string> lanes;
  std::set<std::string> hardware_ids;
  for (auto const& [key, run] : newest_) {
    lanes.insert(run.lane);
    hardware_ids.insert(run.cohort.hardware_profile_id);
  }
  hardware_ids.erase("");

  auto all = json::array();
  for (auto const& lane : lanes) {
    all.push_back(platform(lane, [&](auto const& run) { return run.lane == lane; }));
    all.back()["kind"] = "lane";
  }
  for (auto const& id : hardware_ids) {
    all.push_back(
        platform(id, [&](auto const& run) { return run.cohort.hardware_profile_id == id; }));
    all.back()["kind"] = "hardware";
  }
  return all;
}

}  // namespace perflane
