// Verdicts in a store that has left a remote's packs there. No fault of either side is a pass.

#include <future>
#include <thread>

#include "fleet/node_job.hpp"
#include "packing_sandbox.hpp"
#include "store/pack.hpp"
#include "store/remote/git.hpp"

namespace perflane::test {
namespace {

class a_partial_store : public with_packs {
 protected:
  /// Makes the store "node" of what a fleet's node is given.
  void share_with_node(std::string const& lane) const {
    fleet::run_folder const run{folder / "shared", {.name = "perflane-1", .nodes = {"a"}}};
    std::vector<benchmark> commands(1);
    commands[0].config.workload_id = "command";
    fleet::share_history(store{folder / lane, {}}, commands, run);
    fs::copy(run.history(), folder / "node", fs::copy_options::recursive);
  }
};

TEST_F(a_partial_store, a_verdict_fetches_packs_only_if_it_needs_them_and_fails_if_it_cannot) {
  pack_two_baselines();
  auto const pack =
      execute({"git", "-C", repository, "rev-parse", "HEAD:" + on_remote(".packs").front()});
  // A path is served with filters, and this URL without.
  for (auto const& url : {repository, "file://" + repository}) {
    auto const lane = url == repository ? std::string{"filtered"} : "unfiltered";
    settings["PERFLANE_REMOTE"] = url;
    EXPECT_THAT(verb(lane, {"pull", "--recent"}).output, mentions("Pulled 4 "));
    auto const objects = execute(
        {"sh", "-c", R"(git -C "$0"/.remote/*.git cat-file --batch-all-objects --batch-check)",
         folder / lane});
    EXPECT_EQ(objects.output.find(trimmed(pack.output)) == std::string::npos, url == repository);

    EXPECT_THAT(verb(lane, {"run"}, 2, 2, offline).output, mentions("PASS"));
    EXPECT_THAT(verb(lane, {"run"}, 3, 3, offline).output, mentions("REGRESSION"));
    EXPECT_THAT(verb(lane, {"run"}, 2, 1, offline).output,
                mentions("INFRA_ERROR", ".packs/", "perflane pull"));
    EXPECT_THAT(verb(lane, {"run"}, 2, 1).output, mentions("REGRESSION"));
    EXPECT_THAT(verb(lane, {"run"}, 1, 1, offline).output, mentions("PASS"));
  }
}

TEST_F(a_partial_store, ci_fetches_what_a_rollback_needs_from_the_remote_that_it_is_given) {
  pack_two_baselines();
  auto const job = verb(
      "new", {"ci", "--lane=cpu", "--remote", repository, "--out", folder / "out"}, 2, 1, offline);
  EXPECT_THAT(job.text(), mentions("Pulled 4 ", "Fetching the packed history", "REGRESSION"));
}

TEST_F(a_partial_store, a_packed_batch_can_be_withdrawn_and_the_push_renews_the_checkpoint) {
  pack_two_baselines();
  EXPECT_THAT(verb("desk", {"pull", "--recent"}), exits_with(0));
  EXPECT_THAT(verb("desk", {"baseline", "withdraw", "^a$", "--reason=x"}), exits_with(0));
  EXPECT_EQ(moved("desk", "push"), 1);
  EXPECT_THAT(verb("new", {"pull", "--recent"}).output, mentions("Pulled 5 "));
  EXPECT_THAT(verb("new", {"run"}, 2, 2, offline).output, mentions("REGRESSION"));
}

TEST_F(a_partial_store, a_damaged_pack_fails_its_benchmark_by_name_until_it_is_mended) {
  pack_two_baselines();
  auto const pack = on_remote(".packs").front();
  for (auto const* const damage :
       {"sed -i '$d' ", "sed -i '2s/time_s/time_z/' ", "truncate -s 100 "}) {
    by_hand(damage + pack);
    for (auto const* const lane : {"ci", "new"}) {
      EXPECT_THAT(verb(lane, {"pull", "--recent"}).errors, mentions(pack));
      EXPECT_THAT(verb(lane, {"run"}).output, mentions("INFRA_ERROR", pack));
    }
    by_hand("git -c user.name=a -c user.email=a@localhost revert -n HEAD");
  }
  EXPECT_FALSE(fs::exists(folder / "ci/.withdrawn"));
  EXPECT_THAT(on("new", "pull"), exits_with(0));
  EXPECT_THAT(verb("new", {"run"}).output, mentions("PASS"));
}

TEST_F(a_partial_store, a_damaged_checkpoint_only_costs_time) {
  pack_two_baselines();
  by_hand("sed -i '1s/,2,/,3,/' .packs/*/checkpoint.jsonl");
  EXPECT_THAT(verb("new", {"pull", "--recent"}), exits_with(0));
  EXPECT_EQ(bytes_in("new"), bytes_in("ci"));
  EXPECT_EQ(moved("new", "push"), 0);
  EXPECT_EQ(commits().front(), "Renew the checkpoints");
}

TEST_F(a_partial_store, a_part_of_the_history_is_not_pushed_to_another_remote_as_the_whole) {
  pack_two_baselines();
  EXPECT_THAT(verb("new", {"pull", "--recent"}), exits_with(0));
  EXPECT_THAT(execute({"git", "init", "--bare", folder / "other"}), exits_with(0));
  auto const refused = on("new", "push", {{"PERFLANE_REMOTE", folder / "other"}});
  EXPECT_THAT(refused, exits_with(1));
  EXPECT_THAT(refused.errors, mentions("only a part"));
}

TEST_F(a_partial_store, is_given_no_checkpoint_that_hides_a_record_of_a_newer_release) {
  pack_two_baselines();
  auto newer = json::parse(read_file(find_json_files(folder / "ci").back(), 1U << 20U));
  newer.merge_patch({{"perflane_schema", 2}, {"baseline_eligible", true}});
  auto const bytes = newer.dump();
  folder.write("line", pack_line({git_blob_id(bytes), "a/baseline-next/0.json", bytes}));
  by_hand("sed -i '1r ../line' " + on_remote(".packs").front());
  for (auto const* const lane : {"ci", "desk"}) {  // One has the other records, and one has none.
    add_runs(lane, 6);
    EXPECT_EQ(moved(lane, "push"), 6);
  }
  EXPECT_THAT(verb("new", {"pull", "--recent"}), exits_with(0));
  EXPECT_THAT(verb("new", {"run"}).output, mentions("INFRA_ERROR", "baseline-next", "upgrade"));
}

TEST_F(a_partial_store, does_not_follow_a_remote_that_has_been_emptied) {
  pack_two_baselines();
  EXPECT_THAT(verb("new", {"pull", "--recent"}), exits_with(0));
  by_hand("git rm -qr .");
  for (int round = 0; round < 2; ++round) {  // With its recent records, and then without.
    for (auto const* const name : {"pull", "push"}) {
      EXPECT_THAT(on("new", name).errors, mentions("error: ", "no longer holds any record"));
    }
    EXPECT_THAT(verb("new", {"run"}, 4).output, mentions("REGRESSION"));
    fs::remove_all(folder / "new/a");
  }
}

TEST_F(a_partial_store, passes_nothing_after_a_pull_that_stopped_at_any_step) {
  pack_two_baselines();
  auto failing = with_git(R"sh(echo >>steps; test $(wc -l <steps) -lt $FIRST && exec git "$@")sh");
  int unfinished = 0;
  for (auto const& pull : std::vector<std::vector<std::string>>{{"pull"}, {"pull", "--recent"}}) {
    bool has_ended = false;
    for (int step = 1; !has_ended && step < 60; ++step) {
      fs::remove_all(folder / "new");
      folder.write("steps", "");
      failing["FIRST"] = std::to_string(step);
      has_ended = verb("new", pull, 2, 2, failing).exit_code == 0;
      if (!has_ended && !bytes_in("new").empty()) {
        ++unfinished;
        EXPECT_THAT(verb("new", {"run"}, 4).output, mentions("INFRA_ERROR", "has not finished"));
        EXPECT_THAT(verb("new", pull), exits_with(0));
        EXPECT_THAT(verb("new", {"run"}, 4).output, mentions("REGRESSION"));
      }
    }
    EXPECT_TRUE(has_ended);
  }
  EXPECT_GE(unfinished, 2);
}

TEST_F(a_partial_store, waits_for_a_pull_that_is_under_way) {
  pack_two_baselines();
  auto const slow = with_git(R"sh(test -e new/history.partial && mkdir started && sleep 1
                                  exec git "$@")sh");
  auto pull = std::async(std::launch::async, [&] {
    return verb("new", {"pull", "--recent"}, 2, 2, slow);
  });
  while (!fs::exists(folder / "started")) {
    ASSERT_EQ(pull.wait_for(std::chrono::milliseconds{10}), std::future_status::timeout);
  }
  EXPECT_THAT(verb("new", {"run"}, 4).output, mentions("REGRESSION"));
  EXPECT_THAT(pull.get(), exits_with(0));
}

TEST_F(a_partial_store, fails_for_a_pack_that_is_missing_until_it_is_taken_off_the_list) {
  pack_two_baselines();
  auto const pack = on_remote(".packs").front();
  by_hand("rm -r .packs; sed -zi 's/\\n/\\r/' perflane-packs.txt");  // As an editor may end lines.
  add_runs("other", 12);
  EXPECT_EQ(moved("other", "push"), 12);
  for (auto const* const lane : {"ci", "new"}) {
    EXPECT_THAT(verb(lane, {"pull", "--recent"}), exits_with(0));
    EXPECT_THAT(verb(lane, {"run"}, 4).output, mentions("INFRA_ERROR", pack));
  }
  EXPECT_FALSE(fs::exists(folder / "ci/.withdrawn"));
  by_hand(fmt::format("sed -i '\\,{},d' perflane-packs.txt", pack));
  EXPECT_THAT(on("new", "pull"), exits_with(0));
  EXPECT_THAT(verb("new", {"run"}).output, mentions("CALIBRATION_NEEDED"));
}

TEST_F(a_partial_store, fails_if_its_own_checkpoint_is_missing_damaged_or_stale) {
  pack_two_baselines();
  EXPECT_THAT(verb("earlier", {"pull", "--recent"}), exits_with(0));
  add_runs("other", 1);
  EXPECT_EQ(moved("other", "push"), 1);
  for (std::string const fault :
       {"rm -r .packed", "truncate -s 200 .packed/*.part", "cp ../earlier/.packed/* .packed",
        "rm history.partial", ": >history.partial"}) {
    SCOPED_TRACE(fault);
    EXPECT_THAT(verb("new", {"pull", "--recent"}), exits_with(0));
    EXPECT_THAT(verb("new", {"run"}), exits_with(0));
    ASSERT_THAT(execute({"sh", "-ec", "cd \"$0\"; " + fault, folder / "new"}), exits_with(0));
    auto const failed = verb("new", {"run"});
    EXPECT_THAT(failed, exits_with(1));
    EXPECT_THAT(failed.text(), mentions("perflane pull"));
  }
}

TEST_F(a_partial_store, needs_no_packs_for_a_rollback_that_main_has_run) {
  pack_two_baselines();
  EXPECT_THAT(verb("ci", {"run"}, 1, 1, {{"PERF_RUN_SOURCE", "scheduled_main"}}), exits_with(0));
  EXPECT_EQ(moved("ci", "push"), 1);
  EXPECT_THAT(verb("new", {"pull", "--recent"}), exits_with(0));
  EXPECT_THAT(verb("new", {"run"}, 2, 1, offline).output, mentions("REGRESSION"));
}

TEST_F(a_partial_store, gives_a_fleet_its_baselines_without_fetching) {
  pack_two_baselines();
  EXPECT_THAT(verb("new", {"pull", "--recent"}), exits_with(0));
  share_with_node("new");
  EXPECT_THAT(verb("node", {"run"}, 2, 2, offline).output, mentions("PASS"));
  EXPECT_THAT(verb("node", {"run"}, 3, 2, offline).output, mentions("REGRESSION"));
  EXPECT_THAT(verb("node", {"run"}, 2, 1, offline).output, mentions("INFRA_ERROR", ".packs/"));
  EXPECT_THAT(verb("node", {"run"}, 2, 1).output, mentions("REGRESSION"));
}

TEST_F(a_partial_store, does_not_import_a_packed_run_again) {
  pack_two_baselines();
  EXPECT_THAT(verb("new", {"pull", "--recent"}), exits_with(0));
  EXPECT_THAT(verb("new", {"import", find_json_files(folder / "ci").back()}).output,
              mentions("Known already: 1"));
}

TEST_F(a_partial_store, gives_a_fleet_the_withdrawals_that_its_checkpoint_has_replayed) {
  ASSERT_THAT(verb("ci", {"calibrate", "--runs=2"}, 1, 1), exits_with(0));
  ASSERT_THAT(verb("ci", {"baseline", "accept", "^a$", "--runs=2", "--reason=x"}, 2, 1),
              exits_with(0));
  ASSERT_THAT(verb("ci", {"baseline", "withdraw", "^a$", "--reason=x"}), exits_with(0));
  ASSERT_THAT(verb("ci", {"calibrate", "--runs=2"}, 1, 2), exits_with(0));
  for (int i = 0; i < 5; ++i) {
    ASSERT_THAT(verb("ci", {"run"}, 1, 2), exits_with(0));
  }
  ASSERT_THAT(on("ci", "push").errors, mentions("Packed"));
  EXPECT_THAT(verb("new", {"pull", "--recent"}), exits_with(0));
  share_with_node("new");
  EXPECT_THAT(verb("node", {"run"}, 2, 1).output, mentions("REGRESSION"));
}

TEST_F(a_partial_store, a_lost_pack_fails_a_run_that_its_benchmark_has_left) {
  pack_two_baselines();
  add_config("b", R"({"workload_id": "command", "params": {"command": ["true"]},
                      "regression_thresholds": {"time_s": {"gated": false}}})");
  ASSERT_THAT(verb("ci", {"calibrate", "^b$", "--runs=2"}), exits_with(0));
  ASSERT_THAT(on("ci", "push"), exits_with(0));
  fs::remove(folder / "configs/a.json");
  auto const pack = on_remote(".packs").front();
  by_hand("rm " + pack);
  for (auto const& run : std::vector<std::vector<std::string>>{
           {"ci", "--lane=cpu", "--out", folder / "out"}, {"run"}}) {
    auto const failed = verb("new", run);
    EXPECT_THAT(failed, exits_with(1));
    EXPECT_THAT(failed.text(), mentions("a baseline may be missing", pack));
  }
}

TEST_F(a_partial_store, neither_shows_nor_withdraws_a_baseline_that_damage_may_have_changed) {
  pack_two_baselines();
  auto const pack = on_remote(".packs").front();
  by_hand("sed -i '$d' " + pack);
  EXPECT_THAT(on("desk", "pull").errors, mentions(pack));
  for (auto const& asked : std::vector<std::vector<std::string>>{
           {"baseline", "show"}, {"baseline", "withdraw", "^a$", "--reason=x"}}) {
    auto const refused = verb("desk", asked);
    EXPECT_THAT(refused, exits_with(1));
    EXPECT_THAT(refused.errors, mentions(pack, R"(end the pack with the line {"end":true})"));
  }
  by_hand(R"(echo '{"end":true}' >>)" + pack);
  EXPECT_THAT(on("desk", "pull"), exits_with(0));
  EXPECT_THAT(verb("desk", {"baseline", "show"}).output, mentions("accepted by"));
}

TEST_F(a_partial_store, reports_on_the_whole_history_or_not_at_all) {
  pack_two_baselines();
  for (auto const& report : std::vector<std::vector<std::string>>{
           {"show", "a"}, {"export", "--prometheus", "-"}, {"report", "--markdown", "-"}}) {
    SCOPED_TRACE(report.front());
    fs::remove_all(folder / "new");
    EXPECT_THAT(verb("new", {"pull", "--recent"}), exits_with(0));
    auto const refused = verb("new", report, 2, 2, offline);
    EXPECT_THAT(refused, exits_with(2));
    EXPECT_THAT(refused.errors, mentions("only the recent records", "perflane pull --remote URL"));
    EXPECT_EQ(verb("new", report).output, verb("ci", report).output);
    EXPECT_EQ(bytes_in("new"), bytes_in("ci"));
  }
}

TEST_F(a_partial_store, a_command_looks_at_no_file_of_another_benchmark) {
  add_runs("ci", 1);
  ASSERT_THAT(verb("ci", {"calibrate", "--runs=2"}), exits_with(0));
  std::this_thread::sleep_for(std::chrono::milliseconds{2100});  // A folder is trusted from then.
  ASSERT_THAT(verb("ci", {"run"}), exits_with(0));
  fs::resize_file(folder / "ci/b/0.json", 9);
  EXPECT_THAT(verb("ci", {"run"}).errors, Not(mentions("b/0.json")));
  EXPECT_THAT(verb("ci", {"baseline", "show"}).errors, mentions("b/0.json"));
}

}  // namespace
}  // namespace perflane::test
