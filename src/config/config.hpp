#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/limits.hpp"
#include "support/enum_names.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace perflane {

/// Each tier includes those before it.
enum class tier { pr, nightly, soak };
inline constexpr enum_names<tier, 3> tier_names{{"pr", "nightly", "soak"}};

/// One benchmark: a config file at one point of its axes.
struct config {
  fs::path file;
  std::string benchmark_id;
  std::string workload_id;
  std::string variant_id;

  int gpus = 1;  ///< 0 for a host benchmark.
  std::vector<std::string> gpu_types;
  std::vector<std::string> except_gpu_types;
  perflane::tier tier = tier::pr;
  std::optional<int> warmups;  ///< Unset: the workload's own count.
  std::optional<int> samples;
  double timeout_s = 0.0;

  std::vector<limit_block> thresholds;
  std::map<std::string, regression_override> regression_thresholds;

  /// The validated file, with the axis point applied. Free-form parts are read from here.
  shared_json document;

  /// The only one of `test_prompts` that is run.
  [[nodiscard]] std::string prompt() const;
  /// A free-form object, such as "params"; empty when the file has none.
  [[nodiscard]] json section(std::string const& key) const;
};

/// The benchmarks of one document: one for each point of its axes. Throws input_error.
[[nodiscard]] std::vector<config> parse_config(json const& document, fs::path const& file);
[[nodiscard]] std::vector<config> read_config(fs::path const& file);

}  // namespace perflane
