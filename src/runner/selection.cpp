#include "runner/selection.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/environment.hpp"
#include "support/error.hpp"

namespace perflane {
namespace {

std::optional<std::string> skip_for_gpus(benchmark const& item, machine const& target) {
  auto const& types = item.config.gpu_types;
  if (target.gpus.empty()) {
    if (!types.empty()) {
      return fmt::format("only for {}; no GPU was found", fmt::join(types, " or "));
    }
    return item.config.gpus == 0 ? std::nullopt
                                 : std::optional<std::string>{"needs a GPU; none was found"};
  }
  auto const& device = target.gpus.front();
  if (std::cmp_less(target.gpus.size(), item.config.gpus)) {
    return fmt::format("needs {} GPUs; this machine has {}", item.config.gpus, target.gpus.size());
  }
  auto const names_it = [&](auto const& type) { return contains_words(device.name, type); };
  if (std::ranges::any_of(item.config.except_gpu_types, names_it)) {
    return fmt::format("not for {}", device.name);
  }
  if (!types.empty() && std::ranges::none_of(types, names_it)) {
    return fmt::format("only for {}; this GPU is {}", fmt::join(types, " or "), device.name);
  }
  for (auto const& feature : item.workload.features) {
    if (!device.offers(feature)) {
      return fmt::format("needs {}, which {} (compute capability {}) lacks", feature, device.name,
                         device.compute_capability);
    }
  }
  return std::nullopt;
}

}  // namespace

tier chosen_tier() {
  auto const name = environment("PERFLANE_TIER");
  auto const parsed = name.empty() ? tier::pr : tier_names.parse(lower_case(name));
  if (!parsed) {
    throw input_error{fmt::format("PERFLANE_TIER is \"{}\"; set it to pr, nightly or soak", name)};
  }
  return *parsed;
}

std::optional<std::string> skip_for_tier(config const& file, tier highest) {
  if (file.tier <= highest) {
    return std::nullopt;
  }
  return fmt::format("in the {0} tier; set PERFLANE_TIER={0} to run it", tier_names[file.tier]);
}

std::optional<std::string> skip_for_machine(benchmark const& item, machine const& target) {
  if (target.gpu_problem.empty() || item.config.gpus == 0) {
    if (auto reason = skip_for_gpus(item, target)) {
      return reason;
    }
  }
  auto const& reason = item.workload.skip_reason;
  return reason.empty() ? std::nullopt : std::optional{reason};
}

std::optional<std::string> skip_for_memory(benchmark const& item, machine const& target) {
  return memory_shortfall(target, item.config.gpus, item.workload.memory);
}

std::optional<std::string> skip_reason(benchmark const& item, machine const& target, tier highest) {
  for (auto const& reason : {skip_for_machine(item, target), skip_for_tier(item.config, highest),
                             skip_for_memory(item, target)}) {
    if (reason) {
      return reason;
    }
  }
  return std::nullopt;
}

outcome outcome_so_far(benchmark const& item, machine const& target, tier highest) {
  auto const above_tier = skip_for_tier(item.config, highest);
  return {.benchmark_id = item.config.benchmark_id,
          .gpu_work_was_due = item.config.gpus > 0 && !above_tier,
          .is_above_tier = above_tier.has_value(),
          .skip_reason = skip_for_machine(item, target).value_or(above_tier.value_or(""))};
}

}  // namespace perflane
