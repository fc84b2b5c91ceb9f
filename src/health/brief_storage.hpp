#pragma once

// The storage benchmarks move 10 GiB, which takes a slow drive minutes. `perflane health` has
// seconds for them, so it sizes each file to the drive.

#include <functional>

#include "config/config.hpp"
#include "gate/machine_checks.hpp"
#include "record/measurement.hpp"

namespace perflane {

/// The time limit of one storage benchmark, over all its processes.
inline constexpr double brief_storage_s = 3.5;

struct brief_measurement {
  measurement measured;
  double file_bytes = 0.0;
  bool ran_out_of_time = false;  ///< Even the smallest file took too long to be measured.

  /// The report's row: the file's size, or a warning that the drive is too slow.
  [[nodiscard]] range_check remark() const;
};

/// Whether a config is of a storage benchmark, and gives the size of its file.
[[nodiscard]] bool can_be_brief(config const& storage);

/// Measures with a small file, and then with the largest, up to the config's, that the time of
/// that trial allows.
[[nodiscard]] brief_measurement measure_briefly(
    config const& storage, std::function<measurement(config const&)> const& measure_once);

}  // namespace perflane
