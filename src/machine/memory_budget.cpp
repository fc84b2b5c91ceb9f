#include "machine/memory_budget.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.hpp"

namespace perflane {
namespace {

constexpr std::uint64_t gib = std::uint64_t{1} << 30U;
/// A CUDA context and the libraries' modules, which no workload counts.
constexpr std::uint64_t context_margin = gib;
constexpr std::uint64_t host_margin = gib / 2;
/// On shared memory an allocation that is too large freezes the machine instead of failing.
constexpr std::uint64_t integrated_margin = 8 * gib;

std::optional<std::string> shortfall(std::string_view pool, std::uint64_t needed,
                                     std::uint64_t free, std::uint64_t margin) {
  if (needed == 0 || needed <= free - std::min(free, margin)) {
    return std::nullopt;
  }
  return fmt::format("would not fit: needs {} of {} memory; {} is free and {} must stay so",
                     format_bytes(needed), pool, format_bytes(free), format_bytes(margin));
}

}  // namespace

std::optional<std::string> memory_shortfall(machine const& target, int gpus, memory_need need) {
  auto const& available = target.host.available_bytes;
  if (!target.gpus.empty() && target.gpus.front().integrated) {
    // CUDA's own free figure leaves out the page cache, so it is far too low after file I/O.
    return shortfall("unified", need.device_bytes + need.host_bytes,
                     available.value_or(target.gpus.front().memory_bytes), integrated_margin);
  }
  for (std::size_t i = 0; i < std::min(static_cast<std::size_t>(gpus), target.gpus.size()); ++i) {
    auto const& device = target.gpus[i];
    auto const free = device.free_bytes.value_or(device.memory_bytes);
    if (auto reason = shortfall("GPU", need.device_bytes, free, context_margin)) {
      return reason;
    }
  }
  return available ? shortfall("host", need.host_bytes, *available, host_margin) : std::nullopt;
}

}  // namespace perflane
