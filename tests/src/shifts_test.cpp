#include "dashboard/series.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include <gmock/gmock.h>

namespace perflane::dashboard {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct plateau {
  std::size_t runs;
  double value;
};

class shifts : public testing::Test {
 protected:
  std::vector<double> noisy(std::vector<plateau> const& levels, double deviation = 0.005) {
    std::normal_distribution noise{0.0, deviation};
    std::vector<double> values;
    for (auto const& level : levels) {
      for (std::size_t i = 0; i < level.runs; ++i) {
        values.push_back(level.value * std::exp(noise(random_)));
      }
    }
    return values;
  }

  static std::vector<std::size_t> places(std::vector<double> const& values) {
    std::vector<std::size_t> found;
    for (auto const& step : find_shifts(values)) {
      found.push_back(step.at);
    }
    return found;
  }

  /// In how many of `trials` series the shifts are just `expected`.
  template <typename Make>
  static int hits(int trials, std::vector<std::size_t> const& expected, Make make) {
    int count = 0;
    for (int trial = 0; trial < trials; ++trial) {
      count += places(make()) == expected ? 1 : 0;
    }
    return count;
  }

 private:
  std::mt19937_64 random_{7};
};

TEST_F(shifts, noise_alone_has_none) {
  for (double const deviation : {0.005, 0.05}) {
    for (std::size_t const runs : {6, 10, 30}) {
      EXPECT_GE(hits(1000, {}, [&] { return noisy({{runs, 100}}, deviation); }), 998) << runs;
    }
    EXPECT_EQ(hits(20, {}, [&] { return noisy({{500, 100}}, deviation); }), 20);
  }
}

TEST_F(shifts, a_step_of_six_deviations_is_nearly_always_pinned_to_its_run) {
  EXPECT_GE(hits(500, {30}, [&] { return noisy({{30, 100}, {30, 103}}); }), 450);
  EXPECT_GE(hits(500, {30}, [&] { return noisy({{30, 100}, {30, 95}}); }), 495);
}

TEST_F(shifts, a_step_gives_the_levels_on_either_side) {
  auto const found = find_shifts(noisy({{20, 0.002}, {20, 0.001}}));
  ASSERT_EQ(found.size(), 1U);
  EXPECT_NEAR(found[0].before, 0.002, 0.00002);
  EXPECT_NEAR(found[0].after, 0.001, 0.00001);
}

TEST_F(shifts, a_new_level_needs_three_runs) {
  EXPECT_THAT(places(noisy({{20, 100}, {2, 80}})), IsEmpty());
  EXPECT_THAT(places(noisy({{20, 100}, {3, 80}})), ElementsAre(20));
  EXPECT_THAT(places({100, 100, 100, 80, 80}), IsEmpty());
  EXPECT_THAT(places({}), IsEmpty());
}

TEST_F(shifts, a_short_regression_and_its_revert_are_found_in_a_long_history) {
  EXPECT_THAT(places(noisy({{450, 100}, {4, 90}, {450, 100}, {50, 110}})),
              ElementsAre(450, 454, 904));
}

TEST_F(shifts, strays_are_none_and_do_not_hide_or_move_one) {
  auto const strays = [&](double later) {
    return noisy(
        {{1, 300}, {9, 100}, {2, 50}, {14, 100}, {1, 130}, {3, 100}, {20, later}, {1, 1000}});
  };
  EXPECT_EQ(hits(200, {}, [&] { return strays(100); }), 200);
  EXPECT_GE(hits(200, {30}, [&] { return strays(108); }), 198);
}

TEST_F(shifts, two_strays_beside_a_low_run_make_no_level_of_their_own) {
  auto values = noisy({{40, 100}}, 0.003);
  std::ranges::copy(std::vector{99.0, 50.0, 50.0, 98.7}, values.begin() + 9);
  EXPECT_THAT(places(values), IsEmpty());
}

TEST_F(shifts, a_drift_is_blamed_on_no_commit) {
  for (double const slope : {0.0005, 0.002, 0.02}) {
    std::vector<plateau> ramp(100);
    for (std::size_t i = 0; i < ramp.size(); ++i) {
      ramp[i] = {1, std::exp(slope * static_cast<double>(i))};
    }
    EXPECT_GE(hits(100, {}, [&] { return noisy(ramp); }), 95) << slope;
  }
}

TEST_F(shifts, without_noise_a_step_must_still_be_one_percent) {
  std::vector<double> values(20, 1000.0);
  EXPECT_THAT(places(values), IsEmpty());
  values.resize(40, 1005.0);
  EXPECT_THAT(places(values), IsEmpty());
  values.resize(60, 1020.0);
  EXPECT_THAT(places(values), ElementsAre(40));
}

}  // namespace
}  // namespace perflane::dashboard
