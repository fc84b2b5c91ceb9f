// Paired runs of builds, checkouts and Google Benchmark programs.

#include <fmt/format.h>

#include "sandbox.hpp"

namespace perflane::test {
namespace {

class paired : public sandbox {
 protected:
  /// A program that is the scripted worker under these variables.
  // NOLINTNEXTLINE(modernize-use-nodiscard): a build's worker is found by its name.
  std::string scripted_as(std::string const& name, std::string const& assignments) const {
    auto file = folder.write(
        name, fmt::format("#!/bin/sh\n{} exec '{}' \"$@\"\n", assignments, SCRIPTED_WORKER));
    fs::permissions(file, fs::perms::owner_all);
    return file;
  }

  /// A build folder with its own worker, and the configs that have been added since the last one.
  [[nodiscard]] std::string build(std::string const& name, std::string const& assignments) const {
    fs::remove_all(folder / name);
    scripted_as(name + "/libexec/perflane/perflane-scripted", assignments);
    fs::create_directories(folder / (name + "/share/perflane"));
    fs::rename(folder / "configs", folder / (name + "/share/perflane/configs"));
    return folder / name;
  }

  [[nodiscard]] command_result ab_of(std::string const& head_assignments,
                                     std::vector<std::string> const& flags = {}) const {
    add_config("a");
    std::vector<std::string> arguments{"ab", "--json", build("base", "")};
    add_config("a");
    arguments.push_back(build("head", head_assignments));
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return perflane(arguments, {{"PERF_RUN_SOURCE", "scheduled_main"}});
  }
};

TEST_F(paired, needs_no_history_and_leaves_none) {
  auto const same = ab_of("");
  EXPECT_EQ(same.exit_code, 0) << same.text();
  EXPECT_EQ(same.as_json()[0]["comparison_status"], "PASS");
  EXPECT_EQ(same.as_json()[0]["paired"]["pairs"], 3);
  EXPECT_EQ(same.as_json()[0]["baseline_eligible"], false);
  EXPECT_THAT(stored_records(), IsEmpty());
}

TEST_F(paired, fails_past_the_margin_with_the_interval) {
  auto const slower = ab_of("SCRIPTED_RATE=98");
  EXPECT_EQ(slower.exit_code, 1);
  EXPECT_THAT(slower.errors,
              mentions("REGRESSION", "2.00% worse (2.00% to 2.00%)", "margin of 1%"));
  EXPECT_EQ(ab_of("SCRIPTED_RATE=99.5").exit_code, 0);
  EXPECT_EQ(ab_of("SCRIPTED_RATE=150").exit_code, 0);
  EXPECT_THAT(ab_of("SCRIPTED_RATE=150").output, mentions("50.00% better"));
  EXPECT_EQ(ab_of("SCRIPTED_RATE=98", {"--margin", "3%"}).exit_code, 0);
  EXPECT_EQ(ab_of("SCRIPTED_RATE=98", {"--margin", "3"}).exit_code, 2);
}

TEST_F(paired, is_inconclusive_when_too_noisy_and_takes_turns_at_random) {
  std::string rates;
  for (int i = 0; i < 20; ++i) {
    rates += "80 120 ";
  }
  auto const noisy = ab_of(
      fmt::format("SCRIPTED_TALLY=\"{}\" SCRIPTED_RATE='{}'", folder / "tally", trimmed(rates)));
  EXPECT_EQ(noisy.exit_code, 3);
  auto const record = noisy.as_json().at(0);
  EXPECT_EQ(record["comparison_status"], "INCONCLUSIVE");
  EXPECT_EQ(record["attempts"].size(), 40);
  EXPECT_THAT(record["paired"]["order"].dump(), mentions("base first", "head first"));
}

TEST_F(paired, takes_one_sample_in_each_process_of_slow_work_and_all_of_quick_work) {
  auto const samples_with = [&](char const* pause) {
    return ab_of(pause).as_json().at(0)["attempts"].at(0)["samples"]["tflops"].size();
  };
  EXPECT_EQ(samples_with("SCRIPTED_PAUSE_S=0.55"), 1);
  EXPECT_EQ(samples_with(""), 3);
}

TEST_F(paired, fails_for_a_wrong_output_or_a_crash) {
  EXPECT_THAT(ab_of("SCRIPTED_FAULT=wrong").errors, mentions("WRONG_OUTPUT", "in HEAD"));
  EXPECT_THAT(ab_of("SCRIPTED_FAULT=crash").errors, mentions("INFRA_ERROR", "signal 9"));
}

TEST_F(paired, each_side_has_its_own_configs_and_none_is_dropped) {
  for (auto const* const id : {"removed", "changed", "bumped", "loosened"}) {
    add_config(id);
  }
  auto const base = build("base", "");
  add_config("added");
  add_config("changed", R"({"params": {"size": 2}})");
  add_config("bumped", R"({"params": {"size": 2}, "benchmark_version": 2})");
  add_config("loosened", R"({"regression_thresholds": {"tflops": {"threshold_percent": 0.5}}})");
  auto const result = perflane({"ab", base, build("head", "SCRIPTED_RATE=90"), "--json"});
  variables statuses;
  for (auto const& record : result.as_json()) {
    statuses[record["model_id"]] = record["comparison_status"];
  }
  EXPECT_EQ(statuses, (variables{{"added", "CALIBRATION_NEEDED"},
                                 {"removed", "CALIBRATION_NEEDED"},
                                 {"bumped", "CALIBRATION_NEEDED"},
                                 {"changed", "RECIPE_MISMATCH"},
                                 {"loosened", "REGRESSION"}}));
  EXPECT_THAT(result.errors, mentions("added: only HEAD runs it", "removed: only BASE runs it"));
}

TEST_F(paired, skips_a_machine_test_that_only_head_declares) {
  plug_in("NVIDIA H100 80GB HBM3");
  add_gpu_config("a");
  auto const base = build("base", "");
  add_gpu_config("a", R"({"workload_id": "scripted-load"})");
  auto const result = perflane({"ab", base, build("head", ""), "--json"});
  EXPECT_EQ(result.as_json(), json::array());
  EXPECT_THAT(result.errors, mentions("tests the machine, which both sides share"));
}

TEST_F(paired, takes_google_benchmark_programs) {
  auto const base = scripted_as("base", "");
  auto const result = perflane(
      {"ab", base, scripted_as("head", "SCRIPTED_TIME_S=0.00102"), "^scripted/", "--json"});
  EXPECT_EQ(result.exit_code, 1) << result.text();
  ASSERT_EQ(result.as_json().size(), 1);
  EXPECT_NEAR(result.as_json()[0]["comparisons"][0]["loss"].get<double>(), 0.02, 1e-9);
  EXPECT_EQ(perflane({"ab", base, scripted_as("copy", "")}).exit_code, 0);
  EXPECT_EQ(perflane({"ab", base, base}).exit_code, 2);
  EXPECT_THAT(perflane({"ab", base, folder / "absent"}).errors,
              mentions("absent is no folder, program or git revision"));
  EXPECT_THAT(perflane({"ab", base, "/bin/true"}).errors,
              mentions("lists no Google Benchmark case"));
}

TEST_F(paired, a_programs_banner_is_no_benchmark) {
  auto const* const banner = "echo 'Using device 0 (sm_90)';";
  auto const result = perflane({"ab", scripted_as("base", banner), scripted_as("head", banner)});
  EXPECT_EQ(result.exit_code, 0) << result.text();
  EXPECT_THAT(result.output, mentions("PASS", "has no such case"));
}

TEST_F(paired, head_may_not_skip_what_base_runs) {
  add_config("a");
  auto const base = build("base", "");
  add_config("a", R"({"params": {"bytes": 4000000000000}})");
  auto const result = perflane({"ab", base, build("head", "")});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.output, mentions("INFRA_ERROR: a", "only BASE runs it", "would not fit"));
}

TEST_F(paired, head_is_not_blamed_for_a_benchmark_that_it_removed) {
  add_config("removed");
  auto const base = build("base", "SCRIPTED_FAULT=wrong");
  add_config("added");
  auto const result = perflane({"ab", base, build("head", "")});
  EXPECT_THAT(result.output, mentions("in BASE, the output is wrong", "Failed: 0"));
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.errors, mentions("nothing was compared"));
}

TEST_F(paired, builds_a_checkout_first) {
  add_config("a");
  auto const base = build("base", "");
  add_config("a");
  auto const built = build("built", "SCRIPTED_RATE=90");
  folder.write("checkout/configs/.keep", "");
  folder.write("checkout/CMakeLists.txt",
               fmt::format("cmake_minimum_required(VERSION 3.25)\nproject(p NONE)\n"
                           "file(COPY [[{}/]] DESTINATION ${{CMAKE_BINARY_DIR}})\n",
                           built));
  auto const result =
      perflane({"ab", base, folder / "checkout"}, {{"CMAKE_GENERATOR", CMAKE_GENERATOR}});
  EXPECT_THAT(result.text(), mentions("Building", "REGRESSION"));
  folder.write("checkout/CMakeLists.txt", "message(FATAL_ERROR broken)");
  EXPECT_THAT(perflane({"ab", base, folder / "checkout"}).errors,
              mentions("does not build", "broken"));
}

}  // namespace
}  // namespace perflane::test
