// The formats of one file: Google Benchmark's JSON, JUnit and Prometheus.

#include "export_records.hpp"
#include "formats/junit.hpp"

namespace perflane::test {
namespace {

TEST_F(exporting, google_benchmark_has_every_sample_and_reads_back) {
  auto const text = exported_text("--gbench", {spark_run({{"weights", "seeded"}})});
  auto const rows = json::parse(text)["benchmarks"];
  ASSERT_EQ(rows.size(), 7);
  EXPECT_EQ(rows[2]["real_time"], 1.25e9);
  EXPECT_EQ(rows[2]["tflops"], 20);
  EXPECT_EQ(rows[2]["label"], "perflane; weights: seeded");
  EXPECT_EQ(rows[4]["name"], "gemm-fp16_median");
  EXPECT_EQ(rows[4]["real_time"], 0.5e9);
  EXPECT_EQ(rows[6]["aggregate_unit"], "percentage");
  EXPECT_NEAR(rows[6]["real_time"], 0.7806, 1e-4);

  auto const back = read_back({{"out.json", text}}).at(0);
  EXPECT_EQ(back.identity.benchmark_id, "gemm-fp16");
  EXPECT_EQ(back.identity.gpu_type, "NVIDIA GB10");
  EXPECT_EQ(back.measured.values(), spark_run().measured.values());
  EXPECT_THAT(time_samples(back), ElementsAre(0.25, 0.5, 1.25));
}

TEST_F(exporting, google_benchmark_returns_a_case_to_its_cohort) {
  auto const first = read_back({{"in.json", R"({
      "context": {"date": "2026-01-15T10:00:00+00:00", "host_name": "runner", "num_cpus": 2,
                  "caches": [{"level": 1}], "library_version": "v1.9.0"},
      "benchmarks": [{"run_name": "BM_Copy/8", "real_time": 2, "time_unit": "ms", "bytes": 0}]})"}});
  auto const second = read_back({{"out.json", exported_text("--gbench", first)}});
  EXPECT_TRUE(second.at(0).is_same_run(first.at(0)));
}

TEST_F(exporting, google_benchmark_leaves_out_what_has_no_sound_time) {
  auto const degraded = spark_run({{"model_id", "hot"}, {"comparison_status", "MACHINE_DEGRADED"}});
  EXPECT_THAT(exported_text("--gbench", {spark_run(), degraded}), Not(HasSubstr("hot")));
  EXPECT_THAT(told, HasSubstr("left out hot, which is MACHINE_DEGRADED"));
  EXPECT_THAT(refusal_of([&] { return exported_text("--gbench", {degraded}); }),
              HasSubstr("no record has a sound time"));
}

TEST_F(exporting, google_benchmark_refuses_two_machines) {
  std::vector const runs{spark_run(), spark_run({{"lane", nullptr}, {"gpu_type", "NVIDIA L4"}})};
  EXPECT_THAT(refusal_of([&] { return exported_text("--gbench", runs); }),
              mentions("NVIDIA GB10 and NVIDIA L4", "--lane"));
}

TEST_F(exporting, junit_never_passes_what_was_not_compared) {
  std::vector<skipped_benchmark> const skipped{{"big", "needs two GPUs"}};
  std::vector<record> runs;
  runs.reserve(status_names.all.size());
  for (auto const name : status_names.all) {
    runs.push_back(spark_run({{"comparison_status", name}}));
  }
  EXPECT_THAT(
      junit_xml(runs, skipped, false),
      mentions(R"(<testsuites name="perflane" tests="9" failures="3" errors="3" skipped="2">)",
               R"(<testsuite name="gb10" tests="8" failures="3" errors="3" skipped="1">)",
               R"(<testcase name="gemm-fp16" classname="gb10.hw-1">)",
               R"(<failure message="REGRESSION: Fine." type="REGRESSION">)",
               R"(<error message="MACHINE_DEGRADED: Fine." type="MACHINE_DEGRADED">)",
               R"(<skipped message="CALIBRATION_NEEDED: Fine.">)",
               R"(<skipped message="needs two GPUs">)",
               "tflops: 50 TFLOPS, baseline 51 TFLOPS, limit 48 TFLOPS"));
  EXPECT_THAT(junit_xml(runs, skipped, true), HasSubstr(R"(failures="4" errors="3" skipped="1")"));
}

TEST_F(exporting, junit_keeps_text_as_text) {
  json const attempt{{"wall_s", 1.5}, {"log", "\x1b[31m]]></x> cut \xc3 and \uFFFF \u00e9"}};
  auto const made = spark_run({{"model_id", "a\"<b>&\nc"}, {"attempts", json::array({attempt})}});
  EXPECT_THAT(exported_text("--junit", {made}),
              mentions(R"(name="a&#34;&#60;b&#62;&#38;&#10;c")", R"(time="1.500")",
                       "<system-err>?[31m]]&#62;&#60;/x&#62; cut \uFFFD and ? \u00e9</"));
}

TEST_F(exporting, prometheus_has_one_sample_for_each_series_and_none_for_the_missing) {
  auto const older = spark_run(json::parse(
      R"({"timestamp": "2026-01-01T00:00:00+00:00", "metrics": {"tflops": {"value": 77}}})"));
  auto const text = exported_text("--prometheus", {spark_run(), older});
  std::string const run = R"({benchmark="gemm-fp16",lane="gb10",hardware="hw-1",engine="perflane")";
  std::string const metric = run + R"(,metric="tflops",unit="TFLOPS",better="higher"} )";
  EXPECT_THAT(text,
              mentions("# TYPE perflane_value gauge\nperflane_value" + metric + "50\n",
                       "perflane_baseline" + metric + "51\n", "perflane_limit" + metric + "48\n",
                       "perflane_status" + run + ",status=\"PASS\"} 1\n",
                       "perflane_status" + run + ",status=\"REGRESSION\"} 0\n",
                       "perflane_gpu_sm_clock_hertz" + run + "} 2400000000\n",
                       "perflane_run_timestamp_seconds" + run + "} 1767323045\n"));
  EXPECT_THAT(text, Not(HasSubstr("} 77")));
  EXPECT_THAT(text, Not(HasSubstr("memory_used")));
}

TEST_F(exporting, prometheus_keeps_text_as_text) {
  EXPECT_THAT(exported_text("--prometheus", {spark_run({{"model_id", "a\"} 1\nb\\"}})}),
              HasSubstr(R"({benchmark="a\"} 1\nb\\",lane=)"));
}

}  // namespace
}  // namespace perflane::test
