// Two faults: memory that grows from sample to sample inside a process, and memory that is higher
// in each process than in the one before.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "soak/analysis.hpp"
#include "soak/patterns.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

namespace perflane::soak {
namespace {

constexpr double least_leak_bytes = 1 << 20;
/// Google Benchmark keeps a row for each sample, in the worker's own memory.
constexpr double row_bytes = 4096;
constexpr double least_leaking_share = 0.8;
constexpr double chance_of_a_leak = 1e-4;

/// When a gauge's growth from process to process is a finding.
struct gauge_rule {
  char const* name;
  double least_growth_bytes;
  double least_span_s;
  std::optional<status> growth_fails_as;
};

/// Any program may take more of the host's memory, so growth there only warns, and not soon.
constexpr by_gauge<gauge_rule> gauge_rules{
    {{{"the worker's host memory", 16e6, 0, status::regression},
      {"the GPU's memory in use", 64e6, 0, status::machine_degraded},
      {"the host's memory in use", 256e6, 600, std::nullopt}}}};

std::string in_megabytes(double bytes) { return format_quantity(bytes / 1e6, "MB"); }

/// One gauge through the runs that read it.
class gauge_series {
 public:
  gauge_series(std::span<run const> runs, gauge which) : which_{which} {
    std::vector<point> firsts;
    for (auto const& each : runs) {
      if (auto const& bytes = each.memory[which]; !bytes.empty()) {
        runs_.push_back(&each);
        firsts.push_back({each.t_s, bytes.front()});
        lasts_.push_back(bytes.back());
        growths_.push_back(bytes.back() - bytes.front());
      }
    }
    across_ = trend_in(std::move(firsts));
  }

  [[nodiscard]] std::optional<memory_statistics> statistics() const {
    if (runs_.empty()) {
      return std::nullopt;
    }
    return memory_statistics{
        .used_bytes = median(lasts_),
        .growth_within_bytes = steps() > 0 ? std::optional{median(growths_)} : std::nullopt,
        .growth_across_bytes =
            across_ ? std::optional{across_->high.y - across_->low.y} : std::nullopt};
  }

  /// Growth across processes. It must be steady, since one step is another program that started.
  [[nodiscard]] std::optional<finding> growth() const {
    if (!across_ || !across_->rises) {
      return std::nullopt;
    }
    auto const& [low, high, middle_y, rises] = *across_;
    auto const grown = high.y - low.y;
    if (grown < rule().least_growth_bytes || high.x - low.x < rule().least_span_s ||
        std::abs((middle_y - low.y) / grown - 0.5) > 0.35) {
      return std::nullopt;
    }
    return finding{finding_kind::growth, rule().growth_fails_as,
                   fmt::format("{} grows from one process to the next, by {} in {:.0f} s",
                               rule().name, in_megabytes(grown), high.x - low.x)};
  }

  /// The intervals between a run's readings: 2, or fewer in a run of few samples.
  [[nodiscard]] std::size_t steps() const {
    return runs_.empty() ? 0 : runs_.front()->memory[which_].size() - 1;
  }

  /// Other programs move a shared gauge too, up as often as down, so more runs must agree on it.
  [[nodiscard]] bool can_show_a_leak() const {
    if (steps() == 0) {
      return false;
    }
    return which_ == gauge::host ? runs_.size() >= runs_for_a_verdict
                                 : chance_of(runs_.size()) < chance_of_a_leak;
  }

  [[nodiscard]] std::optional<finding> leak() const {
    if (!can_show_a_leak()) {
      return std::nullopt;
    }
    auto const leaking = static_cast<std::size_t>(
        std::ranges::count_if(runs_, [&](run const* each) { return grows_within(*each); }));
    if (static_cast<double>(leaking) < least_leaking_share * static_cast<double>(runs_.size()) ||
        (which_ != gauge::host && (chance_of(leaking) >= chance_of_a_leak || is_never_freed()))) {
      return std::nullopt;
    }
    // With two samples, a buffer that is allocated once looks the same.
    return finding{
        finding_kind::leak, steps() > 1 ? std::optional{status::regression} : std::nullopt,
        fmt::format(
            "{} grows by {} with each sample, in {} of {} runs", rule().name,
            in_megabytes(median(growths_) / static_cast<double>(runs_.front()->samples - 1)),
            leaking, runs_.size())};
  }

 private:
  [[nodiscard]] gauge_rule const& rule() const { return gauge_rules[which_]; }

  [[nodiscard]] bool grows_within(run const& each) const {
    auto const& bytes = each.memory[which_];
    auto const least = (least_leak_bytes + row_bytes * static_cast<double>(each.samples)) / 2;
    auto const is_flat = [&](double before, double after) { return after - before < least; };
    return std::ranges::adjacent_find(bytes, is_flat) == bytes.end();
  }

  /// Chernoff's bound on the chance that so many runs grow, if each step is the toss of a coin.
  [[nodiscard]] double chance_of(std::size_t leaking) const {
    auto const p = std::pow(0.5, steps());
    auto const n = static_cast<double>(runs_.size());
    auto const k = static_cast<double>(leaking);
    return std::exp(k * std::log(p * n / k) +
                    (k < n ? (n - k) * std::log((1 - p) * n / (n - k)) : 0));
  }

  /// What a process leaks comes back when it ends. What does not is growth, whoever causes it.
  [[nodiscard]] bool is_never_freed() const {
    auto const grown = lasts_.back() - runs_.front()->memory[which_].front();
    return grown > median(growths_) * static_cast<double>(runs_.size()) / 2;
  }

  gauge which_;
  std::vector<run const*> runs_;
  std::vector<double> lasts_;    ///< Each run's last reading.
  std::vector<double> growths_;  ///< Each run's last reading less its first.
  std::optional<trend> across_;
};

}  // namespace

void examine_memory(std::span<run const> runs, subject const& soaked, soak_summary& found) {
  // A GPU without memory of its own, such as a GB10, allocates from the host's.
  bool const has_own_memory = std::ranges::any_of(
      runs, [](run const& each) { return !each.memory[gauge::device].empty(); });
  auto const gpu_gauge = has_own_memory ? gauge::device : gauge::system;

  for (auto const which : all_gauges) {
    gauge_series const series{runs, which};
    found.memory[which] = series.statistics();
    if (auto const growth = series.growth()) {
      add_finding(found, *growth);
    }
    if (which != gauge::host && (!soaked.uses_gpu || which != gpu_gauge)) {
      continue;
    }
    if (auto const leak = series.leak()) {
      add_finding(found, *leak);
    } else if (!series.can_show_a_leak()) {
      found.not_judged.push_back(fmt::format("a leak of {} memory, which takes more {}",
                                             which == gauge::host ? "host" : "GPU",
                                             series.steps() == 0 ? "samples in a run" : "runs"));
    }
  }
}

}  // namespace perflane::soak
