// How many samples a worker takes.

#include "sandbox.hpp"

namespace perflane::test {
namespace {

constexpr char const* early_warning =
    R"({"regression_thresholds": {"tflops": {"threshold_percent": 0.3, "warn_percent": 0.03}}})";

class sampling : public sandbox {
 protected:
  /// Runs a workload that plans five samples, each of which takes `pause_s` and is `creep` TFLOPS
  /// faster than the one before. Gives how many the record has.
  std::size_t samples_of(char const* creep, char const* pause_s = "0.1") {
    auto const ran = perflane({"run", "--json"}, script(creep, pause_s));
    EXPECT_THAT(ran, exits_with(0));
    auto const record = ran.as_json().at(0);
    auto const taken = record["metrics"]["tflops"]["samples"].size();
    EXPECT_EQ(record["metrics"]["time_s"]["samples"], json(std::vector(taken, 0.001)));
    EXPECT_EQ(record["notes"]["runs"], std::to_string(taken + 1));  // With the warm-up.
    return taken;
  }

  static variables script(char const* creep, char const* pause_s) {
    return {{"SCRIPTED_SAMPLES", "5"}, {"SCRIPTED_CREEP", creep}, {"SCRIPTED_PAUSE_S", pause_s}};
  }
};

TEST_F(sampling, ends_once_the_rest_could_not_move_the_median_by_a_quarter_of_its_limit) {
  add_config("a");
  EXPECT_EQ(samples_of("0.3"), 3);
  EXPECT_EQ(samples_of("0.5"), 4);
  EXPECT_EQ(samples_of("1"), 5);

  add_config("a", R"({"regression_thresholds": {"tflops": {"threshold_percent": 0.3}}})");
  EXPECT_EQ(samples_of("2"), 3);
  add_config("a", early_warning);
  EXPECT_EQ(samples_of("2"), 4);
}

TEST_F(sampling, waits_for_a_metric_that_has_only_a_static_limit) {
  add_config("a", R"({"regression_thresholds": {"tflops": {"gated": false},
                                                "time_s": {"gated": true}},
                      "thresholds": {"default": {"min_tflops": 1}}})");
  EXPECT_EQ(samples_of("1"), 5);
}

TEST_F(sampling, goes_on_while_the_rest_could_move_the_median_across_a_static_limit) {
  auto const with_minimum = [&](double tflops) {
    add_config("a", json{{"regression_thresholds", {{"tflops", {{"threshold_percent", 0.1}}}}},
                         {"thresholds", {{"default", {{"min_tflops", tflops}}}}}}
                        .dump());
  };
  with_minimum(80);
  EXPECT_EQ(samples_of("-2"), 3);
  with_minimum(93);
  EXPECT_THAT(perflane({"run"}, script("-2", "0.1")), exits_with(1));
}

TEST_F(sampling, takes_every_sample_that_a_config_states) {
  add_config("a", R"({"run_config": {"num_measurement_runs": 5}})");
  EXPECT_EQ(samples_of("0"), 5);
}

TEST_F(sampling, lasts_long_enough_for_a_reading_of_power) {
  add_gpu_config("a");
  plug_in("NVIDIA H100 80GB HBM3");
  EXPECT_EQ(samples_of("0", "0.3"), 5);
  EXPECT_NEAR(stored_records().at(0)["metrics"]["energy_j"]["value"].get<double>(), 0.5, 0.05);
}

class sampling_with_a_baseline : public sampling {
 protected:
  /// Seeds 100 TFLOPS, with a limit of 5%.
  void calibrate(char const* more = "{}") {
    add_config("a", more);
    ASSERT_THAT(perflane({"calibrate"}), exits_with(0));
  }

  std::size_t samples_at(char const* rate, char const* creep = "0", variables more = {}) {
    more.merge(script(creep, "0.3"));
    more["SCRIPTED_RATE"] = rate;
    return perflane({"run", "--json"}, more).as_json().at(0)["metrics"]["tflops"]["samples"].size();
  }
};

// Below, the first sample is the rate plus twice the creep, which alone keeps the median unsettled.

TEST_F(sampling_with_a_baseline, ends_once_most_samples_would_pass_with_no_warning) {
  calibrate(R"({"regression_thresholds": {"tflops": {"threshold_percent": 0.04}}})");
  EXPECT_EQ(samples_at("95.1", "1.5"), 3);
  EXPECT_EQ(samples_at("95.9", "1.5"), 3);
  EXPECT_EQ(samples_at("94.9", "1.5"), 4);
  EXPECT_EQ(samples_at("96.1", "1.5"), 4);
}

