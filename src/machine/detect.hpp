#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "machine/machine.hpp"
#include "telemetry/nvml.hpp"

namespace perflane {

/// The CPU's name from the text of /proc/cpuinfo. ARM64 has no "model name", and may mix kinds of
/// core, so there each kind is listed.
[[nodiscard]] std::string cpu_model_in(std::string_view cpuinfo);

/// One entry of the text of /proc/meminfo, such as "SwapFree".
[[nodiscard]] std::optional<std::uint64_t> meminfo_bytes(std::string_view meminfo,
                                                         std::string_view key);

/// MemAvailable from the text of /proc/meminfo. Unlike MemFree, it counts reclaimable page cache.
[[nodiscard]] std::optional<std::uint64_t> available_bytes_in(std::string_view meminfo);

/// MemAvailable, held to what the cgroup of a container, a job or a service allows.
[[nodiscard]] std::optional<std::uint64_t> available_host_bytes();

[[nodiscard]] host detect_host();

/// The name by which records know this host.
[[nodiscard]] std::string this_host_name();

/// Detects this machine. CUDA is asked through the probe, a program of its own, so that a broken
/// driver cannot take the runner down. A build without the CUDA Toolkit has no probe.
/// Starting CUDA takes a quarter of a second, so processes that share a `memo_folder` ask only
/// once.
[[nodiscard]] machine detect_machine(std::optional<fs::path> const& probe, nvml const& library,
                                     fs::path const& memo_folder = {});

void refresh_free_memory(machine& here, nvml const& library);

}  // namespace perflane
