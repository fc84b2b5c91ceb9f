// `compare` and `baseline seed` on saved results: ours, FastVideo's and Google Benchmark's.

#include <span>

#include <fmt/format.h>

#include "helpers/result_files.hpp"
#include "sandbox.hpp"
#include "support/text.hpp"

namespace perflane::test {
namespace {

class comparing : public sandbox {
 protected:
  /// Google Benchmark's JSON for one case.
  [[nodiscard]] std::string gbench_file(std::string const& name, double time, char const* unit,
                                        char const* host = "runner", int day = 15) const {
    json const row{{"run_name", "BM_Launch/8"},
                   {"run_type", "iteration"},
                   {"real_time", time},
                   {"time_unit", unit}};
    json const context{{"date", "2026-01-" + std::to_string(day) + "T10:00:00+00:00"},
                       {"host_name", host},
                       {"num_cpus", 2},
                       {"mhz_per_cpu", time}};
    return folder.write(name, json{{"context", context}, {"benchmarks", {row}}}.dump());
  }
};

TEST_F(comparing, judges_our_records_again_and_writes_only_when_asked) {
  add_config("a", R"({"regression_thresholds": {"tflops": {"threshold_percent": 0.05}}})");
  auto const elsewhere = [&](char const* rate) {
    return folder.write(
        rate,
        perflane({"run", "--json", "--store", folder / "other"}, {{"SCRIPTED_RATE", rate}}).output);
  };
  ASSERT_EQ(perflane({"baseline", "seed", elsewhere("100"), "--reason", "first"}).exit_code, 0);
  auto const slow = elsewhere("94");
  EXPECT_THAT(perflane({"compare", slow}).output, mentions("REGRESSION", "limit 95 TFLOPS"));
  EXPECT_EQ(perflane({"compare", elsewhere("96")}).exit_code, 0);
  EXPECT_EQ(stored_records().size(), 1);
  for (int twice = 0; twice < 2; ++twice) {
    EXPECT_EQ(perflane({"compare", slow, "--save"}).exit_code, 1);
    EXPECT_EQ(stored_records().size(), 2);
  }
}

TEST_F(comparing, refuses_a_percentage_for_a_fraction_but_keeps_a_record_that_has_one) {
  auto const raw = [&](double limit) {
    return folder.write(
        "raw.json", json{{"benchmark_id", "wan"},
                         {"avg_generation_time_s", 2},
                         {"regression_thresholds", {{"latency", {{"threshold_percent", limit}}}}}}
                        .dump());
  };
  EXPECT_EQ(perflane({"compare", raw(0.99)}).exit_code, 0);
  auto const refused = perflane({"compare", raw(1)});
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.errors, mentions("raw.json", "threshold_percent of latency is 1", "0.05"));
  EXPECT_THAT(perflane({"baseline", "seed", raw(5), "--reason", "x"}).errors,
              mentions("threshold_percent of latency is 5"));

