// The Prometheus export of a store and of a soak, and the files in monitoring/ that read it.

#include <set>

#include <fmt/format.h>

#include "background.hpp"
#include "sandbox.hpp"
#include "support/text.hpp"

namespace perflane::test {
namespace {

class monitoring : public sandbox {
 protected:
  monitoring() {
    plug_in("NVIDIA H100 80GB HBM3");
    add_gpu_config("a");
    settings["PERFLANE_REQUIRE_BASELINE"] = "0";
  }

  void run_from(char const* source, char const* fault, char const* id = "^a$") const {
    EXPECT_THAT(perflane({"run", id}, {{"PERF_RUN_SOURCE", source}, {"SCRIPTED_FAULT", fault}}),
                exits_with(*fault == '\0' ? 0 : 1));
  }

  /// The value of the first sample of a gauge whose line holds `label`, or "none".
  static std::string sample_in(std::string const& page, std::string const& gauge,
                               std::string const& label = "") {
    for (auto const& line : split(page, '\n')) {
      if (line.starts_with("perflane_" + gauge + '{') && line.find(label) != std::string::npos) {
        return line.substr(line.rfind(' ') + 1);
      }
    }
    return "none";
  }

  [[nodiscard]] std::string exported() const {
    return perflane({"export", "--prometheus", "-"}).output;
  }

  /// Whether the export shows a wrong output that counts.
  [[nodiscard]] bool is_red() const {
    auto const page = exported();
    return sample_in(page, "status", "WRONG_OUTPUT") == "1" &&
           sample_in(page, "run_is_lane_state") == "1";
  }

  /// Starts a soak of `a` that is killed in its third run. Its second is slower than its first.
  void kill_a_soak(variables extra = {}) const {
    extra.insert({{"SCRIPTED_TALLY", folder / "tally"},
                  {"SCRIPTED_RATE", "100 90"},
                  {"SCRIPTED_FAULT", "none none signal=9"}});
    EXPECT_EQ(perflane({"soak", "^a$"}, extra).exit_code, -1);
  }

