#pragma once

#include <optional>

#include "machine/machine.hpp"
#include "telemetry/nvml.hpp"

namespace perflane {

/// This machine. CUDA is asked through the probe, a program of its own, so that a broken driver
/// cannot take the runner down. A build without the CUDA Toolkit has no probe.
[[nodiscard]] machine detect_machine(std::optional<fs::path> const& probe, nvml const& library);

void refresh_free_memory(machine& here, nvml const& library);

}  // namespace perflane