  ASSERT_EQ(perflane({"import", raw(5), "--save"}).exit_code, 0);
  EXPECT_THAT(perflane({"export", "--junit", "-"}).output, mentions(R"(name="wan")"));
  EXPECT_EQ(perflane({"export", "--junit", "-", "--from", folder / "store"}).exit_code, 0);
}

TEST_F(comparing, converts_google_benchmarks_units_and_knows_its_hosts) {
  std::vector<std::string> seed{"baseline", "seed", "--reason", "first"};
  for (int const time : {989, 990, 991, 992, 993}) {
    seed.push_back(gbench_file(std::to_string(time), time, "ns", "runner", 2 * (time - 984)));
  }
  ASSERT_EQ(perflane(seed).exit_code, 0);
  auto const slower = perflane({"compare", gbench_file("a", 1.04, "us"), "--json"});
  EXPECT_EQ(slower.exit_code, 1);
  EXPECT_EQ(slower.as_json()[0]["model_id"], "BM_Launch/8");
  EXPECT_DOUBLE_EQ(slower.as_json()[0]["metrics"]["time_s"]["value"], 1.04e-6);
  EXPECT_EQ(perflane({"compare", gbench_file("b", 1.04, "us", "another")}).exit_code, 0);
}

TEST_F(comparing, a_file_that_names_no_disk_meets_the_baseline_of_one_that_does) {
  auto const report = [&](int iops, std::string const& disk) {
    json document{{"fio version", "fio-3.36"},
                  {"jobs", {{{"jobname", "scan"}, {"read", {{"iops", iops}, {"bw", iops}}}}}}};
    if (!disk.empty()) {
      document["disk_util"] = {{{"name", disk}}};
    }
    return folder.write("fio.json", document.dump());
  };
  for (auto const& [seeded, judged, status] :
       {std::tuple{"sda", "", 1}, {"", "sda", 1}, {"sda", "sdb", 0}}) {
    fs::remove_all(folder / "store");
    ASSERT_EQ(perflane({"baseline", "seed", report(800, seeded), "--reason", "x"}).exit_code, 0);
    EXPECT_EQ(perflane({"compare", report(400, judged)}).exit_code, status)
        << seeded << ',' << judged;
  }
}

TEST_F(comparing, two_gpus_in_one_host_have_a_baseline_each) {
  auto const on = [&](std::string const& gpu, double time) {
    auto document = read_json(gbench_file("a", time, "s"), json_source::generated);
    document["context"]["gpu"] = gpu;
    return folder.write("a", document.dump());
  };
  ASSERT_EQ(perflane({"baseline", "seed", on("NVIDIA H200", 1), "--reason", "x"}).exit_code, 0);
  EXPECT_THAT(perflane({"compare", on("NVIDIA GB10", 2)}).output, mentions("CALIBRATION_NEEDED"));
  EXPECT_THAT(perflane({"compare", on("NVIDIA H200", 2)}).output, mentions("REGRESSION"));
  EXPECT_THAT(perflane({"compare", on("", 2)}).output, mentions("REGRESSION"));
}

TEST_F(comparing, a_case_with_a_baseline_cannot_skip_itself) {
  auto const skipping = result_file("gbench/skipped.json");
  auto document = read_json(skipping, json_source::generated);
  EXPECT_EQ(perflane({"compare", skipping}).exit_code, 0);
  auto& row = document["benchmarks"][1];
  row.erase("skip_message");
  row["real_time"] = 1;
  ASSERT_EQ(
      perflane({"baseline", "seed", folder.write("ran.json", document.dump()), "--reason", "x"})
          .exit_code,
      0);
  auto const result = perflane({"compare", skipping});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.output, mentions("INFRA_ERROR", "skipped itself (needs two GPUs)"));
}

TEST_F(comparing, in_a_pull_request_moves_no_baseline) {
  auto const raw =
      folder.write("raw.json", R"({"benchmark_id": "b", "workload_id": "w", "variant_id": "v",
      "benchmark_version": 1, "recipe_fingerprint": "r", "hardware_profile_id": "h", "software_profile_id": "s",
      "run_source": "scheduled_main", "avg_generation_time_s": 50})");
  variables const pull_request{{"BUILDKITE_PULL_REQUEST", "12"}};
  EXPECT_THAT(perflane({"baseline", "seed", raw, "--reason", "x"}, pull_request).errors,
              mentions("pull request"));
  ASSERT_EQ(perflane({"baseline", "seed", raw, "--reason", "x"}).exit_code, 0);
  EXPECT_EQ(perflane({"compare", raw, "--json"}).as_json()[0]["baseline_eligible"], true);
  EXPECT_EQ(perflane({"compare", raw, "--json"}, pull_request).as_json()[0]["baseline_eligible"],
            false);
}

TEST_F(comparing, knows_a_pull_request_by_its_number_whatever_the_source_says) {
  variables const mislabelled{{"BUILDKITE_PULL_REQUEST", "12"},
                              {"PERF_RUN_SOURCE", "scheduled_main"}};
  auto const file = gbench_file("a", 1, "s");
  EXPECT_THAT(perflane({"baseline", "seed", file, "--reason", "x"}, mislabelled).errors,
              mentions("pull request"));
  ASSERT_EQ(perflane({"baseline", "seed", file, "--reason", "x"}).exit_code, 0);
  EXPECT_EQ(perflane({"compare", file, "--json"}, mislabelled).as_json()[0]["baseline_eligible"],
            false);

  auto const raw =
      folder.write("raw.json", R"({"benchmark_id": "b", "workload_id": "w", "variant_id": "v",
      "benchmark_version": 1, "recipe_fingerprint": "r", "hardware_profile_id": "h", "software_profile_id": "s",
      "pr_number": 12, "avg_generation_time_s": 50})");
  EXPECT_THAT(perflane({"baseline", "seed", raw, "--reason", "x"}).errors,
              mentions("pull request"));
}

