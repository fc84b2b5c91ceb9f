// The simulated rates of docs/results.md#error-rates. Every soak goes through the real analysis.

#include <algorithm>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "soak_runs.hpp"

namespace perflane::test {
namespace {

using soak::finding_kind;
using run_series = std::vector<soak::run>;

struct soak_size {
  std::size_t runs;
  int trials;
};
// Of 20 s each: three minutes, seven, an hour and a night.
constexpr std::array<soak_size, 4> soak_sizes{{{10, 2000}, {20, 2000}, {180, 500}, {1500, 200}}};

/// For each size, the share of soaks in which `is_hit` holds of the analysis.
template <typename Make, typename Hit>
std::vector<double> soak_rates(char const* name, int fewer_by, Make make, Hit is_hit) {
  soak_maker maker{7};
  std::vector<double> rates;
  fmt::print("{:<44}", name);
  for (auto const& size : soak_sizes) {
    int const trials = size.trials / fewer_by;
    int hits = 0;
    for (int trial = 0; trial < trials; ++trial) {
      hits += is_hit(analysis_of(make(maker, size.runs))) ? 1 : 0;
    }
    rates.push_back(static_cast<double>(hits) / trials);
    fmt::print("  {} runs: {}/{}", size.runs, hits, trials);
  }
  fmt::print("\n");
  return rates;
}

template <typename Plant>
std::vector<double> detection_rates(char const* name, finding_kind kind, Plant plant) {
  auto const make = [&](soak_maker& maker, std::size_t count) {
    auto made = maker.steady(count);
    plant(maker, made);
    return made;
  };
  return soak_rates(name, 5, make, [&](soak_summary const& found) {
    return std::ranges::count(found.findings, kind, &soak::finding::kind) > 0;
  });
}

void expect_quiet(char const* name, double deviation, noise_law law, double most) {
  auto const make = [&](soak_maker& maker, std::size_t count) {
    auto made = maker.steady(count, deviation, law);
    soak_maker::share_the_hosts_memory(made);  // The noisier gauge.
    return made;
  };
  // That a noisy benchmark is noisy is no false alarm.
  auto const rates = soak_rates(name, 1, make, [](soak_summary const& found) {
    return std::ranges::any_of(found.findings,
                               [](auto const& each) { return each.kind != finding_kind::noise; });
  });
  EXPECT_LE(std::ranges::max(rates), most);
}

TEST(soak_rates, a_steady_soak_raises_nothing) {
  expect_quiet("any finding at 0.5% of noise", 0.005, noise_law::normal, 0.001);
}

TEST(soak_rates, nor_do_outliers) {
  expect_quiet("any finding at 0.5% times t(3)", 0.005, noise_law::heavy_tailed, 0.002);
}

TEST(soak_rates, nor_does_much_noise) {
  expect_quiet("any finding at 3% of noise", 0.03, noise_law::normal, 0.002);
}

TEST(soak_rates, noise_that_wanders_is_seldom_taken_for_a_trend) {
  expect_quiet("any finding at 0.5% of wandering noise", 0.005, noise_law::wandering, 0.01);
}

TEST(soak_rates, a_thermal_slope_is_found) {
  auto const steep =
      detection_rates("10% over 30 C", finding_kind::heat,
                      [](soak_maker& maker, run_series& made) { maker.plant_heat(made, 0.10); });
  EXPECT_GE(steep[0], 0.9);
  EXPECT_GE(std::ranges::min(std::span{steep}.subspan(1)), 0.99);
  auto const slight =
      detection_rates("3% over 30 C", finding_kind::heat,
                      [](soak_maker& maker, run_series& made) { maker.plant_heat(made, 0.03); });
  EXPECT_GE(std::ranges::min(std::span{slight}.subspan(2)), 0.95);
}

TEST(soak_rates, two_speeds_are_found) {
  auto const rates = detection_rates(
      "3 runs in 10 are 10% slower", finding_kind::two_speeds,
      [](soak_maker& maker, run_series& made) { maker.plant_two_speeds(made, 0.1, 0.3); });
  EXPECT_GE(rates[1], 0.9);
  EXPECT_GE(std::ranges::min(std::span{rates}.subspan(2)), 0.99);
}

TEST(soak_rates, leaks_and_growth_are_found) {
  auto const leak = detection_rates(
      "1 MB leaks with each sample", finding_kind::leak,
      [](auto&, run_series& made) { soak_maker::plant_leak(made, soak::gauge::host, 1e6); });
  EXPECT_EQ(std::ranges::min(leak), 1.0);
  auto const growth = detection_rates(
      "200 MB stay on the GPU", finding_kind::growth,
      [](auto&, run_series& made) { soak_maker::plant_growth(made, soak::gauge::device, 2e8); });
  EXPECT_EQ(std::ranges::min(growth), 1.0);
}

}  // namespace
}  // namespace perflane::test
