// The command without Slurm: its input, and the gathering of jobs that are run by hand.

#include <future>

#include "fleet/run_folder.hpp"
#include "fleet_sandbox.hpp"
#include "support/file_lock.hpp"

namespace perflane::test {
namespace {

using testing::Pair;

class fleet_command : public fleet_sandbox {
 protected:
  void run_job(std::string const& node, variables const& extra = {}) const {
    auto const job = perflane({"fleet", "node", run.path(), node}, extra);
    ASSERT_EQ(job.exit_code, 0) << job.text();
  }

  void run_jobs(std::initializer_list<char const*> nodes) const {
    for (auto const* const node : nodes) {
      run_job(node);
    }
  }

  [[nodiscard]] command_result gather(variables const& extra = {}) const {
    return perflane({"fleet", "gather", run.path(), "--json"}, extra);
  }

  /// The command `third`, which runs `script` in a shell.
  void add_command(std::string const& script, std::string const& results = "stdout") const {
    json const params{{"command", {"sh", "-c", script}}, {"results", results}};
    add_config("third", json{{"workload_id", "command"}, {"params", params}}.dump());
  }

  /// A script that prints a result of each name.
  static std::string printing(std::initializer_list<char const*> names) {
    auto results = json::array();
    for (auto const* const name : names) {
      json const time{{"value", 1}, {"unit", "s"}, {"better", "lower"}};
      results.push_back(
          {{"perflane_schema", 1}, {"model_id", name}, {"metrics", {{"time_s", time}}}});
    }
    return "echo '" + results.dump() + "'";
  }