TEST_F(sampling_with_a_baseline, goes_on_where_the_limit_on_drift_lies) {
  calibrate(R"({"regression_thresholds": {"tflops": {"threshold_percent": 0.04,
                                                     "warn_percent": 0.04}}})");
  for (auto const* const rate : {"97", "97", "97", "94", "94", "94"}) {
    ASSERT_THAT(perflane({"run"}, {{"SCRIPTED_RATE", rate}, {"PERF_RUN_SOURCE", "scheduled_main"}}),
                exits_with(0));
  }
  EXPECT_EQ(samples_at("89.1", "1.5"), 3);
  EXPECT_EQ(samples_at("88.9", "1.5"), 4)
      << "91.9 is 2.2% under the baseline, but 8.1% under the seeds";
}

TEST_F(sampling_with_a_baseline, is_whole_where_a_change_loosens_its_limits) {
  calibrate(R"({"regression_thresholds": {"tflops": {"threshold_percent": 0.04}}})");
  add_config("a", R"({"regression_thresholds": {"tflops": {"threshold_percent": 0.2}}})");
  auto slowing = script("-7", "0.3");  // The samples fall from 105 to 77.
  slowing.insert({{"SCRIPTED_RATE", "119"}, {"PERF_RUN_SOURCE", "pr"}});
  auto const ran = perflane({"run"}, slowing);
  EXPECT_THAT(ran, exits_with(1));
  EXPECT_THAT(ran.output, mentions("RECIPE_MISMATCH", "91 TFLOPS"));
}

TEST_F(sampling_with_a_baseline, goes_on_while_the_rest_could_make_the_median_unusual) {
  calibrate();
  EXPECT_EQ(samples_at("92", "3"), 5);
}

TEST_F(sampling_with_a_baseline, finds_a_loss_that_sets_in_after_the_first_sample) {
  calibrate();
  auto slowing = script("-10", "0.3");
  slowing["SCRIPTED_RATE"] = "120";  // The samples fall from 100 to 60.
  auto const ran = perflane({"run"}, slowing);
  EXPECT_THAT(ran, exits_with(1));
  EXPECT_THAT(ran.output, mentions("REGRESSION", "80 TFLOPS"));
}

TEST_F(sampling_with_a_baseline, is_whole_in_a_confirmation) {
  calibrate();
  auto turns = script("0.5", "0.1");
  turns.insert({{"SCRIPTED_TALLY", folder / "tally"}, {"SCRIPTED_RATE", "50 99"}});
  auto const record = perflane({"run", "--json"}, turns).as_json().at(0);
  EXPECT_EQ(record["comparison_status"], "PASS");
  EXPECT_EQ(record["metrics"]["tflops"]["samples"].size(), 4);
}

TEST_F(sampling_with_a_baseline, is_whole_on_scheduled_main_whose_runs_enter_it) {
  calibrate();
  EXPECT_EQ(samples_at("99", "0.5", {{"PERF_RUN_SOURCE", "scheduled_main"}}), 4);
}

TEST_F(sampling_with_a_baseline, is_whole_for_a_metric_with_a_static_limit_near_it) {
  calibrate(R"({"thresholds": {"default": {"min_tflops": 50}}})");
  EXPECT_EQ(samples_at("99", "0.5"), 3);
  add_config("a", R"({"thresholds": {"default": {"min_tflops": 99}}})");
  EXPECT_EQ(samples_at("99", "0.5"), 4);
}

TEST_F(sampling, finds_a_loss_as_large_as_the_lead_of_a_first_sample) {
  add_config("a");
  auto slowing = script("-3", "0.3");
  slowing["SCRIPTED_RATE"] = "112";  // The samples fall from 106 to 94.
  ASSERT_THAT(perflane({"calibrate"}, slowing), exits_with(0));
  slowing["SCRIPTED_RATE"] = "106";
  auto const ran = perflane({"run"}, slowing);
  EXPECT_THAT(ran, exits_with(1));
  EXPECT_THAT(ran.output, mentions("REGRESSION", "94 TFLOPS"));
}

TEST_F(sampling_with_a_baseline, is_whole_where_a_config_states_it) {
  calibrate(R"({"run_config": {"num_measurement_runs": 4}})");
  EXPECT_EQ(samples_at("100"), 4);
}

class sampling_of_power : public sampling {
 protected:
  sampling_of_power() {
    add_gpu_config("a");
    plug_in("NVIDIA H100 80GB HBM3");
    EXPECT_THAT(perflane({"calibrate"}, slow), exits_with(0));
  }

  json figures_after_a_run_at(char const* rate) {
    slow["SCRIPTED_RATE"] = rate;
    auto const ran = perflane({"run", "--json"}, slow);
    EXPECT_THAT(ran, exits_with(0));
    EXPECT_EQ(ran.as_json().at(0)["metrics"]["energy_j"].at("value"), nullptr);
    return perflane({"platforms", "here", "here", "--json"}).as_json()["pairs"][0]["a"];
  }