  std::string const file = folder / "textfile/perflane.prom";
};

TEST_F(monitoring, no_other_run_turns_main_red_or_green) {
  run_from("pr", "wrong");
  EXPECT_FALSE(is_red());
  run_from("scheduled_main", "");
  run_from("pr", "wrong");
  run_from("local", "wrong");
  EXPECT_FALSE(is_red());
  run_from("scheduled_main", "wrong");
  run_from("pr", "");
  run_from("local", "");
  EXPECT_TRUE(is_red());
  EXPECT_EQ(perflane({"export", "--prometheus", "-", "--from", folder / "store"}).output,
            exported());
  EXPECT_THAT(perflane({"export", "--prometheus", "-", "--source", "pr"}).output,
              mentions(R"(status="CALIBRATION_NEEDED"} 1)", R"(source="pr")"));

  add_gpu_config("b");
  run_from("local", "wrong", "^b$");
  EXPECT_EQ(sample_in(exported(), "run_is_lane_state", R"("b")"), "0");
  ASSERT_THAT(perflane({"calibrate", "^a$"}), exits_with(0));
  EXPECT_FALSE(is_red());
}

TEST_F(monitoring, where_nothing_is_scheduled_a_run_at_the_desk_counts) {
  ASSERT_THAT(perflane({"calibrate"}), exits_with(0));
  run_from("local", "wrong");
  run_from("pr", "");
  EXPECT_TRUE(is_red());
}

TEST_F(monitoring, a_muted_run_does_not_count_nor_one_that_its_lane_has_left_behind) {
  auto const counts = [&](char const* day, json const& more = json::object()) {
    json run{{"perflane_schema", 1},
             {"model_id", day},
             {"lane", "h100"},
             {"timestamp", fmt::format("2020-01-{}T00:00:00+00:00", day)}};
    run.update(more);
    folder.write(fmt::format("store/{}.json", day), run.dump());
    return sample_in(exported(), "run_is_lane_state", fmt::format(R"("{}")", day));
  };
  EXPECT_EQ(counts("20"), "1");
  EXPECT_EQ(counts("12"), "1");
  EXPECT_EQ(counts("11"), "0");
  EXPECT_EQ(counts("19", {{"waiver", {{"muted_until", "2999-01-01T00:00:00+00:00"}}}}), "0");
}

TEST_F(monitoring, a_soak_refreshes_the_file_until_it_ends) {
  run_from("scheduled_main", "");
  auto soak = std::async(std::launch::async, [&] {
    return execute({"sh", "-c", R"(echo $$ >"$0"; exec "$@")", folder / "pid", built_command,
                    "soak", "--duration=4m", "--prometheus", file});
  });
  std::string page;
  EXPECT_TRUE(eventually([&] {
    page = read_system_file(file);
    return parse_number(sample_in(page, "soak_runs")) >= 3.0;
  }));
  ::kill(std::stoi(read_system_file(folder / "pid")), SIGTERM);
  EXPECT_THAT(soak.get(), exits_with(0));
  EXPECT_EQ(sample_in(page, "soak_running"), "1");
  EXPECT_EQ(sample_in(page, "soak_value", R"("tflops")"), "100");
  for (std::string const sensor : {"temperature_celsius", "power_watts", "sm_clock_hertz"}) {
    EXPECT_NE(sample_in(page, "soak_gpu_" + sensor), "none");
    EXPECT_EQ(sample_in(page, "soak_gpu_" + sensor), sample_in(page, "gpu_" + sensor));
  }
  page = read_file(file, 1U << 20U);
  EXPECT_EQ(page, exported());
  EXPECT_EQ(sample_in(page, "soak_running"), "0");
  EXPECT_EQ(sample_in(page, "soak_unstable"), "0");
  EXPECT_EQ(sample_in(page, "soak_value"), "none");
}

TEST_F(monitoring, an_export_shows_the_latest_run_of_a_soak_that_has_not_ended) {
  kill_a_soak();
  folder.write("store/.soak/damaged.jsonl", "{\n");
  EXPECT_EQ(sample_in(exported(), "soak_runs"), "2");
  EXPECT_EQ(sample_in(exported(), "soak_value", R"("tflops")"), "90");
  EXPECT_EQ(sample_in(exported(), "status"), "none");
}

TEST_F(monitoring, a_soak_of_a_pull_request_shows_nowhere) {
  run_from("scheduled_main", "");
  kill_a_soak({{"PERF_RUN_SOURCE", "pr"}, {"PERFLANE_PROMETHEUS_FILE", file}});
  EXPECT_FALSE(fs::exists(file));
  EXPECT_EQ(sample_in(exported(), "soak_runs"), "none");
}

TEST_F(monitoring, a_failed_refresh_is_one_warning) {
  folder.write("textfile", "no folder");
  auto const done = perflane({"soak", "--runs=3"}, {{"PERFLANE_PROMETHEUS_FILE", file}});
  EXPECT_THAT(done, exits_with(0));
  EXPECT_THAT(done.errors, mentions("perflane.prom was not refreshed"));
  EXPECT_EQ(done.errors.find("not refreshed"), done.errors.rfind("not refreshed"));
  EXPECT_EQ(stored_records().at(0)["soak"]["runs"], 3);
}

class real_prometheus : public monitoring {
 protected:
  void SetUp() override {
    if (!fs::exists(program("promtool"))) {
      GTEST_SKIP() << "there is no Prometheus; run .ci/prometheus " << BUILD_DIR;
    }
  }

  static std::string program(char const* name) {
    return BUILD_DIR "/prometheus/" + std::string{name};
  }

  [[nodiscard]] json query(loopback_server const& server, std::string const& expression) const {
    auto const answer = execute(
        {program("promtool"), "query", "instant", "--format=json", server.url(), expression});
    return answer.exit_code == 0 ? answer.as_json() : json::array();
  }

