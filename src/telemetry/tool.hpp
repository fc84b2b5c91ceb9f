#pragma once

// Reading a GPU's sensors through nvidia-smi and DCGM, and what those share with NVML.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "telemetry/snapshot.hpp"

namespace perflane {

inline constexpr double mib_bytes = 1024.0 * 1024.0;

/// What a program printed, or else why it failed.
struct tool_answer {
  std::string output;
  std::string failure;
};

/// Runs a program on the PATH that should answer at once.
[[nodiscard]] tool_answer ask_tool(std::vector<std::string> const& command);

/// Runs a program for one snapshot, which `parse` finds in its output.
[[nodiscard]] snapshot snapshot_from_tool(std::vector<std::string> const& command,
                                          std::function<snapshot(std::string const&)> const& parse);

/// A snapshot in which every sensor is missing, for this reason.
[[nodiscard]] snapshot blank_snapshot(std::string const& reason);

/// A reading of `value`, in the sensor's unit, unless no working GPU could give it. Sources pass on
/// zeros, wrapped counts and DCGM's blanks as if they were readings.
[[nodiscard]] sensor_reading if_plausible(sensor which, double value, std::string_view source);

/// Reads a cell of a tool's table, such as "10.84 W", "0x4" or "[N/A]". `scale` gives the sensor's
/// unit.
[[nodiscard]] sensor_reading reading_in_cell(sensor which, std::string_view cell, double scale,
                                             std::string_view source);

/// Reads the rows of `nvidia-smi --query-gpu=... --format=csv`, with or without units, and without
/// times. If there is a `uuid` column, only this GPU's.
[[nodiscard]] std::vector<snapshot> parse_nvidia_smi(std::string_view csv, std::string_view uuid);

/// Starts nvidia-smi once, for a snapshot of this GPU.
[[nodiscard]] snapshot read_nvidia_smi(std::string const& uuid);

/// DCGM's own number for a GPU, from the table of `dcgmi discovery -l`.
[[nodiscard]] std::optional<std::string> dcgm_id_in(std::string_view discovery,
                                                    std::string_view uuid);

/// Reads one GPU's rows of the `dcgmi dmon` that `dcgm` runs, without times.
[[nodiscard]] std::vector<snapshot> parse_dcgm_dmon(std::string_view table, std::string_view id);

/// One GPU as DCGM's host engine sees it. It is asked through dcgmi, since the library's name and
/// structures change with each major release.
class dcgm {
 public:
  explicit dcgm(std::string const& uuid);

  [[nodiscard]] snapshot read() const;

 private:
  std::optional<std::string> id_;
  std::string failure_;  // why there is no id
};

}  // namespace perflane
