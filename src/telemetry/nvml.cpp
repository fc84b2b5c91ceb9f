#include "telemetry/nvml.hpp"

#include <dlfcn.h>

#include <array>
#include <chrono>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "support/clock.hpp"
#include "telemetry/tool.hpp"

namespace perflane {

template <typename... Parameters>
nvml::status nvml::call(nvml_abi::function<Parameters...> function,
                        std::type_identity_t<Parameters>... arguments) const {
  if (started_ != nvml_abi::success) {
    return started_;
  }
  auto* const entry = reinterpret_cast<status (*)(Parameters...)>(::dlsym(library_, function.name));
  return entry == nullptr ? nvml_abi::function_not_found : entry(arguments...);
}

nvml::nvml(char const* library_name) : library_{::dlopen(library_name, RTLD_NOW)} {
  started_ = is_installed() ? call(nvml_abi::init) : nvml_abi::library_not_found;
}

nvml::~nvml() {
  if (is_installed()) {
    call(nvml_abi::shutdown);
    ::dlclose(library_);
  }
}

nvml::status nvml::find(std::string const& uuid, device* found) const {
  auto const code = call(nvml_abi::handle_by_uuid, uuid.c_str(), found);
  if (code == nvml_abi::success || !uuid.starts_with("GPU-")) {
    return code;
  }
  // CUDA gives only the digits, so a MIG slice arrives under the wrong prefix.
  auto const slice = "MIG-" + uuid.substr(4);
  return call(nvml_abi::handle_by_uuid, slice.c_str(), found) == nvml_abi::success
             ? nvml_abi::success
             : code;
}

std::string nvml::describe(status code) const {
  if (!is_installed()) {
    return "NVML is not installed";
  }
  auto* const to_text =
      reinterpret_cast<nvml_abi::error_string*>(::dlsym(library_, nvml_abi::error_string_name));
  return to_text == nullptr ? fmt::format("NVML: error {}", code)
                            : fmt::format("NVML: {}", to_text(code));
}

unsigned nvml::device_count() const {
  unsigned count = 0;
  return call(nvml_abi::device_count, &count) == nvml_abi::success ? count : 0;
}

std::string nvml::driver_version() const {
  std::array<char, 96> text{};
  auto const code = call(nvml_abi::driver_version, text.data(), unsigned{text.size() - 1});
  return code == nvml_abi::success ? text.data() : "";
}

std::optional<std::uint64_t> nvml::free_bytes(std::string const& uuid) const {
  device handle{};
  nvml_abi::memory memory{};
  if (find(uuid, &handle) != nvml_abi::success ||
      call(nvml_abi::memory_info, handle, &memory) != nvml_abi::success || memory.total == 0) {
    return std::nullopt;
  }
  return memory.free;
}

std::optional<bool> nvml::have_nvlink(std::string const& uuid,
                                      std::string const& other_uuid) const {
  device first{};
  device second{};
  int link = 0;
  if (find(uuid, &first) != nvml_abi::success || find(other_uuid, &second) != nvml_abi::success ||
      call(nvml_abi::p2p_status, first, second, nvml_abi::p2p_nvlink, &link) != nvml_abi::success) {
    return std::nullopt;
  }
  return link == nvml_abi::p2p_ok;
}

bool nvml::has_mig_on(unsigned index) const {
  device handle{};
  unsigned current = 0;
  unsigned pending = 0;
  return call(nvml_abi::handle_by_index, index, &handle) == nvml_abi::success &&
         call(nvml_abi::mig_mode, handle, &current, &pending) == nvml_abi::success && current != 0;
}

void nvml::read_processes(device handle, snapshot& taken) const {
  constexpr unsigned room = 256;
  std::array<nvml_abi::process_info, room> processes{};
  unsigned count = room;
  auto const listed = call(nvml_abi::running_processes, handle, &count, processes.data());
  // With too little room for the list, NVML still gives its length.
  taken[sensor::processes] = listed == nvml_abi::success || listed == nvml_abi::insufficient_size
                                 ? if_plausible(sensor::processes, count, "NVML")
                                 : sensor_reading{.missing_reason = describe(listed)};
  if (listed != nvml_abi::success) {
    return;
  }
  for (auto const& process : std::span{processes}.first(count)) {
    taken.process_percents[process.pid] = 0;
  }
  using namespace std::chrono_literals;
  auto const since_us = (std::chrono::system_clock::now().time_since_epoch() - 1s) / 1us;
  std::array<nvml_abi::process_sample, room> samples{};
  count = room;
  if (taken.process_percents.size() > 1 &&
      call(nvml_abi::process_utilization, handle, samples.data(), &count, since_us) ==
          nvml_abi::success) {
    for (auto const& sample : std::span{samples}.first(count)) {
      // A sample may also be of a process that only draws, such as a desktop.
      if (taken.process_percents.contains(sample.pid)) {
        taken.process_percents[sample.pid] = sample.sm_percent;
      }
    }
  }
}

snapshot nvml::read(std::string const& uuid, reading_depth depth) const {
  snapshot taken{.time_s = monotonic_s()};
  device handle{};
  if (auto const code = find(uuid, &handle); code != nvml_abi::success) {
    taken.readings.fill({.missing_reason = describe(code)});
    return taken;
  }
  // `raw` is a reference because the call that gives `code` fills it in.
  auto const store = [&](sensor which, status code, auto const& raw, double scale = 1.0) {
    taken[which] = code == nvml_abi::success
                       ? if_plausible(which, static_cast<double>(raw) * scale, "NVML")
                       : sensor_reading{.missing_reason = describe(code)};
  };
  unsigned small = 0;
  std::uint64_t large = 0;
  nvml_abi::utilization busy{};
  nvml_abi::temperature heat;
  nvml_abi::memory memory{};
  store(sensor::energy, call(nvml_abi::energy, handle, &large), large, 1e-3);
  store(sensor::power, call(nvml_abi::power_usage, handle, &small), small, 1e-3);
  auto const rated = call(nvml_abi::utilization_rates, handle, &busy);
  store(sensor::utilization, rated, busy.gpu);
  store(sensor::memory_utilization, rated, busy.memory);
  store(sensor::sm_clock, call(nvml_abi::clock_info, handle, nvml_abi::clock_sm, &small), small);
  store(sensor::memory_clock, call(nvml_abi::clock_info, handle, nvml_abi::clock_memory, &small),
        small);
  if (auto const code = call(nvml_abi::temperature_v, handle, &heat);
      code != nvml_abi::function_not_found) {
    store(sensor::temperature, code, heat.celsius);
  } else {
    store(sensor::temperature,
          call(nvml_abi::old_temperature, handle, nvml_abi::temperature_gpu, &small), small);
  }
  store(sensor::memory_used, call(nvml_abi::memory_info, handle, &memory), memory.used);
  if (taken[sensor::memory_used].value && memory.total == 0) {
    taken[sensor::memory_used] = {.missing_reason = "NVML: gives this GPU no memory"};
  }
  auto const named = call(nvml_abi::event_reasons, handle, &large);
  store(sensor::throttle_reasons,
        named == nvml_abi::function_not_found ? call(nvml_abi::old_event_reasons, handle, &large)
                                              : named,
        large);
  store(sensor::power_limit, call(nvml_abi::power_limit, handle, &small), small, 1e-3);
  read_processes(handle, taken);
  if (depth == reading_depth::quick) {
    return taken;
  }
  for (auto const& [which, kind] :
       {std::pair{sensor::ecc_corrected, nvml_abi::ecc_corrected},
        std::pair{sensor::ecc_uncorrected, nvml_abi::ecc_uncorrected}}) {
    store(which, call(nvml_abi::ecc_errors, handle, kind, nvml_abi::ecc_volatile, &large), large);
  }
  for (auto const& [which, kind] :
       {std::pair{sensor::max_operating_temperature, nvml_abi::threshold_gpu_max},
        std::pair{sensor::slowdown_temperature, nvml_abi::threshold_slowdown}}) {
    store(which, call(nvml_abi::threshold, handle, kind, &small), small);
  }
  return taken;
}

}  // namespace perflane
