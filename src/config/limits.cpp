#include "config/limits.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.hpp"

namespace perflane {
namespace {

/// FastVideo spells two metrics one way in limits and another in records.
std::string metric_of_limit(std::string const& name) {
  if (name == "generation_time_s") {
    return "latency";
  }
  return name == "peak_memory_mb" ? "memory" : name;
}

limit_block read_block(json_field const& block) {
  limit_block parsed{.device = block.key()};
  for (auto const& field : block.members()) {
    bool const is_minimum = field.key().starts_with("min_");
    if (!is_minimum && !field.key().starts_with("max_")) {
      field.fail(fmt::format("is not a limit; write min_{0} or max_{0}", field.key()));
    }
    static_limit const limit{.key = field.key(),
                             .metric = metric_of_limit(field.key().substr(4)),
                             .is_minimum = is_minimum,
                             .value = field.amount()};
    for (auto const& other : parsed.limits) {
      if (other.metric == limit.metric && other.is_minimum != is_minimum &&
          (is_minimum ? limit.value > other.value : limit.value < other.value)) {
        field.fail(fmt::format("and {} leave no value that passes; swap them", other.key));
      }
    }
    parsed.limits.push_back(limit);
  }
  return parsed;
}

regression_override read_override(json_field const& entry) {
  entry.allow_only({"threshold_percent", "warn_percent", "threshold_absolute", "gated"});
  auto const amount = [&](char const* key) {
    auto const field = entry.find(key);
    return field ? std::optional{field->amount()} : std::nullopt;
  };
  regression_override parsed{.threshold_percent = amount("threshold_percent"),
                             .warn_percent = amount("warn_percent"),
                             .threshold_absolute = amount("threshold_absolute")};
  if (auto const gated = entry.find("gated")) {
    parsed.gated = gated->flag();
  }
  if (parsed.threshold_percent && parsed.warn_percent > parsed.threshold_percent) {
    entry.require("warn_percent", "0.02").expected("no more than threshold_percent");
  }
  return parsed;
}

}  // namespace

void check_device_words(json_field const& field, std::string const& words) {
  if (!contains_words(words, words)) {
    field.fail(R"(names no device; write words of its name, such as "GB10")");
  }
  if (contains_words("NVIDIA DGX Spark", words) && contains_words(words, "Spark")) {
    field.fail(R"(names the machine, not its GPU; write "GB10")");
  }
}

std::vector<static_limit> read_limits(json_field const& block) { return read_block(block).limits; }

std::vector<limit_block> read_static_limits(json_field const& thresholds) {
  std::vector<limit_block> blocks;
  for (auto const& block : thresholds.members()) {
    if (block.key().starts_with("min_") || block.key().starts_with("max_")) {
      block.fail(R"(must be inside a device's block, as in "thresholds": {"default": {...}})");
    }
    check_device_words(block, block.key());
    blocks.push_back(read_block(block));
  }
  return blocks;
}

std::map<std::string, regression_override> read_regression_overrides(json_field const& thresholds) {
  std::map<std::string, regression_override> overrides;
  for (auto const& entry : thresholds.members()) {
    overrides.emplace(entry.key(), read_override(entry));
  }
  return overrides;
}

std::vector<static_limit> limits_for(std::span<limit_block const> blocks,
                                     std::string_view device_name) {
  auto const is_default = [](auto const& block) { return lower_case(block.device) == "default"; };
  auto found = std::ranges::find_if(blocks, [&](auto const& block) {
    return !is_default(block) && contains_words(device_name, block.device);
  });
  if (found == blocks.end()) {
    found = std::ranges::find_if(blocks, is_default);
  }
  return found == blocks.end() ? std::vector<static_limit>{} : found->limits;
}

}  // namespace perflane
