#pragma once

// What Prometheus is told of a store and of the soaks that are running in it.

#include <functional>
#include <string>
#include <vector>

#include "runner/runner.hpp"

namespace perflane::soak {

/// The variable that names the file which every soak refreshes.
inline constexpr char const* prometheus_variable = "PERFLANE_PROMETHEUS_FILE";

/// What prometheus_text() needs of the chosen records of a store, with a record of the latest run
/// in each soak's journal. So any process that writes the file gives it the same contents.
[[nodiscard]] std::vector<record> monitored_records(
    store const& records, std::function<bool(record_summary const&)> const& is_chosen);

/// Keeps the file of `export --prometheus` up to date during a soak. A failure is only told to
/// `notify`, once.
class prometheus_file {
 public:
  /// Does nothing with an empty path, or in a pull request, whose store may lack main's records.
  prometheus_file(fs::path path, runner const& machine_runner, notifier notify);

  void refresh();
  /// As refresh(), but seldom enough to leave the machine under load.
  void refresh_if_due();

 private:
  fs::path path_;
  runner const* runner_;
  notifier notify_;
  double due_s_ = 0.0;
  bool has_failed_ = false;
};

}  // namespace perflane::soak
