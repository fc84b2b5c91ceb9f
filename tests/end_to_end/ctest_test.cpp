// Lanes under the real CTest.

#include <fmt/format.h>

#include "sandbox.hpp"

namespace perflane::test {
namespace {

using under_ctest = sandbox;

auto reports(std::string const& test, std::string const& result) {
  return testing::ContainsRegex(fmt::format(R"(: {} \.+[ *]+{})", test, result));
}

TEST_F(under_ctest, a_lane_runs_its_own_and_gb10_configs_skip_elsewhere) {
  add_gpu_config("any");
  add_gpu_config("spark", R"({"run_config": {"gpu_types": ["GB10"]}})");
  add_gpu_config("late", R"({"run_config": {"tier": "nightly"}})");
  plug_in("NVIDIA H100 80GB HBM3");

  auto const lane = ctest({"-L", "h100"}, {{"PERFLANE_LANE", "h100"}});
  EXPECT_EQ(lane.exit_code, 0) << lane.text();
  EXPECT_THAT(lane.output, reports("any", "Passed"));
  EXPECT_THAT(lane.output, reports("late", "Skipped"));
  EXPECT_THAT(lane.output, Not(HasSubstr("spark")));
  EXPECT_THAT(lane.output, mentions("CALIBRATION_NEEDED", "100 TFLOPS"));
  EXPECT_EQ(stored_records().size(), 1);

  EXPECT_THAT(ctest({"-L", "gb10"}).output, reports("spark", "Skipped"));
  EXPECT_THAT(ctest({"-L", "h100"}, {{"PERFLANE_TIER", "nightly"}}).output,
              reports("late", "Passed"));
}

TEST_F(under_ctest, a_wrong_output_a_crash_and_a_slower_result_are_red) {
  add_config("a");
  ASSERT_EQ(perflane({"calibrate", "--runs", "2"}).exit_code, 0);
  EXPECT_EQ(ctest({"-L", "cpu"}).exit_code, 0);
  for (auto const& [name, value, verdict] :
       std::vector<std::array<char const*, 3>>{{"SCRIPTED_FAULT", "wrong", "WRONG_OUTPUT"},
                                               {"SCRIPTED_FAULT", "crash", "scripted: setting up"},
                                               {"SCRIPTED_RATE", "70", "REGRESSION"}}) {
    auto const result = ctest({"-L", "cpu"}, {{name, value}, {"GTEST_FILTER", "nothing"}});
    EXPECT_NE(result.exit_code, 0);
    EXPECT_THAT(result.output, testing::AllOf(reports("a", "Failed"), HasSubstr(verdict)));
  }
}

TEST_F(under_ctest, the_wrong_lane_is_red_and_measures_nothing) {
  add_gpu_config("any");
  plug_in("NVIDIA H100 80GB HBM3");
  for (auto const& arguments :
       std::vector<std::vector<std::string>>{{"-L", "gb10"}, {"-L", "gb10", "-FA", ".*"}}) {
    auto const result = ctest(arguments, {{"PERFLANE_LANE", "gb10"}});
    EXPECT_NE(result.exit_code, 0);
    EXPECT_THAT(result.output, mentions("PERFLANE_LANE is gb10", "in lane h100"));
  }
  EXPECT_EQ(perflane({"run"}, {{"PERFLANE_LANE", "gb10"}}).exit_code, 1);
  EXPECT_THAT(stored_records(), IsEmpty());
}

TEST_F(under_ctest, a_lane_that_measured_nothing_is_red) {
  add_config("late", R"({"run_config": {"tier": "nightly"}})");
  // An earlier run's records must not count for this one.
  ASSERT_EQ(
      ctest({"-L", "cpu"}, {{"PERFLANE_LANE", "cpu"}, {"PERFLANE_TIER", "nightly"}}).exit_code, 0);
  EXPECT_EQ(ctest({"-L", "cpu"}).exit_code, 0);
  auto const result = ctest({"-L", "cpu"}, {{"PERFLANE_LANE", "cpu"}});
  EXPECT_NE(result.exit_code, 0);
  EXPECT_THAT(result.output, mentions("PERFLANE_LANE is cpu", "measured nothing"));
}

TEST_F(under_ctest, a_lane_whose_labels_select_no_benchmark_is_red) {
  add_gpu_config("hopper", R"({"run_config": {"gpu_types": ["H100"]}})");
  variables const guarded{{"PERFLANE_LANE", "gb10"}};
  plug_in("NVIDIA GB10", "GPU-spark");
  for (auto const& arguments : std::vector<std::vector<std::string>>{
           {"-L", "gb10"}, {"-L", "gb10", "-L", "gemm"}, {"-L", "gb10", "-L", "soak"}}) {
    auto const result = ctest(arguments, guarded);
    EXPECT_NE(result.exit_code, 0);
    EXPECT_THAT(result.output, mentions("PERFLANE_LANE is gb10", "measured nothing"));
  }
  EXPECT_EQ(ctest({"-L", "unit"}, guarded).exit_code, 0);
}

TEST_F(under_ctest, a_guard_says_why_it_failed_without_being_asked_for_output) {
  add_config("late", R"({"run_config": {"tier": "nightly"}})");
  auto const plain_ctest = [&](char const* lane) {
    return execute({CTEST_COMMAND, "--test-dir", folder / "build", "-L", lane},
                   {{"PERFLANE_LANE", lane}})
        .output;
  };
  EXPECT_THAT(plain_ctest("gb10"), mentions("PERFLANE_LANE is gb10", "in lane cpu"));
  EXPECT_THAT(plain_ctest("cpu"), mentions("PERFLANE_LANE is cpu", "measured nothing"));
}

TEST_F(under_ctest, host_results_do_not_stand_in_for_a_gpu_lane) {
  add_config("on-host");
  add_gpu_config("huge", R"({"params": {"bytes": 900000000000}})");
  plug_in("NVIDIA H100 80GB HBM3");
  EXPECT_EQ(ctest({"-L", "h100", "-L", "host"}, {{"PERFLANE_LANE", "h100"}}).exit_code, 0);
  auto const result = ctest({"-L", "h100"}, {{"PERFLANE_LANE", "h100"}});
  EXPECT_NE(result.exit_code, 0);
  EXPECT_THAT(result.output, mentions("measured nothing on the GPU", "would not fit"));
}

TEST_F(under_ctest, a_bad_config_is_one_failing_test_and_the_others_run) {
  add_config("good");
  add_config("typo", R"({"axes": {"sise": [1, 2, 3]}})");
  auto const result = ctest({"-L", "gb10", "-L", "memory"});
  EXPECT_NE(result.exit_code, 0);
  EXPECT_THAT(result.output, reports("good", "Passed"));
  EXPECT_THAT(result.output,
              mentions("1 tests failed", "bad-config:typo.json", "did you mean \"size\""));
}

TEST_F(under_ctest, users_text_stays_text) {
  std::string const id = R"(a;b "c" ${HOME} $(id) ]=] \n -*])";
  add_config("odd ]=];name", json{{"benchmark_id", id}}.dump());
  folder.write("configs/bad ]=];${x}.json", R"({"]=])\nmessage(FATAL_ERROR": 1})");
  auto const result = ctest({"-L", "cpu"});
  EXPECT_THAT(result.output, mentions("1 tests failed out of 5")) << result.text();
  EXPECT_EQ(stored_records().at(0)["model_id"], id);
}

}  // namespace
}  // namespace perflane::test