  variables slow = script("0", "0.3");
};

TEST_F(sampling_of_power, is_whole_for_a_shared_file) {
  ASSERT_THAT(perflane({"share", folder / "shared.jsonl"}, slow), exits_with(0));
  auto const lines = split(read_file(folder / "shared.jsonl", 1U << 20U), '\n');
  EXPECT_GT(json::parse(lines.at(1))["power_w"].get<double>(), 0);
}

TEST_F(sampling_of_power, by_the_first_seed_is_exported_until_another_commit_runs) {
  auto const exported = [&] { return perflane({"export", "--reference", "-"}).as_json(); };
  EXPECT_GT(exported()["power_w"].get<double>(), 0);
  slow.insert({{"BUILDKITE", "true"}, {"BUILDKITE_COMMIT", std::string(40, 'c')}});
  ASSERT_THAT(perflane({"run"}, slow), exits_with(0));
  EXPECT_EQ(exported()["power_w"], nullptr);
}

TEST_F(sampling_of_power, by_an_earlier_run_counts_in_platforms_while_the_speed_is_the_same) {
  auto const figures = figures_after_a_run_at("101");
  EXPECT_EQ(figures["value"], 100);
  EXPECT_GT(figures["per_watt_hour"].get<double>(), 0);
  EXPECT_EQ(figures_after_a_run_at("103")["value"], 103);
}

TEST_F(sampling, of_a_later_seed_ends_on_a_sample_that_repeats_the_earlier_ones) {
  auto const samples_of_seeds = [&](char const* id, char const* rates, char const* more = "{}") {
    add_config(id, more);
    auto turns = script("0", "0.3");
    turns.insert({{"SCRIPTED_TALLY", folder / id}, {"SCRIPTED_RATE", rates}});
    std::vector<std::size_t> taken;
    for (auto const& seed : perflane({"calibrate", id, "--json"}, turns).as_json()) {
      taken.push_back(seed["metrics"]["tflops"]["samples"].size());
    }
    return taken;
  };
  EXPECT_THAT(samples_of_seeds("plain", "100 101.2 99.3"), testing::ElementsAre(3, 1, 3, 1, 1));
  EXPECT_THAT(samples_of_seeds("wary", "100 98.4 100", early_warning),
              testing::ElementsAre(3, 3, 1));
}

TEST_F(sampling, of_a_later_seed_goes_on_where_first_samples_are_unlike_their_median) {
  auto const seeds_of = [&](char const* id, char const* creep, char const* rates) {
    add_config(id);
    auto turns = script(creep, "0.3");
    turns.insert({{"SCRIPTED_TALLY", folder / id}, {"SCRIPTED_RATE", rates}});
    std::vector<double> values;
    for (auto const& seed : perflane({"calibrate", id, "--json"}, turns).as_json()) {
      values.push_back(seed["metrics"]["tflops"]["value"]);
    }
    return values;
  };
  EXPECT_THAT(seeds_of("steep", "3", "88 94"), testing::ElementsAre(100, 106, 106, 106));
  EXPECT_THAT(seeds_of("gentle", "0.5", "98"), testing::ElementsAre(99.75, 99.5, 99.5));
}

TEST_F(sampling, of_seeds_goes_on_while_another_process_could_tighten_the_limit) {
  auto const seeds_of = [&](char const* id, char const* rates, char const* more = "{}") {
    add_config(id, more);
    variables const turns{{"SCRIPTED_TALLY", folder / id}, {"SCRIPTED_RATE", rates}};
    return perflane({"calibrate", id, "--json"}, turns).as_json().size();
  };
  EXPECT_EQ(seeds_of("steady", "100 100.4 100"), 3);
  EXPECT_EQ(seeds_of("wavering", "100 100.7 100 100.7"), 4);
  EXPECT_EQ(seeds_of("noisy", "100 102 100 102 100"), 5);
  EXPECT_EQ(seeds_of("fixed", "100 102 100",
                     R"({"regression_thresholds": {"tflops": {"threshold_percent": 0.3}}})"),
            3);
}

TEST_F(sampling, still_checks_the_output_after_an_early_end) {
  add_config("a");
  auto faulty = script("0", "0.1");
  faulty["SCRIPTED_FAULT"] = "wrong_later";
  auto const ran = perflane({"run"}, faulty);
  EXPECT_THAT(ran, exits_with(1));
  EXPECT_THAT(ran.output, mentions("WRONG_OUTPUT", "element 9 changed"));
  EXPECT_EQ(stored_records().at(0)["notes"]["runs"], "4");
}

}  // namespace
}  // namespace perflane::test