  fleet::run_folder run{folder / "shared",
                        {.name = "perflane-1",
                         .lane = "cpu",
                         .runs = 1,
                         .configs = folder / "configs",
                         .nodes = {"a", "b", "c", "d"}}};
};

TEST_F(fleet_command, a_node_samples_on_after_samples_that_repeat_the_baseline) {
  variables const slow{
      {"SCRIPTED_PAUSE_S", "0.3"}, {"SCRIPTED_SAMPLES", "5"}, {"SCRIPTED_CREEP", "0.5"}};
  ASSERT_THAT(perflane({"calibrate"}, slow), exits_with(0));
  fs::copy(folder / "store", run.history(), fs::copy_options::recursive);
  run_job("a", slow);
  ASSERT_EQ(gather().as_json().at("stored"), 2);
  std::vector<std::pair<std::string, std::size_t>> taken;
  for (auto const& record : stored_records()) {
    if (record.contains("fleet")) {
      taken.emplace_back(record["comparison_status"],
                         record["metrics"]["tflops"]["samples"].size());
    }
  }
  EXPECT_THAT(taken, ElementsAre(Pair("PASS", 4), Pair("PASS", 4)));
}

TEST_F(fleet_command, gathering_again_adds_only_what_came_since) {
  run_jobs({"a", "b", "c"});
  auto const early = gather();
  EXPECT_EQ(early.exit_code, 3) << early.text();
  EXPECT_THAT(named_in(early.as_json()), ElementsAre(Pair("d", "unfinished")));
  EXPECT_EQ(early.as_json().at("stored"), 6);

  run.node("d").set_absence({fleet::node_state::timed_out, "late"});
  run_job("d");
  auto const late = gather();
  EXPECT_EQ(late.exit_code, 0) << late.text();
  EXPECT_EQ(late.as_json().at("stored"), 2);
  EXPECT_EQ(gather().as_json().at("stored"), 0);
  EXPECT_EQ(stored_records().size(), 8);
}

TEST_F(fleet_command, two_gathers_at_once_store_each_record_once) {
  run_jobs({"a", "b", "c", "d"});
  auto const start = [&](std::string const& log) {
    auto running = std::async([this, log] {
      return execute(
          {"sh", "-c", R"(exec "$0" fleet gather "$1" 2>"$2")", built_command, run.path(), log});
    });
    await([&] { return read_system_file(log).starts_with("waiting for another gather"); });
    return running;
  };
  std::optional<file_lock> held{open_lock_file(folder / "store/.fleet/gather.lock")};
  auto one = start(folder / "one");
  auto other = start(folder / "other");
  held.reset();
  EXPECT_EQ(one.get().exit_code, 0);
  EXPECT_EQ(other.get().exit_code, 0);
  EXPECT_EQ(stored_records().size(), 8);
}

TEST_F(fleet_command, lost_results_and_a_folder_that_cannot_be_listed_fail) {
  run_jobs({"a", "b", "c"});
  for (auto const& file : run.node("a").outcome_files()) {
    fs::remove(file);
  }
  fs::remove(run.node("d").log().parent_path());
  auto const gathered = gather();
  EXPECT_EQ(gathered.exit_code, 1);
  EXPECT_EQ(named_in(gathered.as_json()).at("a"), "failed");
  EXPECT_THAT(gathered.errors, mentions("it handed over 2 result(s), but its folder has 0",
                                        "cannot list", "nodes/d: No such file"));
}

TEST_F(fleet_command, a_node_that_lacks_a_result_which_others_have_fails) {
  add_command(printing({"x", "y"}));
  run_jobs({"a", "b", "c"});
  add_command(printing({"x"}));
  run_job("d");
  auto const gathered = gather();
  EXPECT_EQ(gathered.exit_code, 1);
  EXPECT_THAT(named_in(gathered.as_json()), ElementsAre(Pair("d", "failed")));
  EXPECT_THAT(gathered.errors, HasSubstr("third/y: no result here, though others have one"));
}

TEST_F(fleet_command, a_command_that_crashes_on_one_node_names_no_other) {
  add_command(printing({"x"}));
  run_jobs({"a", "b", "c"});
  add_command("exit 1");
  run_job("d");
  EXPECT_THAT(named_in(gather().as_json()), ElementsAre(Pair("d", "failed")));
}

TEST_F(fleet_command, a_cohort_too_spread_to_judge_does_not_pass) {
  run_jobs({"a", "b"});
  run_job("c", {{"SCRIPTED_RATE", "10"}});
  run_job("d", {{"SCRIPTED_RATE", "10"}});
  auto const gathered = gather();
  EXPECT_EQ(gathered.exit_code, 3);
  EXPECT_THAT(named_in(gathered.as_json()),
              ElementsAre(Pair("a", "too_spread"), Pair("b", "too_spread"), Pair("c", "behind"),
                          Pair("d", "behind")));
}

TEST_F(fleet_command, the_plan_brings_the_settings_the_origin_and_the_store) {
  auto wanted = run.plan();
  wanted.store = folder / "store";
  wanted.origin = {.run_source = "pr", .commit = "abc123", .pr_number = "7"};
  wanted.settings = {{"PERFLANE_WORKERS", settings.at("PERFLANE_WORKERS")}};
  run = {folder / "elsewhere", wanted};
  settings.erase("PERFLANE_WORKERS");
  settings.erase("PERFLANE_STORE");
  run_job("a");
  EXPECT_EQ(gather().as_json().at("stored"), 2);
  auto const stored = stored_records().at(0);
  EXPECT_EQ(stored.at("run_source"), "pr");
  EXPECT_EQ(stored.at("commit_sha"), "abc123");
  EXPECT_EQ(stored.at("pr_number"), "7");
}

TEST_F(fleet_command, a_command_must_keep_its_results_where_no_other_node_writes) {
  auto const errors_with = [&](std::string const& results) {
    add_command("true", results);
    return execute({built_command, "fleet", "--lane=cpu"}, {{"PATH", folder / "no programs"}})
        .errors;
  };
  for (auto const* const shared : {"out.json", "{config_dir}/*.json", "{scratch}/../out.json"}) {
    EXPECT_THAT(errors_with(shared), mentions("third.json", "params.results", "another's result"));
  }
  for (auto const* const own : {"stdout", "{results}", "{scratch}/out/*.json"}) {
    EXPECT_THAT(errors_with(own), HasSubstr("sinfo could not start"));
  }
}

TEST_F(fleet_command, a_damaged_file_costs_only_itself) {
  run_jobs({"a", "b", "c", "d"});
  fs::resize_file(run.node("a").outcome_files().front(), 100);
  auto const gathered = gather();
  EXPECT_EQ(gathered.exit_code, 1);
  EXPECT_THAT(named_in(gathered.as_json()), ElementsAre(Pair("a", "failed")));
  EXPECT_THAT(gathered.errors, HasSubstr("result-000001.json"));
  EXPECT_EQ(stored_records().size(), 7);
}

TEST_F(fleet_command, records_wait_while_the_store_cannot_be_written) {
  run_jobs({"a", "b", "c", "d"});
  auto const failed = gather({{"PERFLANE_STORE", folder.write("a file", "") + "/store"}});
  EXPECT_EQ(failed.exit_code, 1);
  EXPECT_THAT(failed.errors, mentions("4 ok", "The records wait in"));
  EXPECT_EQ(gather().as_json().at("stored"), 8);
}

TEST_F(fleet_command, a_wrong_output_fails_and_a_slow_node_with_other_software_is_behind) {
  run_jobs({"a", "b"});
  run_job("c", {{"SCRIPTED_FAULT", "wrong"}});
  run_job("d", {{"SCRIPTED_VERSION", "2"}, {"SCRIPTED_RATE", "10"}});
  auto const gathered = gather();
  EXPECT_EQ(gathered.exit_code, 1);
  EXPECT_THAT(named_in(gathered.as_json()), ElementsAre(Pair("c", "failed"), Pair("d", "behind")));
  EXPECT_THAT(gathered.errors, mentions("first: WRONG_OUTPUT", "on any hardware and software"));
}

TEST_F(fleet_command, other_software_that_keeps_up_is_ok) {
  run_jobs({"a", "b", "c"});
  run_job("d", {{"SCRIPTED_VERSION", "2"}});
  auto const gathered = gather();
  EXPECT_EQ(gathered.exit_code, 0) << gathered.text();
  EXPECT_THAT(named_in(gathered.as_json()), IsEmpty());
}

TEST_F(fleet_command, a_run_that_compared_nothing_fails_unless_that_is_asked_for) {
  auto pair = run.plan();
  pair.nodes = {"a", "b"};
  run = {folder / "without", pair};
  run_jobs({"a", "b"});
  auto const gathered = gather();
  EXPECT_EQ(gathered.exit_code, 1);
  EXPECT_THAT(gathered.errors, mentions("first and 1 more: too few nodes", "nothing was compared"));
  EXPECT_EQ(gather({{"PERFLANE_REQUIRE_BASELINE", "0"}}).exit_code, 0);
  EXPECT_EQ(gather({{"PERFLANE_REQUIRE_BASELINE", "maybe"}}).exit_code, 2);

  run = {folder / "with", pair};
  ASSERT_EQ(perflane({"calibrate", "--runs", "2", "--store", run.history()}).exit_code, 0);
  run_jobs({"a", "b"});
  EXPECT_EQ(gather().exit_code, 0);
}

TEST_F(fleet_command, a_host_baseline_does_not_stand_in_for_the_gpu) {
  plug_in("NVIDIA GB10");
  auto pair = run.plan();
  pair.lane = "gb10";
  pair.nodes = {"a", "b"};
  run = {folder / "pair", pair};
  ASSERT_EQ(perflane({"calibrate", "--runs", "2", "--store", run.history()}).exit_code, 0);
  add_gpu_config("third");
  run_jobs({"a", "b"});
  auto const gathered = gather();
  EXPECT_EQ(gathered.exit_code, 1);
  EXPECT_THAT(gathered.errors, mentions("nothing on the GPU was compared", "more nodes"));
}

TEST_F(fleet_command, a_node_that_skips_what_others_ran_fails) {
  run_jobs({"a", "b", "c"});
  add_config("second", R"({"params": {"bytes": 1000000000000000}})");
  run_job("d");
  auto const gathered = gather();
  EXPECT_THAT(named_in(gathered.as_json()), ElementsAre(Pair("d", "failed")));
  EXPECT_THAT(gathered.errors, HasSubstr("second: skipped here, though others ran it"));
}

TEST_F(fleet_command, a_soak_runs_once_and_its_median_is_compared) {
  add_config("second", R"({"run_config": {"tier": "soak", "soak_runs": 3}})");
  auto twice = run.plan();
  twice.runs = 2;
  twice.tier = tier::soak;
  twice.nodes = {"a"};
  run = {folder / "elsewhere", twice};
  run_job("a");
  auto const report = gather().as_json();
  EXPECT_EQ(report.at("stored"), 3);
  ASSERT_EQ(report.at("metrics").size(), 2);
  EXPECT_EQ(report.at("metrics").at(1).at("benchmark_id"), "second");
}

TEST_F(fleet_command, each_node_takes_a_lock_of_its_own) {
  run_job("a");
  EXPECT_TRUE(fs::exists(folder / "lock.a"));
  EXPECT_FALSE(fs::exists(folder / "lock"));
}

TEST_F(fleet_command, bad_input_is_refused_before_anything_is_made) {
  std::map<std::vector<std::string>, std::string> const cases{
      {{}, "give the nodes' lane with --lane"},
      {{"--lane=h10"}, "\"h10\" is no lane"},
      {{"--lane=cpu", "third"}, "no id or label matches"},
      {{"--lane=cpu", "--tier=weekly"}, "--tier"},
      {{"--lane=cpu", "--time-limit=soon"}, "--time-limit is \"soon\""},
      {{"--lane=cpu", "--sbatch=--array=1-9"}, "--sbatch cannot pass --array"},
      {{"--lane=cpu", "--nodes", ""}, "is empty"},
      {{"--lane=cpu", "--partition", ""}, "is empty"},
      {{"--lane=cpu"}, "sinfo could not start"},
      {{"gather", folder / "configs"}, "is not the folder of a fleet's run"}};
  for (auto const& [words, cause] : cases) {
    std::vector<std::string> command{built_command, "fleet"};
    command.insert(command.end(), words.begin(), words.end());
    auto const refused = execute(command, {{"PATH", folder / "no programs"}});
    EXPECT_EQ(refused.exit_code, 2) << refused.text();
    EXPECT_THAT(refused.errors, HasSubstr(cause));
  }
  EXPECT_FALSE(fs::exists(folder / "store"));
}

}  // namespace
}  // namespace perflane::test
