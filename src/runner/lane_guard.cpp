#include "runner/lane_guard.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/environment.hpp"

namespace perflane {
namespace {

std::string required_lane() { return lower_case(environment("PERFLANE_LANE")); }

}  // namespace

bool lane_is_guarded() { return !required_lane().empty(); }

std::optional<std::string> wrong_lane(machine const& here, lane_table const& lanes) {
  auto const actual = lanes.lane_of(here);
  auto const required = lane_is_guarded() ? lanes.named(required_lane(), "PERFLANE_LANE") : actual;
  if (required == actual) {
    return std::nullopt;
  }
  auto const& no_gpu = here.gpu_problem.empty() ? "no GPU was found" : here.gpu_problem;
  return fmt::format(
      "PERFLANE_LANE is {}, but this machine is in lane {} ({}). Run this on the right machine, or "
      "choose lane {}.",
      required, actual, here.gpus.empty() ? no_gpu : here.gpus.front().name, actual);
}

std::optional<std::string> empty_lane(std::span<outcome const> outcomes) {
  auto const required = required_lane();
  bool const gpu_work_counts =
      required != "cpu" && std::ranges::any_of(outcomes, &outcome::gpu_work_was_due);
  std::string example = "no benchmark ran";
  for (auto const& made : outcomes) {
    if (gpu_work_counts && !made.gpu_work_was_due) {
      continue;
    }
    if (made.result) {
      return std::nullopt;
    }
    example = fmt::format("{} skipped: {}", made.benchmark_id, made.skip_reason);
  }
  if (required.empty()) {
    return std::nullopt;
  }
  return fmt::format(
      "PERFLANE_LANE is {}, but the run measured nothing{} ({}). `perflane list` says why each "
      "benchmark skips.",
      required, gpu_work_counts ? " on the GPU" : "", example);
}

}  // namespace perflane
