#include "health/system_info.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <set>

#include "machine/detect.hpp"
#include "record/record_json.hpp"
#include "support/clock.hpp"
#include "support/environment.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"
#include "telemetry/source.hpp"
#include "telemetry/tool.hpp"

namespace perflane {
namespace {

/// These variables change what a benchmark measures, and hold neither secrets nor paths.
constexpr std::array reported_variables{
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

host_info read_host_info() {
  utsname system{};
  ::uname(&system);
  auto const meminfo = read_system_file("/proc/meminfo");
  auto const swap = meminfo_bytes(meminfo, "SwapTotal");
  auto const free_swap = meminfo_bytes(meminfo, "SwapFree");
  double load = 0.0;
  return {.os = operating_system(),
          .kernel = std::data(system.release),
          .vendor = read_system_file("/sys/class/dmi/id/sys_vendor"),
          .product = read_system_file("/sys/class/dmi/id/product_name"),
          .governor = read_system_file("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"),
          .cpus = ::sysconf(_SC_NPROCESSORS_ONLN),
          .page_bytes = ::sysconf(_SC_PAGESIZE),
          .memory_bytes = meminfo_bytes(meminfo, "MemTotal"),
          .swap_used_bytes = swap && free_swap ? std::optional{*swap - *free_swap} : std::nullopt,
          .load_average = ::getloadavg(&load, 1) == 1 ? std::optional{load} : std::nullopt};
}

ordered_map<disk_space> read_disks(fs::path const& store_folder) {
  ordered_map<disk_space> disks;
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
      disks[use] = {static_cast<double>(space.available), static_cast<double>(space.capacity)};
    }
  }
  return disks;
}

software_info read_software_info(machine const& here, worker_catalog const& workers,
                                 suite const& loaded) {
  auto const probe = workers.probe();
  auto const answer =
      probe ? json::parse(ask_tool({probe->string(), "--versions"}).output, nullptr, false)
            : json{};
  json_field const versions{answer};
  software_info software{.perflane = PERFLANE_VERSION,
                         .driver = here.driver_version,
                         .cuda_driver = versions["cuda_driver"].as_text(),
                         .cuda_runtime = versions["cuda_runtime"].as_text(),
                         .architectures = versions["architectures"].as_text()};
  for (auto const& item : loaded.benchmarks) {
    auto const& libraries = item.workload.libraries;
    software.cublaslt =
        libraries.contains("cublaslt") ? libraries.at("cublaslt") : software.cublaslt;
    software.cudnn = libraries.contains("cudnn") ? libraries.at("cudnn") : software.cudnn;
    if (item.workload.missing_library == "cudnn") {
      software.cudnn_missing = missing_since::build;
    }
  }
  for (auto const& problem : loaded.problems) {
    // Only the dynamic loader's own words say which library it could not find.
    if (problem.message.find("libcudnn") != std::string::npos) {
      software.cudnn_missing = missing_since::run;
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

sensor_info read_sensor_info(gpu const& device, nvml const& library) {
  auto const source = find_sensor_source(library, device.uuid);
  sensor_info info{{.source = source.name}};
  info.other_load = summary_of(load_of_others([&] { return source.read(reading_depth::quick); }));
  auto const taken = source.read(reading_depth::full);
  for (auto const which : all_sensors) {
    info.sensors[which] = summary_of(taken[which]);
  }
  return info;
}

/// Maps a count, which is written without a decimal point but may be read as 8e6.
void map_count(json_mapper& io, std::string const& key, std::optional<double>& count) {
  io.field(key, count);
  if (count) {
    io.derived(key, std::llround(*count));
  }
}

}  // namespace

void map_fields(json_mapper& io, host_info& info) {
  io.field("os", info.os, if_empty::null);
  io.field("kernel", info.kernel);
  io.field("vendor", info.vendor, if_empty::null);
  io.field("product", info.product, if_empty::null);
  map_count(io, "cpus", info.cpus);
  io.field("governor", info.governor, if_empty::null);
  map_count(io, "page_bytes", info.page_bytes);
  map_count(io, "memory_bytes", info.memory_bytes);
  map_count(io, "swap_used_bytes", info.swap_used_bytes);
  io.field("load_average", info.load_average);
}

void map_fields(json_mapper& io, disk_space& space) {
  map_count(io, "free_bytes", space.free_bytes);
  map_count(io, "total_bytes", space.total_bytes);
}

void map_fields(json_mapper& io, software_info& info) {
  io.field("perflane", info.perflane);
  io.field("driver", info.driver, if_empty::null);
  io.field("cuda_driver", info.cuda_driver, if_empty::null);
  io.field("cuda_runtime", info.cuda_runtime, if_empty::null);
  io.field("architectures", info.architectures, if_empty::null);
  io.field("cublaslt", info.cublaslt, if_empty::omit);
  io.field("cudnn", info.cudnn, if_empty::omit);
  io.field("cudnn_missing", info.cudnn_missing,
           enum_names<missing_since, 3>{{"never", "at_build", "at_run"}}, if_empty::omit);
}

void map_fields(json_mapper& io, sensor_info& info) {
  io.field("source", info.source, if_empty::null);
  io.field("other_load_percent", info.other_load);
  for (auto const which : all_sensors) {
    io.object(std::string{sensor_names[which]},
              [&](json_mapper& entry) { map_fields(entry, info.sensors[which]); });
  }
}

void map_fields(json_mapper& io, system_info& info) {
  io.field("timestamp", info.timestamp);
  io.field("host", info.host);
  io.field("disks", info.disks);
  io.field("software", info.software);
  io.field("gpu_is_unusable", info.gpu_is_unusable);
  io.field("mig", info.mig);
  io.field("telemetry", info.telemetry);
  io.field("variables", info.variables);
}

fs::path nearest_existing(fs::path const& folder) {
  auto existing = fs::absolute(folder);
  for (std::error_code unreadable; !fs::exists(existing, unreadable);) {
    existing = existing.parent_path();
  }
  return existing;
}

system_info read_system_info(machine const& here, nvml const& library,
                             worker_catalog const& workers, suite const& loaded,
                             fs::path const& store_folder) {
  system_info info{.timestamp = format_timestamp(now()),
                   .host = read_host_info(),
                   .disks = read_disks(store_folder),
                   .software = read_software_info(here, workers, loaded),
                   .gpu_is_unusable = !here.gpu_problem.empty(),
                   .mig = mig_is_in_the_way(here, library)};
  if (!here.gpus.empty()) {
    info.telemetry = read_sensor_info(here.gpus.front(), library);
  }
  for (auto const* const name : reported_variables) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): here an empty value differs from none.
    if (char const* const value = std::getenv(name)) {
      info.variables[name] = value;
    }
  }
  return info;
}

std::optional<system_info> saved_system_info(fs::path const& machine_file) {
  auto const document = read_json(machine_file, json_source::handwritten);
  return read_as<std::optional<system_info>>(json_field{document}["snapshot"],
                                             strictness::forgiving);
}

}  // namespace perflane