  /// The dashboard's queries, with each variable at "All".
  [[nodiscard]] std::vector<std::string> dashboard_queries() const {
    auto const dashboard = read_json(shipped + "grafana.json", json_source::handwritten);
    std::vector<std::string> queries;
    for (auto const& panel : dashboard.at("panels")) {
      for (auto const& target : panel.value("targets", json::array())) {
        queries.push_back(target.at("expr"));
      }
    }
    for (auto const& variable : dashboard.at("templating").at("list")) {
      if (variable.at("type") == "query") {
        queries.push_back(std::regex_replace(variable.at("query").get<std::string>(),
                                             std::regex{R"(label_values\((.*), (\w+)\))"},
                                             R"(count by ($2) ($1) unless on ($2) vector(0))"));
      }
    }
    for (auto& text : queries) {
      text = std::regex_replace(text, std::regex{R"(\$(lane|benchmark)\b)"}, ".*");
    }
    return queries;
  }

  std::string const shipped = source_dir() + "/monitoring/";
};

TEST_F(real_prometheus, promtool_accepts_and_tests_the_rules) {
  EXPECT_THAT(
      execute({program("promtool"), "check", "rules", "--lint-fatal", shipped + "alerts.yml"}),
      exits_with(0));
  EXPECT_THAT(execute({program("promtool"), "test", "rules",
                       source_dir() + "/tests/end_to_end/alert_rules_test.yml"}),
              exits_with(0));
}

TEST_F(real_prometheus, answers_every_query_and_fires_the_right_alerts_on_a_scraped_export) {
  for (auto const* const id : {"broken", "proposed", "flaky"}) {
    add_gpu_config(id);
  }
  ASSERT_THAT(perflane({"calibrate", "^a$"}), exits_with(0));
  run_from("scheduled_main", "");
  run_from("scheduled_main", "wrong", "broken");
  run_from("pr", "wrong", "proposed");
  ASSERT_THAT(perflane({"soak", "flaky", "--runs=3"}, {{"SCRIPTED_FAULT", "wrong"}}),
              exits_with(1));
  folder.write("store/old.json", R"({"perflane_schema": 1, "model_id": "a \"b\"\\",
    "lane": "l40s", "run_source": "scheduled_main", "timestamp": "2020-01-01T00:00:00+00:00",
    "comparison_status": "MACHINE_DEGRADED", "success": false})");
  kill_a_soak({{"PERFLANE_PROMETHEUS_FILE", file}});
  auto const checked = run_process({program("promtool"), "check", "metrics"},
                                   std::chrono::minutes{1}, {.input = read_file(file, 1U << 20U)});
  EXPECT_EQ(checked.failure_with_log(), "");

  loopback_server const collector{{program("prometheus-node-exporter"),
                                   "--web.listen-address=127.0.0.1:0",
                                   "--collector.disable-defaults", "--collector.textfile",
                                   "--collector.textfile.directory=" + folder / "textfile"}};
  json const job{{"job_name", "node"},
                 {"static_configs", json::array({{{"targets", {collector.address()}}}})}};
  json const config{{"global", {{"scrape_interval", "1s"}, {"evaluation_interval", "1s"}}},
                    {"rule_files", {shipped + "alerts.yml"}},
                    {"scrape_configs", json::array({job})}};
  loopback_server const server{{program("prometheus"), "--web.listen-address=127.0.0.1:0",
                                "--config.file=" + folder.write("prometheus.yml", config.dump()),
                                "--storage.tsdb.path=" + folder / "data"}};

  std::set<std::string> const expected{"PerflaneBenchmarkFails h100 broken",
                                       R"(PerflaneMachineUnfit l40s a "b"\)",
                                       "PerflaneLaneSilent l40s ", "PerflaneSoakFails h100 flaky"};
  std::set<std::string> alerts;
  ASSERT_TRUE(eventually([&] {
    alerts.clear();
    for (auto const& sample : query(server, "ALERTS")) {
      auto const& labels = sample.at("metric");
      alerts.insert(fmt::format("{} {} {}", labels.value("alertname", ""), labels.value("lane", ""),
                                labels.value("benchmark", "")));
    }
    return alerts == expected;
  })) << testing::PrintToString(alerts)
      << server.log();

  auto const queries = dashboard_queries();
  EXPECT_GE(queries.size(), 10);
  for (auto const& expression : queries) {
    auto const samples = query(server, expression);
    EXPECT_THAT(samples, Not(IsEmpty())) << expression;
    EXPECT_TRUE(expression.starts_with("count by") ||
                samples.dump().find("proposed") == std::string::npos)
        << expression;
  }
}

}  // namespace
}  // namespace perflane::test
