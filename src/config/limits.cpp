#include <algorithm>

#include "config/config.hpp"
#include "support/text.hpp"

namespace perflane {

void check_device_words(json_field const& field, std::string const& words) {
  if (!contains_words(words, words)) {
    field.fail(R"(names no device; write words of its name, such as "GB10")");
  }
  if (contains_words("NVIDIA DGX Spark", words) && contains_words(words, "Spark")) {
    field.fail(R"(names the machine, not its GPU; write "GB10")");
  }
}

std::vector<limit_block> read_static_limits(json_field const& thresholds) {
  std::vector<limit_block> blocks;
  for (auto const& block : thresholds.members()) {
    if (block.key().starts_with("min_") || block.key().starts_with("max_")) {
      block.fail(R"(must be inside a device's block, as in "thresholds": {"default": {...}})");
    }
    check_device_words(block, block.key());
    blocks.push_back({block.key(), read_limits(block)});
  }
  return blocks;
}

void check_fractions(json_field const& regression_thresholds) {
  for (auto const& entry : regression_thresholds.members()) {
    if (auto const limit = entry.find("threshold_percent"); limit && limit->amount() >= 1) {
      limit->expected(R"(a fraction under 1, such as 0.05 for 5%, or else "gated": false)");
    }
  }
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
