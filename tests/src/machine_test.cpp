#include "machine/machine.hpp"

#include <atomic>
#include <thread>

#include "helpers/expectations.hpp"
#include "helpers/scratch.hpp"
#include "machine/detect.hpp"
#include "machine/lanes.hpp"
#include "machine/machine_lock.hpp"
#include "machine/profiles.hpp"
#include "support/json_text.hpp"

namespace perflane::test {
namespace {

constexpr std::uint64_t one_gib = std::uint64_t{1} << 30U;

lane_table shipped_lanes() { return lane_table{fs::path{SHIPPED_CONFIGS} / "lanes.json"}; }

TEST(lanes, a_gpu_belongs_to_the_lane_that_names_it) {
  auto const lanes = shipped_lanes();
  for (auto const& [name, lane] :
       std::map<std::string, std::string>{{"NVIDIA GB10", "gb10"},
                                          {"NVIDIA H100 80GB HBM3", "h100"},
                                          {"NVIDIA H100 PCIe", "h100"},
                                          {"NVIDIA H200", "h200"},
                                          {"NVIDIA L40S", "l40s"},
                                          {"NVIDIA RTX A6000", "a6000"},
                                          {"NVIDIA B200", "b200"},
                                          {"NVIDIA GB200", "other"},
                                          {"NVIDIA GH200 480GB", "other"},
                                          {"NVIDIA L4", "other"},
                                          {"NVIDIA RTX 6000 Ada Generation", "other"}}) {
    EXPECT_EQ(lanes.lane_of({.gpus = {{.name = name}}}), lane) << name;
  }
  EXPECT_EQ(lanes.lane_of(machine{}), "cpu");
}

TEST(lanes, a_benchmark_gets_every_lane_that_may_run_it) {
  auto const lanes = shipped_lanes();
  EXPECT_THAT(lanes.lanes_for(1, {}),
              ElementsAre("gb10", "h100", "h200", "l40s", "a6000", "b200", "other"));
  EXPECT_EQ(lanes.lanes_for(0, {}), lanes.names());
  // Other H100s than the PCIe one may still run it.
  EXPECT_THAT(lanes.lanes_for(1, {}, {"GB10", "H100 PCIe", "B200"}),
              ElementsAre("h100", "h200", "l40s", "a6000", "other"));
  EXPECT_THAT(lanes.lanes_for(1, {"gb10"}), ElementsAre("gb10"));
  EXPECT_THAT(lanes.lanes_for(1, {"L4", "H100 PCIe"}), ElementsAre("h100", "other"));
  EXPECT_THAT(lanes.lanes_for(1, {"RTX"}), ElementsAre("a6000", "other"));
}

TEST(lanes, one_models_peak_is_not_lent_to_another) {
  EXPECT_EQ(shipped_lanes().peak("NVIDIA GB10", "dram"), 273);
  EXPECT_FALSE(shipped_lanes().peak("NVIDIA H100 PCIe", "bf16"));
}

TEST(lanes, a_row_needs_no_devices_to_get_the_configs_of_its_gpu) {
  scratch_folder const folder;
  lane_table const lanes{folder.write("lanes.json", R"([{"name": "pcie", "covers": ["H100 PCIe"]},
      {"name": "h100", "covers": ["H100"]}, {"name": "ada", "covers": ["RTX 4090"]}])")};
  EXPECT_THAT(lanes.lanes_for(1, {"H100"}), ElementsAre("pcie", "h100"));
  EXPECT_THAT(lanes.lanes_for(1, {"4090"}), ElementsAre("ada", "other"));
}

TEST(lanes, a_healthy_ranges_source_may_be_any_value) {
  scratch_folder const folder;
  lane_table const lanes{folder.write("lanes.json", R"([{"name": "a100", "covers": ["A100"],
      "healthy": {"min_sm_clock_mhz": 900, "source": ["a manual", {"page": 3}]}}])")};
  EXPECT_THAT(lanes.lanes_for(1, {"A100"}), ElementsAre("a100"));
}

TEST(lanes, stray_spaces_in_a_device_name_do_not_lose_its_peaks) {
  scratch_folder const folder;
  lane_table const lanes{folder.write("lanes.json", R"([{"name": "a100", "covers": ["A100"],
      "devices": {"NVIDIA\u00a0A100 ": {"dram": 2039}}}])")};
  EXPECT_EQ(lanes.peak("NVIDIA A100", "dram"), 2039);
}

TEST(lanes, a_name_that_ctest_would_confuse_is_refused) {
  scratch_folder const folder;
  auto const file = folder.write(
      "lanes.json", R"([{"name": "l40s", "covers": ["L40S"]}, {"name": "l4", "covers": ["L4"]}])");
  EXPECT_THAT(refusal_of([&] { return lane_table{file}; }), mentions("[1].name", "l40s"));
}

TEST(profiles, the_published_gb10_keeps_its_id) {
  machine spark{
      .gpus = {
          {.name = "NVIDIA GB10", .memory_bytes = 130674379980, .compute_capability = "12.1"}}};
  EXPECT_EQ(profile_id("hw-", hardware_profile(spark, 1)), "hw-e40b9140c67b134f");
  spark.gpus[0].memory_bytes = 122 * one_gib + one_gib / 2;  // A tie goes to the even side.
  EXPECT_EQ(profile_id("hw-", hardware_profile(spark, 1)), "hw-e40b9140c67b134f");
}

TEST(machine_file, stray_spaces_in_a_name_do_not_change_the_identity) {
  scratch_folder const folder;
  auto const file = folder.write("m.json", R"({"gpus": [{"name": " NVIDIA\u00a0GB10 ",
      "memory_bytes": 130674379980, "compute_capability": 12.1}]})");
  EXPECT_EQ(profile_id("hw-", hardware_profile(read_machine(file), 1)), "hw-e40b9140c67b134f");
}

