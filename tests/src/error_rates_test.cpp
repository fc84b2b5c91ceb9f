// The gate's error rates, from seeded runs through the real judge. docs/results.md quotes the lines
// that these tests print with PERFLANE_SIMULATED_SUITES=10000.

#include <fmt/format.h>

#include "helpers/expectations.hpp"
#include "simulated_lane.hpp"
#include "support/statistics.hpp"

namespace perflane::test {
namespace {

constexpr int suite_size = 50;

int suites() {
  return static_cast<int>(parse_number(environment("PERFLANE_SIMULATED_SUITES")).value_or(200));
}

template <typename Trial>
double share_of(int trials, std::string const& what, Trial trial) {
  int count = 0;
  for (int i = 0; i < trials; ++i) {
    count += trial() ? 1 : 0;
  }
  auto const share = static_cast<double>(count) / trials;
  fmt::print("{}: {} of {} ({:.2f}%)\n", what, count, trials, 100 * share);
  return share;
}

/// The share of jobs in which any of 50 benchmarks does not pass. `judged` runs one.
template <typename Judge>
double suites_that_fail(simulated_lane& lane, int count, std::string const& what, Judge judged) {
  return share_of(count, what, [&] {
    lane.start_job();
    bool failed = false;
    for (int i = 0; i < suite_size; ++i) {
      failed = judged() != status::pass || failed;
    }
    return failed;
  });
}

class error_rates : public testing::Test {
 protected:
  /// The shares of unchanged suites that fail.
  struct failures {
    double by_history = 0;  ///< After 20 nights.
    double as_pull_requests = 0;
  };

  static failures unchanged_suites(weather kind) {
    failures found;
    simulated_lane lane{kind};
    std::vector<std::vector<record>> histories;
    for (int const nights : {0, 20}) {
      auto const from = histories.size();
      auto const count = static_cast<std::size_t>(suites() / 5);
      while (histories.size() < from + count) {
        histories.push_back(lane.new_history(nights));
      }
      found.by_history = suites_that_fail(
          lane, suites() / 5, fmt::format("history alone, after {} nights", nights), [&] {
            auto const item = lane.today(histories[from + lane.draws.below(count)]);
            return lane.by_history(item, 0).result.status;
          });
    }
    found.as_pull_requests = suites_that_fail(lane, suites(), "pull requests", [&] {
      auto const item = lane.today(histories[lane.draws.below(histories.size())]);
      return lane.as_pull_request(item, 0, false);
    });
    fmt::print("  {:.1f} pairs for each benchmark\n",
               static_cast<double>(lane.pairs) / suites() / suite_size);
    return found;
  }

  /// The share of slowdowns that `judged` calls a regression, each with a history of 20 nights.
  template <typename Judge>
  static double caught(std::string const& what, Judge judged) {
    simulated_lane lane{{}};
    auto const share = share_of(suites(), what, [&] {
      auto const history = lane.new_history(20);
      return judged(lane, lane.today(history)) == status::regression;
    });
    fmt::print("  {:.1f} pairs for each\n", static_cast<double>(lane.pairs) / suites());
    return share;
  }
};

TEST_F(error_rates, with_noise_between_processes) {
  auto const found = unchanged_suites({});
  EXPECT_LE(found.as_pull_requests, 0.001);
  EXPECT_LE(found.by_history, 0.01);
}

TEST_F(error_rates, with_noise_between_days) {
  EXPECT_LE(unchanged_suites({.between_days = 0.02}).as_pull_requests, 0.001);
}

TEST_F(error_rates, with_noise_between_cards) {
  EXPECT_LE(unchanged_suites({.between_cards = 0.03}).as_pull_requests, 0.001);
}

TEST_F(error_rates, while_the_machine_warms_up) {
  EXPECT_LE(unchanged_suites({.warm_up = 0.15}).as_pull_requests, 0.001);
}

TEST_F(error_rates, with_heavy_tails) {
  auto const found = unchanged_suites({.has_heavy_tails = true});
  EXPECT_LE(found.as_pull_requests, 0.001);
  EXPECT_LE(found.by_history, 0.01);
}

TEST_F(error_rates, with_two_speeds) {
  EXPECT_LE(unchanged_suites({.second_speed = 0.08}).as_pull_requests, 0.001);
}

TEST_F(error_rates, of_a_slowdown_that_is_always_paired) {
  EXPECT_GE(caught("2% with --pair always",
                   [](auto& lane, auto item) { return lane.as_pull_request(item, 0.02, true); }),
            0.95);
}

TEST_F(error_rates, of_a_slowdown_that_history_may_spare) {
  EXPECT_GE(caught("2% by default",
                   [](auto& lane, auto item) { return lane.as_pull_request(item, 0.02, false); }),
            0.8);
}

TEST_F(error_rates, of_a_slowdown_with_no_base) {
  EXPECT_GE(caught("3% by history alone",
                   [](auto& lane, auto item) { return lane.by_history(item, 0.03).result.status; }),
            0.85);
}

TEST_F(error_rates, stay_low_on_a_noisy_machine) {
  simulated_lane lane{{.between_processes = 0.03}};
  auto history = lane.new_history(20);
  int trial = 0;
  EXPECT_LE(share_of(10'000, "false alarms of history at 3% noise",
                     [&] {
                       history = ++trial % 50 == 0 ? lane.new_history(20) : history;
                       return lane.by_history(lane.today(history), 0).result.status != status::pass;
                     }),
            0.005);
}

TEST_F(error_rates, of_a_pair_hold_however_often_it_is_looked_at) {
  // The loss is just the margin, so any verdict at all is a wrong one.
  simulated_lane lane{{.between_processes = 0.001}};
  EXPECT_LE(share_of(suites(), "convicted at the margin, in 100 looks",
                     [&] {
                       return lane.by_pairs({}, 1 / 0.99 - 1, {.most_pairs = 100}) ==
                              status::regression;
                     }),
            0.05);
}

/// The runs of CUDA.jl's benchmarks that have 20 runs before them and no lasting change about them:
/// the five runs after one are within 1% of the five before.
class real_history : public outside_cases {
 protected:
  struct point {
    std::size_t series;
    std::size_t run;
  };

