#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ci/lane_result.hpp"
#include "gate/policy.hpp"

namespace perflane::ci {
namespace {

using change_list = std::vector<std::string>;

void compare_reach(config const& base, config const& head, lane_table const& lanes,
                   change_list& changes) {
  if (head.tier > base.tier) {
    changes.push_back(
        fmt::format("its tier rises from {} to {}", tier_names[base.tier], tier_names[head.tier]));
  }
  auto const kept = lanes.lanes_for(head.gpus, head.gpu_types, head.except_gpu_types);
  auto lost = lanes.lanes_for(base.gpus, base.gpu_types, base.except_gpu_types);
  std::erase_if(lost, [&](auto const& lane) { return std::ranges::count(kept, lane) > 0; });
  if (!lost.empty()) {
    changes.push_back(fmt::format("it no longer runs on {}", fmt::join(lost, ", ")));
  }
  if (base.gpus > 0 && head.gpus > base.gpus) {
    changes.push_back(fmt::format("it needs {} GPUs, not {}", head.gpus, base.gpus));
  }
  for (auto const* const key : {"workload_id", "variant_id", "benchmark_version"}) {
    if (base.document->at(key) != head.document->at(key)) {
      changes.push_back(fmt::format("its `{}` changes, so it leaves its baseline behind", key));
    }
  }
}

/// By device and not by block, since a new block hides `default` from the device that it names.
void compare_static_limits(config const& base, config const& head, change_list& changes) {
  std::set<std::string> devices;
  for (auto const* const side : {&base, &head}) {
    for (auto const& block : side->thresholds) {
      devices.insert(block.device);
    }
  }
  for (auto const& device : devices) {
    auto const kept = limits_for(head.thresholds, device);
    for (auto const& before : limits_for(base.thresholds, device)) {
      auto const after = std::ranges::find_if(kept, [&](static_limit const& limit) {
        return limit.metric == before.metric && limit.is_minimum == before.is_minimum;
      });
      if (after == kept.end()) {
        changes.push_back(
            fmt::format("`{}` of {} on {} is removed", before.key, before.value, device));
      } else if (before.is_minimum ? after->value < before.value : after->value > before.value) {
        changes.push_back(fmt::format("`{}` on {} goes from {} to {}", before.key, device,
                                      before.value, after->value));
      }
    }
  }
}

std::string share_or_default(std::optional<double> share) {
  return share ? fmt::format("{:g}%", 100 * *share) : "the default";
}

void compare_rule(std::string const& metric, regression_override const& before,
                  regression_override const& after, change_list& changes) {
  auto const asks_for_gate = [](regression_override const& rule) {
    return rule.gated.value_or(rule.threshold_percent || rule.threshold_absolute);
  };
  if (before.gated == false) {
    return;
  }
  if (after.gated == false) {
    changes.push_back(fmt::format("`{}` is no longer gated", metric));
    return;
  }
  auto const note_share = [&](char const* key, auto member) {
    changes.push_back(fmt::format("`{}` of `{}` goes from {} to {}", key, metric,
                                  share_or_default(before.*member),
                                  share_or_default(after.*member)));
  };
  // A default lies wherever the noise puts it, from the tightest limit up.
  if (after.threshold_percent
          ? *after.threshold_percent > before.threshold_percent.value_or(tightest_limit)
          : before.threshold_percent.has_value()) {
    note_share("threshold_percent", &regression_override::threshold_percent);
  } else if (asks_for_gate(before) && !asks_for_gate(after)) {
    changes.push_back(fmt::format("`{}` is now gated only if its workload says so", metric));
  }
  // A default limit never tightens below the warning.
  if (after.warn_percent > before.warn_percent.value_or(tightest_limit)) {
    note_share("warn_percent", &regression_override::warn_percent);
  }
  if (after.threshold_absolute > before.threshold_absolute.value_or(0.0)) {
    changes.push_back(fmt::format("`threshold_absolute` of `{}` goes from {} to {}", metric,
                                  before.threshold_absolute.value_or(0.0),
                                  after.threshold_absolute.value_or(0.0)));
  }
}

change_list changes_between(config const& base, config const& head, lane_table const& lanes) {
  change_list changes;
  compare_reach(base, head, lanes, changes);
  compare_static_limits(base, head, changes);
  std::map<std::string, std::pair<regression_override, regression_override>> rules;
  for (auto const& [metric, rule] : base.regression_thresholds) {
    rules[metric].first = rule;
  }
  for (auto const& [metric, rule] : head.regression_thresholds) {
    rules[metric].second = rule;
  }
  for (auto const& [metric, sides] : rules) {
    compare_rule(metric, sides.first, sides.second, changes);
  }
  return changes;
}

}  // namespace

std::vector<relaxed_limit> find_relaxed_limits(std::span<config const> base,
                                               std::span<config const> head,
                                               lane_table const& lanes) {
  std::vector<relaxed_limit> found;
  for (auto const& before : base) {
    auto const after = std::ranges::find(head, before.benchmark_id, &config::benchmark_id);
    for (auto const& change : after == head.end() ? change_list{"it is removed or renamed"}
                                                  : changes_between(before, *after, lanes)) {
      auto const known = std::ranges::find(found, change, &relaxed_limit::change);
      (known == found.end() ? found.emplace_back(relaxed_limit{change}) : *known)
          .benchmarks.push_back(before.benchmark_id);
    }
  }
  return found;
}

}  // namespace perflane::ci
