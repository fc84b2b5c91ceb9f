#pragma once

#include "runner/suite.hpp"
#include "telemetry/nvml.hpp"

namespace perflane {

/// What `diagnose` needs to know of this machine, and what helps to explain it to someone else.
/// It may be published: it has no host name, and only variables from a fixed list.
[[nodiscard]] json survey_machine(machine const& here, nvml const& library,
                                  worker_catalog const& workers, suite const& loaded,
                                  fs::path const& store_folder);

/// The folder itself, or the nearest above it that exists.
[[nodiscard]] fs::path nearest_existing(fs::path const& folder);

}  // namespace perflane