  void SetUp() override {
    outside_cases::SetUp();
    if (IsSkipped()) {
      return;
    }
    auto const document = json::parse(read_file(file("histories/cuda-jl.json"), 1U << 24U));
    for (auto const& entry : document.at("series")) {
      auto const& times = series.emplace_back(entry.get<std::vector<double>>());
      for (auto at = times.begin() + noise_window; at + 5 < times.end(); ++at) {
        if (std::abs(median({at + 1, at + 6}) / median({at - 5, at}) - 1) < 0.01) {
          points.push_back({series.size() - 1, static_cast<std::size_t>(at - times.begin())});
        }
      }
    }
    unix_ms = document.at("unix_ms").get<std::vector<std::int64_t>>();
  }

  /// A benchmark with the real runs before a point as its history, and that run's level today.
  simulated_benchmark at(point where) {
    auto const& times = series[where.series];
    for (std::size_t i = 0; i < noise_window; ++i) {
      auto const run = where.run - noise_window + i;
      history[i].time = instant{std::chrono::milliseconds{unix_ms[run]}};
      history[i].measured.readings.front().value = 100 / times[run];
    }
    return {&history, times[where.run]};
  }

  std::vector<std::vector<double>> series;
  std::vector<std::int64_t> unix_ms;
  std::vector<point> points;
  std::vector<record> history = history_of(std::vector<double>(noise_window, 100));
};

TEST_F(real_history, error_rates_alone) {
  // A run was measured only once, so each attempt repeats it.
  simulated_lane lane{{.between_processes = 0}};
  auto const alarms = [&](double slowdown) {
    auto next = points.begin();
    return share_of(
        static_cast<int>(points.size()), fmt::format("alarms at {:g}% slower", 100 * slowdown),
        [&] { return lane.by_history(at(*next++), slowdown).result.status != status::pass; });
  };
  EXPECT_LE(alarms(0), 0.03);
  EXPECT_GE(alarms(0.03), 0.3);
  EXPECT_GE(alarms(0.10), 0.8);
}

TEST_F(real_history, error_rates_of_pull_requests) {
  simulated_lane lane{{}};
  auto const any = [&] { return at(points[lane.draws.below(points.size())]); };
  suites_that_fail(lane, suites() / 5, "history alone",
                   [&] { return lane.by_history(any(), 0).result.status; });
  EXPECT_LE(suites_that_fail(lane, suites(), "pull requests",
                             [&] { return lane.as_pull_request(any(), 0, false); }),
            0.001);
  fmt::print("  {:.1f} pairs for each benchmark\n",
             static_cast<double>(lane.pairs) / suites() / suite_size);
}

}  // namespace
}  // namespace perflane::test
