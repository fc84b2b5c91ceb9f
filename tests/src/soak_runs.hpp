#pragma once

// Made-up soaks of one GPU benchmark, and faults to plant in them.

#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "sample_records.hpp"
#include "soak/analysis.hpp"

namespace perflane::test {

enum class noise_law {
  normal,
  heavy_tailed,  ///< The deviation times Student's t(3).
  wandering,     ///< Each run keeps half of the error of the one before.
};

/// A healthy machine: it warms from 50 to 70 C in five minutes at no cost in speed, and other
/// programs take and free memory. Each run lasts 20 s and has five samples around 100 TFLOPS.
class soak_maker {
 public:
  explicit soak_maker(std::uint64_t seed) : random_{seed} {}

  std::vector<soak::run> steady(std::size_t count, double deviation = 0.005,
                                noise_law law = noise_law::normal) {
    std::vector<soak::run> runs(count);
    double error = 0.0;
    double system_bytes = 8e9;
    for (std::size_t i = 0; i < count; ++i) {
      auto& made = runs[i];
      error = next_error(law, error);
      made.t_s = 20.0 * static_cast<double>(i + 1);
      made.temperature_c = std::round(70 - 20 * std::exp(-made.t_s / 100) + normal());
      made.sm_clock_mhz = 1700 + 15 * std::round(normal());
      made.throttled_s = 0;
      made.samples = 5;
      made.digest = "600d";
      made.ecc_corrected = made.ecc_uncorrected = {3, 3};  // from before the soak
      auto& rate = made.metrics["tflops"] = {100 * std::exp(deviation * error), 0.002};
      for (int sample = 0; sample < 4; ++sample) {
        rate.last_samples.push_back(rate.value * (1 + 0.002 * normal()));
      }
      auto const host_bytes = 9e8 + 1e6 * normal();
      for (int reading = 0; reading < 3; ++reading) {
        made.memory[soak::gauge::host].push_back(host_bytes + 1e5 * normal());
        made.memory[soak::gauge::device].push_back(2e10);
        made.memory[soak::gauge::system].push_back(system_bytes += 1e6 * normal());
      }
    }
    return runs;
  }

  static void slow_down(soak::run& made, double share) {
    auto& rate = made.metrics.at("tflops");
    rate.value /= 1 + share;
    for (auto& sample : rate.last_samples) {
      sample /= 1 + share;
    }
  }

  /// It heats steadily from 55 to 85 C, and loses `share` of its speed on the way.
  void plant_heat(std::vector<soak::run>& runs, double share) {
    for (auto& made : runs) {
      auto const progress = made.t_s / runs.back().t_s;
      made.temperature_c = std::round(55 + 30 * progress + normal());
      slow_down(made, share * progress);
    }
  }

  void plant_two_speeds(std::vector<soak::run>& runs, double share, double chance) {
    for (auto& made : runs) {
      slow_down(made, uniform() < chance ? share : 0.0);
    }
  }

  static void plant_leak(std::vector<soak::run>& runs, soak::gauge which, double bytes_a_sample) {
    for (auto& made : runs) {
      made.memory[which][1] += 2 * bytes_a_sample;
      made.memory[which][2] += 4 * bytes_a_sample;
    }
  }

  static void plant_growth(std::vector<soak::run>& runs, soak::gauge which, double bytes) {
    for (auto& made : runs) {
      for (auto& reading : made.memory[which]) {
        reading += bytes * made.t_s / runs.back().t_s;
      }
    }
  }

  /// As on a GB10.
  static void share_the_hosts_memory(std::vector<soak::run>& runs) {
    for (auto& made : runs) {
      made.memory[soak::gauge::device].clear();
    }
  }

 private:
  // The standard's distributions differ between libraries, and the figures are documented.
  double uniform() { return (static_cast<double>(random_() >> 11U) + 0.5) * 0x1p-53; }
  double normal() {
    auto const radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * M_PI * uniform());
  }

  double next_error(noise_law law, double before) {
    auto const fresh = normal();
    if (law == noise_law::heavy_tailed) {
      std::array const others{normal(), normal(), normal()};
      return fresh * std::sqrt(3.0) / std::hypot(others[0], others[1], others[2]);
    }
    return law == noise_law::wandering ? 0.5 * before + std::sqrt(0.75) * fresh : fresh;
  }

  std::mt19937_64 random_;
};

inline soak_summary analysis_of(std::vector<soak::run> const& runs, policy const& limits = {}) {
  return soak::analyse(runs, {.metrics = {rate_metric()}, .limits = limits, .uses_gpu = true});
}

}  // namespace perflane::test
