// How the runner waits for a GB10's clock, and stops a soak for its heat.

#include <thread>

#include "sandbox.hpp"
#include "support/json_text.hpp"

namespace perflane::test {
namespace {

class a_hot_lane : public sandbox {
 protected:
  a_hot_lane() {
    set_probe(R"(echo '{"gpus": [{"name": "NVIDIA GB10", "uuid": "GPU-spark", "integrated": true,
        "memory_bytes": 128000000000, "compute_capability": "12.1"}]}')");
    settings.erase("CUDA_VISIBLE_DEVICES");
    settings.insert({{"SCRIPTED_TALLY", folder / "tally"},
                     {"PERFLANE_TEST_SYSTEM_ROOT", folder / "system"},
                     {"STAND_IN_SLOWDOWN_C", "86"}});
    add_gpu_config("a");
    set_soc_c(70);
    // The shipped rules, with short waits.
    auto lanes = read_json(fs::path{SHIPPED_CONFIGS} / "lanes.json", json_source::handwritten);
    lanes.at(0).at("heat").at("settle_s") = 3;
    folder.write("configs/lanes.json", lanes.dump());
  }

  void set_soc_c(int celsius) const {
    folder.write("system/sys/class/thermal/thermal_zone0/temp", std::to_string(1000 * celsius));
  }

  /// Soaks until the SoC overheats, which it does while the last of `faults` hangs.
  json soak_until_hot(std::string const& faults, std::uintmax_t runs) {
    std::jthread const heater{[&](std::stop_token const& stop) {
      std::error_code absent;
      while (!stop.stop_requested() && fs::file_size(folder / "tally", absent) != runs) {
        std::this_thread::sleep_for(std::chrono::milliseconds{20});
      }
      set_soc_c(101);
    }};
    auto const result = perflane({"soak", "--runs", "50", "--json"}, {{"SCRIPTED_FAULT", faults}});
    EXPECT_THAT(result, exits_with(3));
    auto const records = stored_records();
    EXPECT_EQ(records.size(), 1);
    auto const& soaked = records.at(0);
    EXPECT_EQ(soaked["comparison_status"], "MACHINE_DEGRADED");
    EXPECT_EQ(soaked["soak"]["ending"], "stopped");
    EXPECT_THAT(soaked["comparison_status_reason"].dump(), mentions("SoC reached 101 C"));
    return soaked;
  }

  variables const cool{{"STAND_IN_SM_MHZ", "2470"}, {"STAND_IN_TEMPERATURE_C", "50"}};

  static variables warm(std::string const& rate) {
    return {{"STAND_IN_SM_MHZ", "2085"}, {"STAND_IN_TEMPERATURE_C", "88"}, {"SCRIPTED_RATE", rate}};
  }
};

TEST_F(a_hot_lane, passes_a_warm_run_after_a_cool_calibration_and_fails_slower_code) {
  auto const calibrated = perflane({"calibrate"}, cool);
  ASSERT_THAT(calibrated, exits_with(0));
  EXPECT_THAT(calibrated.errors, testing::Not(mentions("cool from")));
  auto const same = perflane({"run", "--json"}, warm("84.4"));
  EXPECT_THAT(same, exits_with(0));
  EXPECT_EQ(same.as_json().at(0)["telemetry"]["soc_temperature_c"]["max"], 70);
  auto const slower = perflane({"run"}, warm("72"));
  EXPECT_THAT(slower, exits_with(1));
  EXPECT_THAT(slower.text(), mentions("REGRESSION", "letting the GPU cool from 88 C"));
}

TEST_F(a_hot_lane, seeds_when_warm_after_a_rest_but_not_with_a_stuck_clock) {
  auto const stuck = perflane({"calibrate"}, {{"STAND_IN_SM_MHZ", "800"}});
  EXPECT_THAT(stuck, exits_with(3));
  EXPECT_THAT(stuck.text(), mentions("800 MHz"));
  auto const seeded = perflane({"calibrate"}, warm("84.4"));
  EXPECT_THAT(seeded, exits_with(0));
  EXPECT_THAT(seeded.text(), mentions("letting the GPU cool", "seeded from 3 runs"));
}

TEST_F(a_hot_lane, stops_a_soak_in_the_middle_of_a_run_and_keeps_the_others) {
  auto const soaked = soak_until_hot("none none none hang", 4);
  EXPECT_EQ(soaked["soak"]["runs"], 3);
  EXPECT_EQ(soaked["telemetry"]["soc_temperature_c"]["max"], 70);
}

TEST_F(a_hot_lane, keeps_a_record_of_a_soak_whose_first_run_is_cut_off) {
  EXPECT_EQ(soak_until_hot("hang", 1)["telemetry"]["soc_temperature_c"]["max"], 101);
}

TEST_F(a_hot_lane, starts_no_soak_on_a_soc_that_is_too_hot_already) {
  set_soc_c(102);
  auto const result = perflane({"soak"});
  EXPECT_THAT(result, exits_with(3));
  EXPECT_THAT(result.text(), mentions("SoC reached 102 C"));
  EXPECT_FALSE(fs::exists(folder / "tally"));
}

TEST_F(a_hot_lane, reads_the_same_sensors_from_an_old_driver) {
  for (auto const* const is_old : {"0", "1"}) {
    auto const telemetry = perflane({"run", "--json"}, {{"STAND_IN_OLD_DRIVER", is_old},
                                                        {"STAND_IN_THROTTLE", "0x20"}})
                               .as_json()
                               .at(0)["telemetry"];
    EXPECT_EQ(telemetry["temperature_c"]["value"], 61);
    EXPECT_EQ(telemetry["throttle_reasons"]["value"].dump(), R"(["software_thermal"])");
  }
}

}  // namespace
}  // namespace perflane::test