TEST(profiles, software_follows_the_driver_branch_only_on_a_gpu) {
  auto const software = [](char const* driver, int gpus) {
    return software_profile({.driver_version = driver}, gpus, "perflane", {});
  };
  EXPECT_EQ(software("580.95.05", 1), software("580.178.04", 1));
  EXPECT_NE(software("580.95.05", 1), software("590.1", 1));
  EXPECT_EQ(software("580.95.05", 0), software("590.1", 0));
}

TEST_F(outside_cases, hardware_ids_equal_fastvideos) {
  scratch_folder const folder;
  for (auto const& item : vectors("hardware")) {
    json const file{{"gpus", item["input"]["visible_gpus"]},
                    {"full_nvlink", item["input"]["full_nvlink"]}};
    auto const described = read_machine(folder.write("machine.json", file.dump()));
    EXPECT_EQ(profile_id("hw-", hardware_profile(described, item["input"]["num_gpus"])),
              item["id"].get<std::string>())
        << item["name"];
  }
}

TEST(host_facts, name_arm_cores_of_two_kinds) {
  EXPECT_EQ(cpu_model_in("processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd87\n\n"
                         "processor\t: 5\nCPU implementer\t: 0x41\nCPU part\t: 0xd85\n"),
            "ARM implementer 0x41 part 0xd85+0xd87");
  EXPECT_EQ(cpu_model_in("model\t: 17\nmodel name\t: AMD EPYC\nmodel name\t: AMD EPYC\n"),
            "AMD EPYC");
}

TEST(memory_budget, an_integrated_gpu_shares_available_memory_and_leaves_a_margin) {
  machine spark{
      .gpus = {{.memory_bytes = 120 * one_gib, .integrated = true, .free_bytes = 8 * one_gib}}};
  spark.host.available_bytes =
      available_bytes_in("MemFree: 8388608 kB\nMemAvailable:   115343360 kB\n");
  ASSERT_EQ(spark.host.available_bytes, 110 * one_gib);
  EXPECT_FALSE(memory_shortfall(spark, 1, {.device_bytes = 100 * one_gib}));
  EXPECT_TRUE(memory_shortfall(spark, 1, {.device_bytes = 105 * one_gib}));
  EXPECT_TRUE(
      memory_shortfall(spark, 1, {.device_bytes = 60 * one_gib, .host_bytes = 60 * one_gib}));
  EXPECT_TRUE(memory_shortfall(spark, 0, {.host_bytes = 105 * one_gib}));
}

TEST(memory_budget, a_discrete_gpu_has_only_its_own) {
  machine const server{.host = {.available_bytes = 990 * one_gib},
                       .gpus = {{.memory_bytes = 80 * one_gib, .free_bytes = 30 * one_gib}}};
  EXPECT_FALSE(
      memory_shortfall(server, 1, {.device_bytes = 20 * one_gib, .host_bytes = 500 * one_gib}));
  EXPECT_THAT(memory_shortfall(server, 1, {.device_bytes = 40'000'000'000}).value(),
              mentions("needs 40 GB of GPU"));
}

void expect_no_wait(std::string const& message) { ADD_FAILURE() << message; }

/// Expects a new lock on `file` to wait until `first` is given up. Gives what it said meanwhile.
template <typename Lock>
std::string words_of_a_wait(fs::path const& file, std::optional<Lock>& first) {
  std::string said;
  std::atomic<bool> waiting = false;
  std::atomic<bool> acquired = false;
  std::jthread second{[&] {
    machine_lock const lock{file, [&](std::string const& message) {
                              said += message;
                              waiting = true;
                            }};
    acquired = true;
  }};
  while (!waiting && !acquired) {
    std::this_thread::yield();
  }
  std::this_thread::sleep_for(std::chrono::milliseconds{120});
  EXPECT_FALSE(acquired);
  first.reset();
  second.join();
  EXPECT_TRUE(acquired);
  return said;
}

auto names_this_process() { return mentions("pid " + std::to_string(::getpid()) + " (", "user "); }

TEST(machine_lock, a_second_holder_waits_for_the_first_and_names_it) {
  scratch_folder const folder;
  std::optional<machine_lock> first{std::in_place, folder / "new/lock", expect_no_wait};
  EXPECT_THAT(words_of_a_wait(folder / "new/lock", first), names_this_process());
  std::optional<file_lock> plain{open_lock_file(folder / "new/lock")};
  EXPECT_THAT(words_of_a_wait(folder / "new/lock", plain), names_this_process());
}

TEST(machine_lock, holds_when_its_file_or_its_folder_is_removed) {
  scratch_folder const folder;
  for (auto const* const removed : {"new/lock", "new"}) {
    std::optional<machine_lock> first{std::in_place, folder / "new/lock", expect_no_wait};
    fs::remove_all(folder / removed);
    EXPECT_THAT(words_of_a_wait(folder / "new/../new/lock", first), names_this_process());
  }
}

TEST(machine_lock, another_path_is_another_lock) {
  scratch_folder const folder;
  machine_lock const first{folder / "a/lock", expect_no_wait};
  machine_lock const beside{folder / "a/lock.node", expect_no_wait};
  machine_lock const elsewhere{folder / "b/lock", expect_no_wait};
}

TEST(machine_lock, a_bad_path_names_the_variable) {
  EXPECT_THAT(refusal_of([] {
                return machine_lock{"/dev/null/lock", expect_no_wait};
              }),
              mentions("PERFLANE_LOCK"));
}

}  // namespace
}  // namespace perflane::test
