// A regression names its kernel or its function.

#include "git_project.hpp"
#include "profile/tools.hpp"

namespace perflane::test {
namespace {

/// A project whose command leaves the trace that the CUPTI library would. One kernel takes 1 s, and
/// the other the rest of its cost.
class a_traced_project : public a_git_project {
 protected:
  void SetUp() override {
    if (!fs::exists(BUILD_DIR "/lib/perflane/libperflane_trace.so")) {
      GTEST_SKIP() << "perflane was built without CUPTI";
    }
    plug_in("NVIDIA H100 80GB HBM3");
    settings.erase("PERFLANE_EXPLAIN");
    settings["PERFLANE_TIMELINES"] = folder / "timelines";
    folder.write("project/traced.sh", R"sh(
      [ -z "$CUDA_INJECTION64_PATH" ] || awk -v today="${TODAY:-1}" '{
        print "kernel 1 1000000001 0 7 0 32 _Z6steadyv"
        printf "kernel 1000000001 %.0f 0 7 0 32 _Z7varyingv\n", 1 + 1e9 * $1 * today
        if (!ENVIRON["KILLED"]) print "end"
      }' cost >"$PERFLANE_TRACE_FOLDER/1.cupti"
      exec sh time.sh cost)sh");
    configure(
        "cost",
        R"({"params": {"command": ["sh", "traced.sh"]}, "run_config": {"required_gpus": 1}})");
    commit("2");
  }

