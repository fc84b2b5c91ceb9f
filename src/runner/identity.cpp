#include "runner/identity.hpp"

#include <sys/utsname.h>

#include <nlohmann/json.hpp>

#include "config/recipe.hpp"
#include "support/canonical_json.hpp"
#include "machine/profiles.hpp"
#include "support/lookup.hpp"

namespace perflane {
namespace {

/// None of this is part of the cohort. The host's name stands in for a missing UUID.
json environment_metadata(machine const& here) {
  utsname system{};
  ::uname(&system);
  return {{"platform",
           {{"system", std::data(system.sysname)},
            {"machine", std::data(system.machine)},
            {"release", std::data(system.release)}}},
          {"host_name", std::data(system.nodename)},
          {"cpu_model", here.host.cpu_model},
          {"driver", or_null(here.driver_version)},
          {"cuda_driver", or_null(here.cuda_driver)},
          {"perflane", PERFLANE_VERSION}};
}

json hardware_of(benchmark const& item, machine const& here) {
  auto const gpus = item.config.gpus;
  auto profile = gpus > 0 ? hardware_profile(here, gpus) : host_profile(here.host);
  if (!item.workload.storage.empty()) {
    profile.erase("cpu");
    profile["storage"] = item.workload.storage;
  }
  return profile;
}

/// The link is here because the hardware profile must stay FastVideo's, which knows only whether
/// NVLink joins every GPU of the machine.
json software_of(benchmark const& item, machine const& here) {
  auto const& work = item.workload;
  auto profile = software_profile(here, item.config.gpus, work.engine, work.libraries);
  if (work.uses_gpu_link && item.config.gpus > 1) {
    profile["gpu_link"] = link_profile(here.link);
  }
  return profile;
}

}  // namespace

policy policy_of(benchmark const& item, machine const& here, lane_table const& lanes) {
  // Records and the lane call a machine without a GPU "cpu", but only some CPUs' names say so.
  auto const device = here.device_name() + (here.gpus.empty() ? " cpu" : "");
  // A copy engine or a drive works without the SMs, whose clock may then idle on a healthy GPU.
  auto const& work = item.workload;
  bool const only_moves_data =
      work.only_moves_data || work.family == "memory" || work.family == "storage";
  return {
      .static_limits = limits_for(item.config.thresholds, device),
      .overrides = item.config.regression_thresholds,
      .min_clock_mhz = only_moves_data ? std::nullopt : lanes.min_clock_mhz(here.device_name())};
}

json identity_of(benchmark const& item, machine const& here, lane_table const& lanes) {
  auto const& file = item.config;
  auto const& work = item.workload;
  bool const on_gpu = file.gpus > 0 && !here.gpus.empty();
  auto const hardware = hardware_of(item, here);
  auto const software = software_of(item, here);
  auto const environment = environment_metadata(here);

  json identity{{"model_id", file.benchmark_id},
                {"lane", lanes.lane_of(here)},
                {"family", work.family},
                {"tier", tier_names[file.tier]},
                {"engine", work.engine},
                {"weights", or_null(work.weights)},
                {"gpu_type", on_gpu ? here.gpus.front().name : "cpu"},
                {"gpu_uuid", on_gpu ? or_null(here.gpus.front().uuid) : json{}},
                {"workload_id", file.workload_id},
                {"variant_id", file.variant_id},
                {"benchmark_version", file.document->at("benchmark_version")},
                {"recipe", make_recipe(file, work.inputs)},
                {"recipe_fingerprint", recipe_fingerprint(file, work.inputs)},
                {"hardware_profile", hardware},
                {"hardware_profile_id", profile_id("hw-", hardware)},
                {"software_profile", software},
                {"software_profile_id", profile_id("sw-", software)},
                {"environment_metadata", environment},
                {"environment_fingerprint", profile_id("env-", environment)}};
  identity["configured_limits"] = to_json(policy_of(item, here, lanes));
  for (auto const* const key : {"quality_metadata", "variant_metadata"}) {
    if (auto const metadata = file.document->value(key, json{}); !metadata.is_null()) {
      identity[key] = metadata;
    }
  }
  return identity;
}

}  // namespace perflane