TEST_F(comparing, says_what_slowdown_a_pass_could_have_caught) {
  auto const file = gbench_file("a", 1, "s");
  ASSERT_EQ(perflane({"baseline", "seed", file, "--reason", "x"}).exit_code, 0);
  EXPECT_THAT(perflane({"compare", file}).output, mentions("could have caught is 20.0%"));
}

TEST_F(comparing, refuses_what_is_no_result_before_it_saves_any) {
  for (auto const& [text, cause] :
       variables{{"", "no results"},
                 {"[]", "no results"},
                 {"3", "is no result"},
                 {R"({"benchmarks": [{"run_name": "a")", "incomplete"},
                 {R"({"benchmark_id": "a", "config_schema_version": 2})", "is no result"},
                 {R"({"benchmark_id": "a", "avg_generation_time_s": "39,2"})", "decimal point"},
                 {R"({"model_id": "a", "perflane_schema": 2})", "upgrade"}}) {
    auto const result = perflane(
        {"compare", "--save", gbench_file("good", 1, "s"), folder.write("bad.json", text)});
    EXPECT_EQ(result.exit_code, 2) << text;
    EXPECT_THAT(result.errors, mentions("bad.json", cause));
  }
  EXPECT_THAT(stored_records(), IsEmpty());
}

/// Cases from other projects' code and files.
class published_cases : public sandbox {
 protected:
  void SetUp() override {
    if (environment("PERFLANE_CASES_DIR").empty()) {
      GTEST_SKIP() << "PERFLANE_CASES_DIR is not set";
    }
  }

  static std::string file(std::string const& name) {
    return environment("PERFLANE_CASES_DIR") + '/' + name;
  }
  static json load(std::string const& name) {
    return json::parse(read_file(file(name), 1U << 20U));
  }

  void start_with(json const& history) const {
    fs::remove_all(folder / "store");
    for (auto const& entry : history) {
      folder.write(
          "store/" + entry["path"].get<std::string>(),
          entry.contains("text") ? entry["text"].get<std::string>() : entry["record"].dump());
    }
  }

  [[nodiscard]] json verdict_on(json const& raw) const {
    return perflane({"compare", "--json", "--save", folder.write("raw.json", raw.dump())})
        .as_json()
        .at(0);
  }
};

TEST_F(published_cases, every_verdict_is_the_one_wanted) {
  auto const cases = load("fastvideo/verdicts.json");
  ASSERT_GT(cases.size(), 40);
  for (auto const& item : cases) {
    start_with(item["history"]);
    auto const judged = verdict_on(item["raw"]);
    EXPECT_EQ(judged["comparison_status"], item["want"]) << item["name"];
    EXPECT_EQ(judged["baseline_eligible"], item["name"] == "pass_scheduled_is_eligible")
        << item["name"];
  }
}

TEST_F(published_cases, a_raw_result_and_its_normalized_record_read_alike) {
  auto const example = load("fastvideo/vectors.json")["end_to_end"];
  for (auto const* const form : {"raw", "normalized"}) {
    auto const judged = verdict_on(example[form]);
    for (auto const& field : example["normalized"].items()) {
      if (field.key() != "comparison_status_reason" && field.key() != "regression_thresholds") {
        EXPECT_EQ(judged.value(field.key(), json{}), field.value()) << form << ' ' << field.key();
      }
    }
  }
}

TEST_F(published_cases, drift_is_caught_by_the_seventh_step) {
  auto sequence = load("fastvideo/vectors.json")["drift_sequence"];
  sequence["history"][0]["record"]["baseline_seed"] = true;
  start_with(sequence["history"]);
  // A step that warns does not move the baseline, so it is caught before the seventh.
  for (std::size_t step = 0; step < 7; ++step) {
    EXPECT_EQ(verdict_on(sequence["steps"][step]["raw"])["comparison_status"],
              step < 4 ? "PASS" : "REGRESSION")
        << step;
  }
}

