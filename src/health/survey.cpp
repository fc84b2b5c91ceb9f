#include "health/survey.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <set>

#include <nlohmann/json.hpp>

#include "machine/host_facts.hpp"
#include "support/clock.hpp"
#include "support/environment.hpp"
#include "support/lookup.hpp"
#include "telemetry/other_load.hpp"
#include "telemetry/source.hpp"
#include "telemetry/summary.hpp"
#include "telemetry/tool.hpp"

namespace perflane {
namespace {

/// They change what a benchmark measures, and hold neither secrets nor paths.
constexpr std::array surveyed_variables{
    "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",  "CUDA_LAUNCH_BLOCKING",
    "CUDA_MODULE_LOADING",  "CUDA_FORCE_PTX_JIT", "NVIDIA_TF32_OVERRIDE",
    "PERFLANE_LANE",        "PERFLANE_TIER",      "PERFLANE_TELEMETRY"};

std::string operating_system() {
  for (auto const& line : split(read_system_file("/etc/os-release"), '\n')) {
    if (auto const parts = split(line, '"'); parts.size() == 2 && parts[0] == "PRETTY_NAME=") {
      return parts[1];
    }
  }
  return {};
}

json survey_host() {
  utsname system{};
  ::uname(&system);
  auto const meminfo = read_system_file("/proc/meminfo");
  auto const swap = meminfo_bytes(meminfo, "SwapTotal");
  auto const free_swap = meminfo_bytes(meminfo, "SwapFree");
  auto const memory = meminfo_bytes(meminfo, "MemTotal");
  double load = 0.0;
  // GB10 systems share the chip's name; their vendor and product tell them apart.
  return {{"os", or_null(operating_system())},
          {"kernel", std::data(system.release)},
          {"vendor", or_null(read_system_file("/sys/class/dmi/id/sys_vendor"))},
          {"product", or_null(read_system_file("/sys/class/dmi/id/product_name"))},
          {"cpus", ::sysconf(_SC_NPROCESSORS_ONLN)},
          {"governor",
           or_null(read_system_file("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"))},
          {"page_bytes", ::sysconf(_SC_PAGESIZE)},
          {"memory_bytes", memory ? json(*memory) : json{}},
          {"swap_used_bytes", swap && free_swap ? json(*swap - *free_swap) : json{}},
          {"load_average", ::getloadavg(&load, 1) == 1 ? json(load) : json{}}};
}

/// By what they are for, each file system once.
json survey_disks(fs::path const& store_folder) {
  auto disks = json::object();
  std::set<dev_t> seen;
  auto const scratch = environment("PERFLANE_SCRATCH_DIR");
  for (auto const& [use, folder] : std::array<std::pair<char const*, fs::path>, 3>{
           {{"store", store_folder},
            {"scratch", scratch.empty() ? "/var/tmp" : scratch},
            {"home", environment("HOME")}}}) {
    auto const existing = folder.empty() ? folder : nearest_existing(folder);
    struct stat about {};
    std::error_code failed;
    auto const space = fs::space(existing, failed);
    if (!failed && ::stat(existing.c_str(), &about) == 0 && seen.insert(about.st_dev).second) {
      disks[use] = {{"free_bytes", space.available}, {"total_bytes", space.capacity}};
    }
  }
  return disks;
}

/// The libraries are those that the workers really load, which need not be those they were built
/// with.
json survey_software(machine const& here, worker_catalog const& workers, suite const& loaded) {
  json software{{"perflane", PERFLANE_VERSION}, {"driver", or_null(here.driver_version)}};
  auto const probe = workers.probe();
  auto const versions =
      probe ? json::parse(ask_tool({probe->string(), "--versions"}).output, nullptr, false)
            : json{};
  for (auto const* const key : {"cuda_driver", "cuda_runtime", "architectures"}) {
    software[key] = or_null(text_at(versions, {key}));
  }
  for (auto const& item : loaded.benchmarks) {
    for (auto const* const name : {"cublaslt", "cudnn"}) {
      if (item.workload.libraries.contains(name)) {
        software[name] = item.workload.libraries.at(name);
      }
    }
    if (lower_case(item.workload.skip_reason).find("cudnn") != std::string::npos) {
      software["cudnn_missing"] = "at_build";
    }
  }
  for (auto const& problem : loaded.problems) {
    if (problem.message.find("libcudnn") != std::string::npos) {
      software["cudnn_missing"] = "at_run";  // The loader's complaint, from a worker.
    }
  }
  return software;
}

bool mig_is_in_the_way(machine const& here, nvml const& library) {
  if (!here.gpus.empty()) {
    return contains_words(here.gpus.front().name, "MIG");
  }
  for (unsigned i = 0; !here.gpu_problem.empty() && i < library.device_count(); ++i) {
    if (library.has_mig_on(i)) {
      return true;
    }
  }
  return false;
}

json survey_sensors(gpu const& device, nvml const& library) {
  auto const source = find_sensor_source(library, device.uuid);
  auto const load = load_of_others([&] { return source.read(reading_depth::quick); });
  auto const taken = source.read(reading_depth::full);
  json sensors{{"source", or_null(source.name)}, {"other_load_percent", to_json(load)}};
  for (auto const which : all_sensors) {
    sensors[std::string{sensor_names[which]}] = to_json(taken[which]);
  }
  return sensors;
}

}  // namespace

fs::path nearest_existing(fs::path const& folder) {
  auto existing = fs::absolute(folder);
  for (std::error_code unreadable; !fs::exists(existing, unreadable);) {
    existing = existing.parent_path();
  }
  return existing;
}

json survey_machine(machine const& here, nvml const& library, worker_catalog const& workers,
                    suite const& loaded, fs::path const& store_folder) {
  json survey{
      {"timestamp", format_timestamp(now())},
      {"host", survey_host()},
      {"disks", survey_disks(store_folder)},
      {"software", survey_software(here, workers, loaded)},
      {"gpu_is_unusable", !here.gpu_problem.empty()},
      {"mig", mig_is_in_the_way(here, library)},
      {"telemetry", here.gpus.empty() ? json{} : survey_sensors(here.gpus.front(), library)},
      {"variables", json::object()}};
  for (auto const* const name : surveyed_variables) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): here an empty value differs from none.
    if (char const* const value = std::getenv(name)) {
      survey["variables"][name] = value;
    }
  }
  return survey;
}

}  // namespace perflane
