#include "runner/validation.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runner/programs/command/invocation.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

[[noreturn]] void reject_key(config const& file, std::string_view key, std::string_view problem) {
  throw input_error{key_problem(file.file.string(), key, problem)};
}

void validate_limits(config const& file, workload_description const& workload) {
  std::vector<std::string> metrics;
  std::vector<std::string> limit_keys;
  for (auto const& metric : workload.metrics) {
    metrics.push_back(metric.name);
    limit_keys.push_back((metric.better == direction::higher ? "min_" : "max_") + metric.name);
  }
  auto const require_metric = [&](std::string const& metric, std::string const& parent,
                                  std::string const& key, std::vector<std::string> const& valid) {
    if (std::ranges::find(metrics, metric) == metrics.end()) {
      reject_key(file, parent + '.' + key,
                 fmt::format("names no metric of {}; {}", file.workload_id, suggest(key, valid)));
    }
  };
  for (auto const& block : file.thresholds) {
    for (auto const& limit : block.limits) {
      require_metric(limit.metric, "thresholds." + block.device, limit.key, limit_keys);
    }
  }
  for (auto const& entry : file.regression_thresholds) {
    require_metric(entry.first, "regression_thresholds", entry.first, metrics);
  }
}

}  // namespace

void validate(config const& file, workload_description const& workload) {
  if (!workload.is_built) {
    return;
  }
  json_field{*file.document, file.file.string()}.section("params").allow_only(workload.params);
  // Only a run tells which metrics a command's results have.
  if (!is_command(file) || !workload.metrics.empty()) {
    validate_limits(file, workload);
  }
  if (file.gpus < workload.gpus || (file.gpus > 0 && workload.gpus == 0)) {
    reject_key(file, "run_config.required_gpus",
               fmt::format("comes to {}, but {} uses {} GPU(s); write \"required_gpus\": {}",
                           file.gpus, file.workload_id, workload.gpus, workload.gpus));
  }
}

}  // namespace perflane
