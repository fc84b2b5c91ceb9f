#include "machine/detect.hpp"

#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <thread>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "machine/cgroup.hpp"
#include "support/atomic_file.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"
#include "support/process.hpp"
#include "support/system_files.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// The distinct values of `key` in lines of "key : value".
std::set<std::string> values_of(std::string_view text, std::string_view key) {
  std::set<std::string> values;
  for (auto const& line : split(text, '\n')) {
    auto const colon = line.find(':');
    if (colon != std::string::npos && trimmed(line.substr(0, colon)) == key) {
      values.insert(trimmed(line.substr(colon + 1)));
    }
  }
  return values;
}

/// A name as records give it. No figure that a stand-in made up may pass for a real machine's.
std::string marked_if_simulated(std::string name) {
  return stand_in_system_root().empty() ? name : name.append(simulated_mark);
}

int usable_cpus() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
             ? CPU_COUNT(&allowed)
             : static_cast<int>(std::thread::hardware_concurrency());
}

bool has_nvidia_display_device() {
  std::error_code absent;
  return std::ranges::any_of(fs::directory_iterator{system_path("/sys/bus/pci/devices"), absent},
                             [](auto const& device) {
                               return read_system_file(device.path() / "vendor") == "0x10de" &&
                                      read_system_file(device.path() / "class").starts_with("0x03");
                             });
}

/// CUDA_VISIBLE_DEVICES, where an empty value differs from none.
std::optional<std::string> visible_devices() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets it.
  char const* const list = std::getenv("CUDA_VISIBLE_DEVICES");
  return list == nullptr ? std::nullopt : std::optional{trimmed(list)};
}

/// Whether a GPU is meant to work here, whatever CUDA says.
bool gpu_is_expected(nvml const& library) {
  if (auto const list = visible_devices(); list == "" || list == "-1") {
    return false;
  }
  // A container sees its host's PCI devices, so they count only where a driver is installed.
  return library.device_count() > 0 || (library.is_installed() && has_nvidia_display_device());
}

/// Fills in the GPUs, or gives CUDA's reason for having none.
std::string ask_probe(fs::path const& probe, fs::path const& memo_folder, machine& here) {
  auto const memo = memo_folder / ("gpus-" + sha256_hex(environment("CUDA_DEVICE_ORDER") + ' ' +
                                                        visible_devices().value_or("all")));
  bool const is_known = !memo_folder.empty() && fs::exists(memo);
  auto const result = is_known ? process_result{.output = read_system_file(memo)}
                               : run_process({probe.string()}, std::chrono::minutes{1});
  if (!result.failure.empty()) {
    return trimmed(
        fmt::format("the device probe {}. {}", result.failure, tail(result.errors, 500)));
  }
  try {
    auto const answer = parse_json(result.output, probe.string(), json_source::generated);
    json_field const root{answer, probe.string()};
    here.gpus = read_gpus(root.require("gpus", "[]"));
    for (auto& device : here.gpus) {
      device.name = marked_if_simulated(device.name);
    }
    if (!is_known && !memo_folder.empty() && !here.gpus.empty()) {
      fs::create_directories(memo_folder);
      atomic_file{memo, result.output, atomic_file::flush::later}.replace(memo);
    }
    here.cuda_driver = answer.value("cuda_driver", "");
    if (auto const peer_access = root.find("peer_access")) {
      here.link.peer_access = peer_access->flag();
    }
    auto const error = root.section("error").value();
    return fmt::format("{} ({})", error.value("message", "CUDA lists no device"),
                       error.value("name", "no error"));
  } catch (input_error const& error) {
    return error.what();
  }
}

std::string interconnect_of(std::vector<gpu> const& gpus, nvml const& library) {
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    for (std::size_t j = i + 1; j < gpus.size(); ++j) {
      auto const linked = library.have_nvlink(gpus[i].uuid, gpus[j].uuid);
      if (linked != true) {
        return linked ? "none_or_partial" : "unknown";
      }
    }
  }
  return "full_nvlink";
}

}  // namespace

std::string cpu_model_in(std::string_view cpuinfo) {
  if (auto const parts = values_of(cpuinfo, "CPU part"); !parts.empty()) {
    // The numbers, not the cores' names: a table that learnt a name would change identities.
    return fmt::format("ARM implementer {} part {}",
                       fmt::join(values_of(cpuinfo, "CPU implementer"), "+"),
                       fmt::join(parts, "+"));
  }
  auto const names = values_of(cpuinfo, "model name");
  return names.empty() ? "unknown" : fmt::format("{}", fmt::join(names, " + "));
}

std::optional<std::uint64_t> meminfo_bytes(std::string_view meminfo, std::string_view key) {
  for (auto const& value : values_of(meminfo, key)) {
    if (auto const kib = parse_number(value.substr(0, value.find(' ')))) {
      return static_cast<std::uint64_t>(*kib) * 1024;
    }
  }
  return std::nullopt;
}

std::optional<std::uint64_t> available_bytes_in(std::string_view meminfo) {
  return meminfo_bytes(meminfo, "MemAvailable");
}

std::optional<std::uint64_t> available_host_bytes() {
  auto const available = available_bytes_in(read_system_file(system_path("/proc/meminfo")));
  auto const allowed = cgroup_available_bytes();
  return available && allowed ? std::min(available, allowed) : available;
}

std::string this_host_name() {
  utsname system{};
  ::uname(&system);
  return std::data(system.nodename);
}

host detect_host() {
  utsname system{};
  ::uname(&system);
  return {.cpu_arch = std::data(system.machine),
          .cpu_model =
              marked_if_simulated(cpu_model_in(read_system_file(system_path("/proc/cpuinfo")))),
          .cpus = usable_cpus(),
          .available_bytes = available_host_bytes()};
}

machine detect_machine(std::optional<fs::path> const& probe, nvml const& library,
                       fs::path const& memo_folder) {
  machine here{.host = detect_host(), .driver_version = library.driver_version()};
  if (here.driver_version.empty()) {
    here.driver_version = read_system_file(system_path("/sys/module/nvidia/version"));
  }
  auto const cause = probe ? ask_probe(*probe, memo_folder, here) : std::string{};
  if (here.gpus.empty() && gpu_is_expected(library)) {
    here.gpu_problem =
        probe ? fmt::format(
                    "a GPU is present but CUDA cannot use it: {}. Check nvidia-smi and "
                    "CUDA_VISIBLE_DEVICES; a driver update needs a reboot, and CUDA 13 needs "
                    "driver 580 or later",
                    cause)
              : "a GPU is present but perflane was built without the CUDA Toolkit; install it and "
                "run ./run again, or set PERFLANE_CUDA=ON in a project that fetches perflane";
  }
  here.interconnect = interconnect_of(here.gpus, library);
  if (here.gpus.size() > 1) {
    here.link.nvlink = library.have_nvlink(here.gpus[0].uuid, here.gpus[1].uuid);
  }
  refresh_free_memory(here, library);
  return here;
}

void refresh_free_memory(machine& here, nvml const& library) {
  here.host.available_bytes = available_host_bytes();
  for (auto& device : here.gpus) {
    device.free_bytes = library.free_bytes(device.uuid);
  }
}

}  // namespace perflane
