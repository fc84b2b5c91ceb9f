#pragma once

#include <string>
#include <vector>

#include "gate/seeding.hpp"
#include "runner/pairing.hpp"
#include "support/error.hpp"

namespace perflane::cli {

/// The command line. Each verb reads the fields that it has options for.
struct options {
  bool as_json = false;
  std::string store;
  std::string configs;
  std::string machine_file;
  std::string pattern;
  bool for_ctest = false;
  bool require_baseline = false;
  bool save = false;
  int runs = 5;
  std::string base;
  std::string head;
  std::string margin;
  pairing_settings pairing;
  std::vector<std::string> files;
  std::string reason = "calibration";
  std::string operator_name;
};

[[nodiscard]] exit_status doctor(options const& given);
[[nodiscard]] exit_status list(options const& given);
[[nodiscard]] exit_status run(options const& given);
[[nodiscard]] exit_status calibrate(options const& given);
[[nodiscard]] exit_status compare(options const& given);
[[nodiscard]] exit_status ab(options const& given);
[[nodiscard]] exit_status change_baseline(options const& given, baseline_change change);
[[nodiscard]] exit_status show_baselines(options const& given);

}  // namespace perflane::cli