TEST_F(published_cases, seeding_accepts_and_refuses_as_designed) {
  auto const cases = load("fastvideo/vectors.json")["seeding"];
  ASSERT_GT(cases.size(), 10);
  for (auto const& item : cases) {
    start_with(item["history"]);
    bool const accepted =
        item.contains("perflane") ? item["perflane"] != "refused" : item["accepted"] == true;
    auto const result = perflane(
        {"baseline", "seed", folder.write("runs.json", item["sources"].dump()), "--reason", "x"});
    EXPECT_EQ(result.exit_code, accepted ? 0 : 2) << item["name"] << result.errors;
  }
}

TEST_F(published_cases, comparisons_that_other_gates_got_wrong) {
  variables statuses;
  auto const lines = split(read_file(file("inputs/other/comparisons.csv"), 1U << 20U), '\n');
  for (auto const& line : std::span{lines}.subspan(1)) {
    auto const cells = split(line, ',');  // An empty history leaves three.
    auto const record_of = [&](std::string const& value, std::size_t day) {
      auto made = json::parse(
          R"({"perflane_schema": 1, "model_id": "b", "workload_id": "w", "variant_id": "v",
          "benchmark_version": 1, "recipe_fingerprint": "r", "hardware_profile_id": "h", "software_profile_id": "s",
          "configured_limits": {"regression_thresholds": {"m": {"threshold_percent": 0.05}}}})");
      made["timestamp"] = fmt::format("2026-01-{:02}T00:00:00+00:00", day + 1);
      made["baseline_seed"] = day == 0;
      made["metrics"]["m"] = {
          {"value", std::stod(value)}, {"unit", ""}, {"better", cells.at(1)}, {"kind", "count"}};
      return made;
    };
    auto history = json::array();
    for (auto const& value : split(cells.size() == 4 ? cells[2] : "", ' ')) {
      auto const day = history.size();
      history.push_back({{"path", fmt::format("{}.json", day)}, {"record", record_of(value, day)}});
    }
    start_with(history);
    statuses[cells.front()] =
        verdict_on(record_of(cells.back(), history.size()))["comparison_status"];
  }
  EXPECT_EQ(statuses, (variables{{"zero_both", "PASS"},
                                 {"zero_baseline", "REGRESSION"},
                                 {"throughput_up", "PASS"},
                                 {"throughput_down", "REGRESSION"},
                                 {"just_under", "PASS"},
                                 {"doubled", "REGRESSION"},
                                 {"no_variance", "PASS"},
                                 {"no_history", "CALIBRATION_NEEDED"},
                                 {"slow_drift", "REGRESSION"}}));
}

TEST_F(published_cases, google_benchmarks_awkward_files_give_their_times) {
  auto const compared = [&](std::string const& name) {
    return perflane({"compare", "--json", file("inputs/gbench/" + name)});
  };
  auto const times_ms = [&](std::string const& name) {
    std::vector<std::string> times;
    for (auto const& record : compared(name).as_json()) {
      times.push_back(record["latency"].is_null()
                          ? "none"
                          : fmt::format("{:.6g}", 1000 * record["latency"].get<double>()));
    }
    return times;
  };
  EXPECT_THAT(times_ms("nonfinite.json"), ElementsAre("2", "1"));
  EXPECT_THAT(times_ms("repetitions.json"), ElementsAre("10"));
  EXPECT_THAT(times_ms("aggregates_only.json"), ElementsAre("10"));
  EXPECT_THAT(times_ms("big_o.json"), ElementsAre("1", "2", "4"));
  EXPECT_THAT(times_ms("errored.json"), ElementsAre("1", "none"));
  EXPECT_THAT(times_ms("skipped.json"), ElementsAre("1"));
  EXPECT_EQ(compared("nonfinite.json").as_json()[0]["metrics"]["max_err"]["value"], nullptr);
  EXPECT_THAT(compared("errored.json").errors, mentions("INFRA_ERROR", "out of memory"));
  EXPECT_THAT(compared("skipped.json").errors, mentions("needs two GPUs"));
  EXPECT_THAT(compared("truncated.json").errors, mentions("truncated.json", "incomplete"));
}

}  // namespace
}  // namespace perflane::test
