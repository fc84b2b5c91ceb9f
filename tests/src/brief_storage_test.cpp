#include "health/brief_storage.hpp"

#include <algorithm>
#include <memory>

#include "helpers/expectations.hpp"

namespace perflane::test {
namespace {

constexpr double configured_bytes = 2147483648;

config sequential_read() {
  return {.workload_id = "storage-io",
          .document = std::make_shared<json const>(json::parse(
              R"({"params": {"bytes": 2147483648, "block_bytes": 1048576, "depth": 32}})"))};
}

/// A worker passes over its file three times, and is stopped at the time limit.
struct pretend_drive {
  double bytes_per_s = 0.0;
  double later_bytes_per_s = bytes_per_s;
  double total_s = 0.0;

  brief_measurement measure() {
    return measure_briefly(sequential_read(), [this](config const& asked) {
      auto const params = asked.section("params");
      EXPECT_EQ(params["depth"], 32);
      double const rate = total_s > 0 ? later_bytes_per_s : bytes_per_s;
      double const needed_s = 0.005 + 3 * params["bytes"].get<double>() / rate;
      double const wall_s = std::min(needed_s, asked.timeout_s);
      total_s += wall_s;
      return wall_s < needed_s
                 ? measurement{.failure = run_failure{.text = "hung"}, .wall_s = wall_s}
                 : measurement{.wall_s = wall_s};
    });
  }
};

TEST(brief_storage, sizes_the_file_to_the_drive) {
  for (auto const& [rate, mebibytes] :
       {std::pair{15e9, 2048}, {2e9, 1104}, {125e6, 64}, {20e6, 16}}) {
    pretend_drive drive{rate};
    auto const result = drive.measure();
    EXPECT_FALSE(result.measured.failure) << rate;
    EXPECT_EQ(result.remark().value, mebibytes * 1048576.0) << rate;
    EXPECT_LE(result.file_bytes, configured_bytes);
    EXPECT_LE(drive.total_s, brief_storage_s) << rate;
  }
}

TEST(brief_storage, keeps_the_trial_when_the_drive_then_slows_down) {
  pretend_drive drive{2e9, 100e6};
  auto const result = drive.measure();
  EXPECT_FALSE(result.measured.failure);
  EXPECT_EQ(result.file_bytes, 16 << 20U);
  EXPECT_DOUBLE_EQ(drive.total_s, brief_storage_s);
}

TEST(brief_storage, warns_of_a_drive_too_slow_to_measure) {
  pretend_drive drive{1e6};
  EXPECT_EQ(drive.measure().remark().state(), range_state::warning);
  EXPECT_EQ(drive.total_s, brief_storage_s);
}

TEST(brief_storage, never_hides_a_crash_or_wrong_data_behind_another_run) {
  measurement const sound{.wall_s = 0.1};
  for (auto const& faulty : {measurement{.failure = run_failure{.text = "crashed"}, .wall_s = 0.1},
                             measurement{.check = check_result{.passed = false}, .wall_s = 0.1}}) {
    for (int const faulty_run : {1, 2}) {
      int run = 0;
      auto const result = measure_briefly(
          sequential_read(), [&](config const&) { return ++run == faulty_run ? faulty : sound; });
      EXPECT_FALSE(result.ran_out_of_time);
      EXPECT_EQ(result.measured.fault(), faulty.fault());
      EXPECT_EQ(result.measured.check.has_value(), faulty.check.has_value());
    }
  }
}

}  // namespace
}  // namespace perflane::test
