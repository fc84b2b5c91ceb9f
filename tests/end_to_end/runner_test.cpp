// What a run records, also when the worker or the GPU is broken.

#include <future>

#include "sandbox.hpp"

namespace perflane::test {
namespace {

using a_run = sandbox;

TEST_F(a_run, records_samples_identity_and_the_right_gpus_telemetry) {
  add_gpu_config("a", R"({"run_config": {"num_warmup_runs": 2, "num_measurement_runs": 4}})");
  plug_in("NVIDIA H100 80GB HBM3");
  auto const result = perflane({"run", "--json"}, {{"SCRIPTED_RATE", "494.5"},
                                                   {"SCRIPTED_PAUSE_S", "0.4"},
                                                   {"BENCHMARK_REPETITIONS", "9"},
                                                   {"BENCHMARK_FILTER", "nothing"},
                                                   {"BENCHMARK_REPORT_AGGREGATES_ONLY", "true"}});
  ASSERT_EQ(result.exit_code, 0) << result.text();
  auto const record = stored_records().at(0);
  EXPECT_EQ(result.as_json(), json::array({record}));
  EXPECT_EQ(record["hardware_profile_id"], "hw-9e27e506574bd76f");
  EXPECT_EQ(record["software_profile"]["driver_branch"], "580");
  EXPECT_EQ(record["gpu_uuid"], "GPU-busy");
  EXPECT_EQ(record["lane"], "h100");
  EXPECT_EQ(record["notes"], (json{{"plan", "the \"first\" \u00e9"}, {"runs", "6"}}));
  EXPECT_EQ(record["metrics"]["time_s"]["samples"], (json{0.001, 0.001, 0.001, 0.001}));
  EXPECT_EQ(record["latency"], 0.001);
  EXPECT_EQ(record["metrics"]["tflops"]["share_of_peak"], 0.5);
  EXPECT_EQ(record["telemetry"]["power_w"]["value"], 500);
  EXPECT_EQ(record["telemetry"]["throttle_reasons"]["value"], json::array({"power_cap"}));
  EXPECT_NEAR(record["metrics"]["tflops_per_watt"]["value"].get<double>(), 494.5 / 500, 0.1);
  EXPECT_DOUBLE_EQ(record["metrics"]["tflop_per_wh"]["value"].get<double>(),
                   3600 * record["metrics"]["tflops_per_watt"]["value"].get<double>());
  EXPECT_NEAR(record["metrics"]["energy_j"]["value"].get<double>(), 0.001 * 500, 0.05);
}

TEST_F(a_run, records_what_a_machine_test_declares) {
  add_gpu_config("a", R"({"workload_id": "scripted-load"})");
  plug_in("NVIDIA H100 80GB HBM3");
  auto const record = perflane({"run", "--json"}).as_json().at(0);
  EXPECT_EQ(record["benchmark_kind"], "machine_test");
  EXPECT_EQ(record["notes"], (json{{"machine_test", "load"}}));
  EXPECT_EQ(record["telemetry"]["test"]["kind"], "load");
  EXPECT_EQ(record["metrics"]["power_w"]["value"], 500);
}

TEST_F(a_run, fails_with_a_record_and_the_log_however_the_worker_breaks) {
  add_config("a", R"({"run_config": {"timeout_s": 3}})");
  for (auto const& [fault, cause] : variables{{"throw", "cudaErrorIllegalAddress"},
                                              {"crash", "signal 9"},
                                              {"hang", "no end within 3 s"},
                                              {"quit", "no usable answer"}}) {
    auto const result = perflane({"run"}, {{"SCRIPTED_FAULT", fault}});
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.output, mentions("INFRA_ERROR", cause, "scripted: setting up"));
    auto const record = stored_records().back();
    EXPECT_THAT(record["comparison_status_reason"].get<std::string>(), mentions(cause));
    EXPECT_THAT(record["attempts"][0]["log"].get<std::string>(), mentions("scripted: setting up"));
    EXPECT_EQ(record["latency"], nullptr);
    EXPECT_EQ(record["attempts"][0]["failure_code"],
              fault == "quit" ? "bad_results" : "program_failed");
  }
}

TEST_F(a_run, fails_on_a_reading_that_is_missing_zero_or_not_finite) {
  add_config("a");
  for (auto const& broken : std::vector<variables>{{{"SCRIPTED_FAULT", "unreported"}},
                                                   {{"SCRIPTED_RATE", "0"}},
                                                   {{"SCRIPTED_RATE", "nan"}},
                                                   {{"SCRIPTED_RATE", "inf"}}}) {
    auto const record = perflane({"run", "--json"}, broken).as_json().at(0);
    EXPECT_EQ(record["comparison_status"], "INFRA_ERROR");
    EXPECT_EQ(record["metrics"]["tflops"]["value"], nullptr);
  }
}

TEST_F(a_run, keeps_no_time_for_a_wrong_output) {
  add_config("a");
  for (auto const& [fault, detail] :
       variables{{"wrong", "element 7"}, {"wrong_later", "element 9"}}) {
    auto const result = perflane({"run", "--json"}, {{"SCRIPTED_FAULT", fault}});
    EXPECT_EQ(result.exit_code, 1);
    auto const record = result.as_json().at(0);
    EXPECT_EQ(record["comparison_status"], "WRONG_OUTPUT");
    EXPECT_THAT(record["output_check"]["detail"].get<std::string>(), mentions(detail));
    EXPECT_EQ(record["metrics"]["tflops"]["value"], nullptr);
  }
}

TEST_F(a_run, fails_when_a_gpu_is_present_but_unusable) {
  add_gpu_config("a");
  settings.erase("CUDA_VISIBLE_DEVICES");
  for (auto const& [probe, cause] :
       variables{{R"(echo '{"gpus": [], "error": {"name": "cudaErrorInsufficientDriver"}}')",
                  "InsufficientDriver"},
                 {"kill -TERM $$", "signal 15"}}) {
    set_probe(probe);
    auto const result = perflane({"run"});
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.output, mentions("INFRA_ERROR", "a GPU is present", cause));
    EXPECT_EQ(stored_records().back()["attempts"][0]["failure_code"], "gpu_unusable");
    EXPECT_EQ(perflane({"doctor"}).exit_code, 3);
  }
}

