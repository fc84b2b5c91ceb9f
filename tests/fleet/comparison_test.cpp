#include "fleet/comparison.hpp"

#include "helpers/expectations.hpp"
#include "src/sample_records.hpp"

namespace perflane::test {
namespace {

/// Of nodes "0", "1" and so on, whose records all have `patch` applied.
fleet::cohort_metric compared(std::vector<double> const& rates,
                              json const& patch = json::object()) {
  fleet::fleet_values values;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    values.add(std::to_string(i), edited(run_of(rates[i], 0), patch));
  }
  return values.compared().at(0);
}

std::vector<double> behind(fleet::cohort_metric const& metric) {
  std::vector<double> values;
  for (auto const& [node, value] : metric.values) {
    if (metric.is_behind(value)) {
      values.push_back(value);
    }
  }
  return values;
}

TEST(fleet_comparison, two_nodes_are_too_few) {
  EXPECT_FALSE(compared({100, 10}).limit);
  EXPECT_THAT(behind(compared({100, 101, 10})), ElementsAre(10));
}

TEST(fleet_comparison, equal_nodes_leave_five_percent_and_a_fast_one_is_no_fault) {
  auto const metric = compared({100, 100, 100, 100, 100, 150, 94});
  EXPECT_DOUBLE_EQ(metric.median, 100);
  EXPECT_DOUBLE_EQ(metric.limit.value(), 95);
  EXPECT_THAT(behind(metric), ElementsAre(94));
  EXPECT_FALSE(metric.is_too_spread);
}

TEST(fleet_comparison, few_nodes_that_differ_leave_twenty_percent) {
  EXPECT_DOUBLE_EQ(compared({101, 100, 85}).limit.value(), 80);
  EXPECT_THAT(behind(compared({108, 100, 40})), ElementsAre(40));
}

TEST(fleet_comparison, slow_nodes_do_not_hide_each_other) {
  EXPECT_THAT(behind(compared({100, 101, 99, 100, 100, 70, 71, 72})), ElementsAre(70, 71, 72));
}

TEST(fleet_comparison, nodes_at_half_speed_are_named_even_if_they_are_half_of_all) {
  EXPECT_THAT(behind(compared({97, 100, 103, 50, 50})), ElementsAre(50, 50));
  EXPECT_THAT(behind(compared({100, 100, 100, 50, 50, 50})), ElementsAre(50, 50, 50));
  EXPECT_THAT(behind(compared({100, 100, 100, 10, 10, 10})), ElementsAre(10, 10, 10));
}

TEST(fleet_comparison, a_fleet_that_varies_widely_names_nobody_and_is_too_spread) {
  auto const metric = compared({70, 80, 90, 100, 110, 120, 130});
  EXPECT_THAT(behind(metric), IsEmpty());
  EXPECT_TRUE(metric.is_too_spread);
  EXPECT_TRUE(compared({100, 100, 100, 75, 75, 75}).is_too_spread);
  EXPECT_FALSE(compared({97, 100, 103, 50, 50}).is_too_spread);
}

TEST(fleet_comparison, a_slow_majority_is_too_spread) {
  EXPECT_TRUE(compared({100, 50, 50}).is_too_spread);
  EXPECT_TRUE(compared({100, 100, 50, 50, 50}).is_too_spread);
  EXPECT_TRUE(
      compared({1, 1, 2, 2, 2}, {{"metrics", {{"tflops", {{"better", "lower"}}}}}}).is_too_spread);
  json const small_anyway{{"tflops", {{"threshold_absolute", 60}}}};
  EXPECT_FALSE(
      compared({100, 50, 50}, {{"configured_limits", {{"regression_thresholds", small_anyway}}}})
          .is_too_spread);
}

TEST(fleet_comparison, a_majority_that_is_a_little_slow_is_too_spread) {
  EXPECT_TRUE(compared({100, 100, 90, 90, 90}).is_too_spread);
  EXPECT_TRUE(compared({101, 100, 76, 75, 74}).is_too_spread);
  EXPECT_TRUE(compared({100, 80, 80}).is_too_spread);
  EXPECT_TRUE(compared({100, 70}).is_too_spread);
  EXPECT_FALSE(compared({100, 100, 97, 97, 97}).is_too_spread);
  EXPECT_FALSE(compared({100, 90}).is_too_spread);
}

TEST(fleet_comparison, one_node_that_is_twice_far_ahead_shows_that_the_rest_are_slow) {
  auto const is_too_spread = [](std::vector<double> const& runs_of_one) {
    fleet::fleet_values values;
    for (auto const* const node : {"a", "b", "c", "d", "e", "f"}) {
      values.add(node, run_of(75, 0));
    }
    for (double const rate : runs_of_one) {
      values.add("g", run_of(rate, 0));
    }
    return values.compared().at(0).is_too_spread;
  };
  EXPECT_TRUE(is_too_spread({75, 99, 100}));
  EXPECT_TRUE(is_too_spread({150}));
  EXPECT_FALSE(is_too_spread({75, 100, 76}));
}

TEST(fleet_comparison, nodes_of_other_software_or_hardware_meet_all_and_their_own_cohort) {
  for (auto const* const key : {"software_profile_id", "hardware_profile_id"}) {
    fleet::fleet_values values;
    for (auto const* const node : {"a", "b", "c"}) {
      values.add(node, run_of(100, 0));
    }
    values.add("odd", edited(run_of(60, 0), {{key, "other"}}));
    auto const metrics = values.compared();
    ASSERT_EQ(metrics.size(), 2);
    EXPECT_TRUE(metrics[0].spans_cohorts);
    EXPECT_THAT(behind(metrics[0]), ElementsAre(60));
    EXPECT_EQ(metrics[1].values.size(), 3);
  }
}

TEST(fleet_comparison, a_time_is_behind_when_it_is_longer) {
  EXPECT_THAT(behind(compared({1, 2, 2, 2, 3}, {{"metrics", {{"tflops", {{"better", "lower"}}}}}})),
              ElementsAre(3));
}

TEST(fleet_comparison, a_configs_wider_limit_holds_here_too) {
  auto const limit_with = [](json const& rule) {
    return compared({100, 100, 100},
                    {{"configured_limits", {{"regression_thresholds", {{"tflops", rule}}}}}})
        .limit.value();
  };
  EXPECT_DOUBLE_EQ(limit_with({{"threshold_percent", 0.15}}), 85);
  EXPECT_DOUBLE_EQ(limit_with({{"threshold_percent", 0.01}}), 95);
  EXPECT_DOUBLE_EQ(limit_with({{"threshold_absolute", 30}}), 70);
}

TEST(fleet_comparison, a_degraded_machine_counts_and_an_ungated_metric_does_not) {
  fleet::fleet_values values;
  json const ungated{{"tflops", {{"gated", false}}}};
  values.add("a", edited(run_of(1, 0), {{"metrics", ungated}, {"regression_thresholds", ungated}}));
  EXPECT_THAT(values.compared(), IsEmpty());
  values.add("a", edited(run_of(1, 0), {{"comparison_status", "MACHINE_DEGRADED"}}));
  EXPECT_EQ(values.compared().size(), 1);
}

}  // namespace
}  // namespace perflane::test