  static void expect_varying_first(json const& found) {
    ASSERT_EQ(found["causes"].size(), 1) << found;
    EXPECT_EQ(found["causes"][0]["name"], "varying");
    EXPECT_EQ(found["causes"][0]["change"], "is 50.0% slower");
    EXPECT_NEAR(found["unexplained_s"].get<double>(), 0, 1e-6);
  }
};

TEST_F(a_traced_project, explains_two_revisions_and_saves_their_timelines) {
  commit("2.5");
  auto const result = gate({"explain", "HEAD^", "HEAD", "--configs=perf", "--json"});
  ASSERT_THAT(result, exits_with(0));
  expect_varying_first(result.as_json().at(0));
  EXPECT_THAT(result.errors, mentions("+25.0%", "`varying` is 50.0% slower", "100% of the loss"));
  for (auto const* const file : {"timelines/a.base.trace", "timelines/a.head.trace"}) {
    EXPECT_EQ(json::parse(read_system_file(folder / file))["traceEvents"].size(), 2);
  }
  EXPECT_THAT(stored_records(), testing::IsEmpty());
}

TEST_F(a_traced_project, explains_a_convicted_change_unasked) {
  commit("2.5");
  for (auto const& command : {std::vector<std::string>{"run", "--base=HEAD^", "--json"},
                              {"ab", "HEAD^", "HEAD", "--configs=perf", "--json"}}) {
    auto const result = gate(command);
    ASSERT_THAT(result, exits_with(1));
    expect_varying_first(result.as_json().at(0)["explanation"]);
  }
  auto const off = gate({"run", "--base=HEAD^", "--json"}, {{"PERFLANE_EXPLAIN", "0"}});
  EXPECT_FALSE(off.as_json().at(0).contains("explanation"));
}

TEST_F(a_traced_project, explains_an_update_from_the_baselines_profile) {
  ASSERT_THAT(gate({"calibrate"}), exits_with(0));
  EXPECT_THAT(gate({"explain", "a"}).output, mentions("No kernel, copy or wait differs"));
  variables const updated{
      {"TODAY", "1.25"}, {"LIBRARY", "2"}, {"PERF_RUN_SOURCE", "scheduled_main"}};
  expect_varying_first(gate({"explain", "a", "--json"}, updated).as_json().at(0));
  auto const night = gate({"run", "--json"}, updated);
  ASSERT_THAT(night, exits_with(1));
  expect_varying_first(night.as_json().at(0)["explanation"]);
}

TEST_F(a_traced_project, gets_a_profile_for_an_older_baseline_from_scheduled_main) {
  ASSERT_THAT(gate({"calibrate"}, {{"PERFLANE_EXPLAIN", "0"}}), exits_with(0));
  auto const without = gate({"explain", "a"});
  EXPECT_THAT(without, exits_with(1));
  EXPECT_THAT(without.output, mentions("its baseline has no profile"));
  for (bool const brings_one : {true, false}) {
    auto const night = gate({"run", "--json"}, {{"PERF_RUN_SOURCE", "scheduled_main"}});
    EXPECT_EQ(night.as_json().at(0).contains("profile"), brings_one);
  }
  commit("2.5");
  expect_varying_first(gate({"run", "--json"}).as_json().at(0)["explanation"]);
}

TEST_F(a_traced_project, gets_a_new_profile_once_its_baseline_has_moved) {
  ASSERT_THAT(gate({"calibrate"}), exits_with(0));
  commit("1.5");
  for (int night = 0; night < 4; ++night) {
    ASSERT_THAT(gate({"run"}, {{"PERF_RUN_SOURCE", "scheduled_main"}}), exits_with(0));
  }
  commit("1.75");
  expect_varying_first(gate({"run", "--json"}).as_json().at(0)["explanation"]);
}

TEST_F(a_traced_project, leaves_no_profiled_result_and_no_secret_behind) {
  folder.write("project/saved.sh", R"sh(
    sh traced.sh >"out/$$.json"
    [ -z "$PERFLANE_TRACE_FOLDER" ] || sed -i "s/_Z6steadyv/$1/" "$PERFLANE_TRACE_FOLDER/1.cupti"
    [ -z "$PERFLANE_TRACE_FOLDER" ] || rm out/first.json)sh");
  folder.write("project/out/first.json", "earlier");
  configure("",
            R"({"params": {"command": ["sh", "saved.sh", "{env:TOOL}"], "results": "out/*.json"},
                    "run_config": {"required_gpus": 1}})");
  auto const seeds = gate({"calibrate", "--runs=2", "--json"}, {{"TOOL", "acme_secret"}});
  ASSERT_THAT(seeds, exits_with(0));
  EXPECT_THAT(seeds.as_json().back()["profile"].dump(), mentions("varying", "***"));
  EXPECT_THAT(seeds.text(), testing::Not(mentions("acme_secret")));
  EXPECT_EQ(find_json_files(folder / "project/out").size(), 3);
  EXPECT_EQ(read_system_file(folder / "project/out/first.json"), "earlier");
}

TEST_F(a_git_project, stops_at_once_for_a_misspelt_switch_of_explanations) {
  auto const result = gate({"run"}, {{"PERFLANE_EXPLAIN", "nope"}});
  EXPECT_THAT(result, exits_with(2));
  EXPECT_THAT(result.errors, mentions("PERFLANE_EXPLAIN", "1 or 0"));
}

TEST_F(a_traced_project, does_not_count_what_tracing_costs_as_a_wait) {
  folder.write("project/traced.sh", R"sh(
    if [ -n "$CUDA_INJECTION64_PATH" ]; then
      export TODAY=2
      awk '{ printf "kernel 1 1000000001 0 7 0 32 steady\ntimed 0 %.0f %.0f\nend\n", 2e9 * $1, 2e9 * $1 }' \
        cost >"$PERFLANE_TRACE_FOLDER/1.cupti"
    fi
    exec sh time.sh cost)sh");
  commit("2");
  commit("2.5");
  EXPECT_THAT(gate({"explain", "HEAD^", "HEAD", "--configs=perf"}).output,
              mentions("+25.0%", "The GPU waits longer for the host: +500", "100% of the loss"));
}

TEST_F(a_traced_project, explains_several_results_only_if_their_whole_time_grows) {
  folder.write("project/traced.sh", R"sh(
    [ -z "$CUDA_INJECTION64_PATH" ] || awk '{
      whole = 1e9 * (ENVIRON["FIXED_S"] ? ENVIRON["FIXED_S"] : $1)
      printf "kernel 1 %.0f 0 7 0 32 varying\n", 1 + 1e9 * ($1 - 1)
      printf "kernel %.0f %.0f 0 7 0 32 other\nend\n", 1 + 1e9 * ($1 - 1), 1 + whole
    }' cost >"$PERFLANE_TRACE_FOLDER/1.cupti"
    sh time.sh cost; echo; sh time.sh cost | sed 's/"a"/"b"/')sh");
  commit("2");
  commit("2.5");
  std::vector<std::string> const command{"explain", "HEAD^", "HEAD", "--configs=perf"};
  EXPECT_THAT(gate(command).text(), mentions("`varying` is 50.0% slower", "100% of the loss"));
  auto const fixed = gate(command, {{"FIXED_S", "4"}});
  EXPECT_THAT(fixed, exits_with(1));
  EXPECT_THAT(fixed.text(), mentions("for a fixed time"));

  // The process still runs both.
  auto const picked =
      gate({"explain", "HEAD^", "HEAD", "^b$", "--", "sh", "traced.sh"}, {{"FIXED_S", "4"}});
  EXPECT_THAT(picked.text(), mentions("for a fixed time"));
}

TEST_F(a_traced_project, explains_a_baseline_that_has_no_profile_by_its_commit) {
  ASSERT_THAT(gate({"calibrate", "--runs=2"}, {{"PERFLANE_EXPLAIN", "0"}}), exits_with(0));
  commit("2.02");  // This part of the loss passes, and joins the baseline.
  ASSERT_THAT(gate({"run"}, {{"PERFLANE_EXPLAIN", "0"}, {"PERF_RUN_SOURCE", "scheduled_main"}}),
              exits_with(0));
  commit("2.5");
  auto const result = gate({"explain", "^a$", "--json"});
  ASSERT_THAT(result, exits_with(0));
  expect_varying_first(result.as_json().at(0));
}

TEST_F(a_traced_project, keeps_its_verdict_when_the_trace_is_lost) {
  commit("2.5");
  auto const run = gate({"run", "--base=HEAD^", "--json"}, {{"KILLED", "1"}}).as_json().at(0);
  EXPECT_EQ(run["comparison_status"], "REGRESSION");
  EXPECT_THAT(run["explanation"]["obstacle"].get<std::string>(), mentions("lost its trace"));
}

/// A project of host benchmarks, on a machine whose perf can be replaced.
class a_host_project : public a_git_project {
 protected:
  a_host_project() { settings["PATH"] = fmt::format("{}:{}", folder / "bin", settings["PATH"]); }

  void install_perf(std::string const& script) const {
    folder.write("bin/perf", "#!/bin/sh\n" + script);
    fs::permissions(folder / "bin/perf", fs::perms::owner_all);
  }
};

TEST_F(a_host_project, says_what_to_do_where_perf_is_not_allowed) {
  install_perf("exit 255");
  commit("2");
  auto const result = gate({"explain", "HEAD^", "HEAD", "--configs=perf"});
  EXPECT_THAT(result, exits_with(1));
  EXPECT_THAT(result.output, mentions("linux-perf", "perf_event_paranoid"));
}

TEST_F(a_host_project, leaves_its_waits_out_where_its_cpu_time_is_gated) {
  // It samples `sum` for the cost in seconds, in a life of ten times that.
  install_perf(R"sh(if [ "$1" = script ]; then cat "${2#--input=}"; exit; fi
    for word; do shift; case $word in --output=*) file=${word#--output=};; --) break;; esac; done
    [ "$1" = true ] || awk '{ printf "1 %f: %.0f 0 sum (/a)\n1 %f: EXIT\n", 1 + $1, 1e9 * $1, 1 + 10 * $1 }' cost >"$file"
    exec "$@")sh");
  auto const first_cause = [&](std::string const& rules) {
    configure(
        "",
        R"({"params": {"command": ["sleep", "0"], "results": null}, "regression_thresholds": )" +
            rules + '}');
    commit("1");
    commit("2");
    return gate({"explain", "HEAD^", "HEAD", "--configs=perf"}).output;
  };
  EXPECT_THAT(first_cause("{}"), mentions("off the CPU: +9 s a sample, 90% of the loss"));
  EXPECT_THAT(first_cause(R"({"cpu_time_s": {"gated": true}, "time_s": {"gated": false}})"),
              mentions("`sum` takes 2 s in place of 1 s: +1 s a sample, 100% of the loss"));
}

TEST_F(a_host_project, takes_a_samples_time_from_a_rate_for_each_minute) {
  // It samples `sum` for a second, whatever the cost.
  install_perf(R"sh(if [ "$1" = script ]; then cat "${2#--input=}"; exit; fi
    for word; do shift; case $word in --output=*) file=${word#--output=};; --) break;; esac; done
    seq -f '1 %f: 1000000 0 sum (/a)' 1.001 0.001 2 >"${file:-/dev/null}"
    exec "$@")sh");
  folder.write("project/time.sh", R"sh(printf '{"perflane_schema": 1, "model_id": "a", "metrics":
    {"rate": {"value": %s, "unit": "images/min", "better": "higher"}}}' $((60 / $(cat cost))))sh");
  commit("2");
  commit("3");
  EXPECT_THAT(gate({"explain", "HEAD^", "HEAD", "--configs=perf"}).output,
              mentions("a profiled sample takes 3 s against 2 s"));
}

TEST_F(a_host_project, has_a_workers_timed_samples_sampled_by_the_real_perf) {
  try {
    require_perf();
  } catch (profiling_error const& error) {
    GTEST_SKIP() << error.what();
  }
  folder.write("configs/triad.json", R"({"config_schema_version": 2, "benchmark_id": "triad",
    "workload_id": "host-triad", "variant_id": "triad", "benchmark_version": 1,
    "params": {"bytes": 33554432}, "run_config": {"required_gpus": 0, "num_measurement_runs": 150}})");
  fs::create_directories(folder / "copy");
  fs::create_directory_symlink(BUILD_DIR "/libexec", folder / "copy/libexec");
  auto const result =
      perflane({"explain", folder / "copy", BUILD_DIR, "--configs", folder / "configs", "--json"});
  ASSERT_THAT(result, exits_with(0));
  auto const timeline = result.as_json().at(0)["timelines"].at(0).get<std::string>();
  // The set-up goes through the same function template, and must not be there.
  EXPECT_THAT(read_file(timeline, 1U << 26U), testing::AllOf(mentions("for_each_element<compute>"),
                                                             testing::Not(mentions("set_up"))));
}

}  // namespace
}  // namespace perflane::test