TEST_F(a_run, skips_what_would_not_fit_and_makes_no_record) {
  add_gpu_config("a", R"({"params": {"bytes": 40000000000}})");
  plug_in("NVIDIA H100 80GB HBM3");
  auto const result = perflane({"run"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.errors, mentions("measured nothing"));
  EXPECT_THAT(result.output, mentions("needs 40 GB", "30 GB is free"));
  EXPECT_THAT(stored_records(), IsEmpty());
  add_config("host");
  EXPECT_EQ(perflane({"run"}).exit_code, 0);
  EXPECT_EQ(perflane({"run"}, {{"PERFLANE_LANE", "h100"}}).exit_code, 1);
}

TEST_F(a_run, never_overlaps_another) {
  add_config("a", R"({"axes": {"size": [1, 2]}})");
  settings["SCRIPTED_EXCLUSIVE"] = folder / "under way";
  std::vector<std::future<command_result>> runs;
  for (auto const* const store : {"one", "two", "three"}) {
    runs.push_back(std::async(std::launch::async, [this, store] {
      return perflane({"run", "--store", folder / store});
    }));
  }
  runs.push_back(std::async(std::launch::async, [this] {
    return ctest({"-L", "cpu", "-j", "4"});
  }));
  for (auto& run : runs) {
    auto const result = run.get();
    EXPECT_EQ(result.exit_code, 0) << result.text();
  }
}

TEST_F(a_run, of_a_worker_alone_takes_google_benchmarks_flags) {
  auto const result = execute(
      {SCRIPTED_WORKER, "--workload=scripted", "--param=size=5", "--benchmark_format=json"});
  EXPECT_EQ(result.as_json()["benchmarks"][0]["real_time"], 5);
  EXPECT_EQ(execute({SCRIPTED_WORKER}, {{"SCRIPTED_FAULT", "wrong"}}).exit_code, 1);
  EXPECT_EQ(execute({SCRIPTED_WORKER, "--benchmark_filter=nothing"}).exit_code, 2);
  EXPECT_THAT(execute({SCRIPTED_WORKER, "--workload=scripted", "--param=sise=5"}).errors,
              mentions("params.sise", "size"));
}

TEST_F(a_run, does_not_depend_on_how_its_launcher_left_streams_and_signals) {
  add_config("a");
  for (auto const* const script :
       {R"("$0" run <&-)", R"(timeout 30 env --ignore-signal=CHLD "$0" run)"}) {
    auto const result = execute({"sh", "-c", script, built_command});
    EXPECT_EQ(result.exit_code, 0) << script << result.text();
  }
  EXPECT_EQ(stored_records().size(), 2);
}

}  // namespace
}  // namespace perflane::test
