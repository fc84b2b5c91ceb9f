// How often the comparison names a healthy node, and a slow one. The figures are in
// docs/results.md#error-rates.

#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "fleet/comparison.hpp"

namespace perflane::test {
namespace {

constexpr std::size_t metrics_of_a_lane = 50;

/// Each node has its own level in each metric, and its best of two runs counts.
class simulated_fleet {
 public:
  simulated_fleet(int nodes, double deviation_between_nodes)
      : metrics_(metrics_of_a_lane, {.spec = {.direction = better::higher}}),
        level_{1.0, deviation_between_nodes} {
    for (auto& metric : metrics_) {
      for (int i = 0; i < nodes; ++i) {
        metric.values[std::to_string(i)] = 1.0;
      }
    }
  }

  /// The share of runs in which any node is named.
  double false_alarms(int runs) {
    int alarms = 0;
    for (int i = 0; i < runs; ++i) {
      measure(0);
      bool named = false;
      for (auto const& metric : metrics_) {
        named = named || metric.is_too_spread;
        for (auto const& entry : metric.values) {
          named = named || metric.is_behind(entry.second);
        }
      }
      alarms += named ? 1 : 0;
    }
    return static_cast<double>(alarms) / runs;
  }

  /// The share of single metrics that name a node which is slower by `loss`.
  double catches(double loss) {
    constexpr int runs = 20;
    int caught = 0;
    for (int i = 0; i < runs; ++i) {
      measure(loss);
      for (auto const& metric : metrics_) {
        caught += metric.is_behind(metric.values.at("0")) ? 1 : 0;
      }
    }
    return static_cast<double>(caught) / (runs * metrics_of_a_lane);
  }

 private:
  void measure(double loss_of_one) {
    constexpr double noise = 0.005;
    for (auto& metric : metrics_) {
      for (auto& entry : metric.values) {
        auto const first = heavy_tailed_(random_);
        auto const second = heavy_tailed_(random_);
        auto const level = level_(random_) * (entry.first == "0" ? 1 - loss_of_one : 1);
        entry.second = level * (1 + noise * std::max(first, second));
        metric.second_best[entry.first] = level * (1 + noise * std::min(first, second));
      }
    }
    fleet::compare_nodes(metrics_);
  }

  std::vector<fleet::cohort_metric> metrics_;
  std::mt19937_64 random_{11};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the figures must repeat.
  std::normal_distribution<double> level_;
  std::student_t_distribution<double> heavy_tailed_{3};
};

TEST(fleet_rates, a_healthy_fleet_is_almost_never_named) {
  for (int const nodes : {3, 8, 16, 64}) {
    for (double const deviation : {0.01, 0.03}) {
      auto const rate = simulated_fleet{nodes, deviation}.false_alarms(nodes < 64 ? 1000 : 250);
      fmt::print("{} nodes that differ by {}%: {:.1f}%\n", nodes, 100 * deviation, 100 * rate);
      EXPECT_LE(rate, 0.01);
    }
  }
}

TEST(fleet_rates, more_nodes_catch_a_smaller_loss) {
  for (auto const& [nodes, loss] : {std::pair{3, 0.25}, {8, 0.25}, {16, 0.15}, {64, 0.12}}) {
    auto const rate = simulated_fleet{nodes, 0.01}.catches(loss);
    fmt::print("one of {} nodes is {}% slower: {:.1f}%\n", nodes, 100 * loss, 100 * rate);
    EXPECT_GE(rate, 0.9);
  }
}

}  // namespace
}  // namespace perflane::test
