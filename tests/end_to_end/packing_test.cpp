#include <future>

#include <fmt/format.h>

#include "packing_sandbox.hpp"

namespace perflane::test {
namespace {

using packing = with_packs;

TEST_F(packing, keeps_every_byte_and_few_files_and_takes_no_record_for_withdrawn) {
  add_runs("a", 5, "caf\u00e9 \\u0000");
  EXPECT_EQ(moved("a", "push"), 5);
  EXPECT_THAT(on_remote(".packs"), IsEmpty());
  for (int round = 0; round < 8; ++round) {
    add_runs("b", 3);
    EXPECT_EQ(moved("b", "push"), 3);
  }
  EXPECT_EQ(on_remote("b/").size(), 5);  // FastVideo's gate needs its last five.
  EXPECT_LE(on_remote(".packs").size(), 5);
  expect_nothing_lost();
  EXPECT_EQ(moved("a", "pull"), 24);
  EXPECT_EQ(bytes_in("a"), bytes_in("all"));

  // Neither the store nor the remote's past now shows that the records were ever pushed.
  by_hand("git checkout -q --orphan new", "-f origin HEAD:trunk");
  fs::remove_all(folder / "a/.remote");
  EXPECT_EQ(moved("a", "push"), 0);
}

TEST_F(packing, writes_only_text_of_under_10_mib_and_leaves_other_records_loose) {
  add_runs("a", 1, "the caf\xe9 is in the street where we were");
  add_runs("a", 4, std::string(3U << 20U, 'x'));
  add_runs("a", 5);
  EXPECT_EQ(moved("a", "push"), 10);
  EXPECT_THAT(on_remote("b/0.json"), testing::SizeIs(1));
  EXPECT_THAT(on_remote("b/"), testing::SizeIs(6));
  by_hand(R"sh(test -z "$(find .packs -size +10M)"; echo >checked)sh");
  expect_nothing_lost();
}

TEST_F(packing, a_line_that_is_purged_from_a_pack_stops_counting_and_is_not_pushed_again) {
  add_runs("a", 12);
  EXPECT_EQ(moved("a", "push"), 12);
  EXPECT_EQ(moved("b", "pull"), 12);
  by_hand("sed -i '/no2[.]/d' .packs/*/*; git checkout -q --orphan new", "-f origin HEAD:trunk");
  fs::remove(folder / "all/b/2.json");
  for (auto const* const lane : {"b", "a"}) {
    EXPECT_EQ(moved(lane, "push"), 0);
    EXPECT_THAT(verb(lane, {"pull", "--recent"}), exits_with(0));
    EXPECT_EQ(bytes_in(lane), bytes_in("all"));
    EXPECT_TRUE(fs::exists(folder / lane + "/.withdrawn/b/2.json"));
  }
  expect_nothing_lost();
}

TEST_F(packing, a_purged_record_is_not_pushed_again_under_another_address) {
  by_hand("echo >README");
  add_runs("a", 12);
  EXPECT_EQ(moved("a", "push"), 12);
  EXPECT_EQ(moved("desk", "pull"), 12);
  by_hand("sed -i '/no2[.]/d' .packs/*/*; git reset --soft $(git rev-list --max-parents=0 HEAD)",
          "-f origin HEAD:trunk");
  EXPECT_EQ(moved("desk", "push", {{"PERFLANE_REMOTE", "file://" + repository}}), 0);
}

TEST_F(packing, leaves_files_that_only_look_like_records) {
  by_hand(R"(mkdir evals b; for i in 1 2 3 4 5 6 7 8; do
    echo '{"model_id": "b", "task": '$i'}' >b/task$i.json
    echo '{"model_id": "b", "timestamp": "2020-01-0'$i'T00:00:00Z"}' >evals/$i.json; done)");
  add_runs("a", 12);
  EXPECT_THAT(on("a", "push").errors, mentions("Packed"));
  EXPECT_THAT(on_remote("b/task"), testing::SizeIs(8));
  EXPECT_THAT(on_remote("evals/"), testing::SizeIs(8));
}

TEST_F(packing, a_runner_without_the_old_commits_does_not_push_what_they_removed) {
  add_runs("a", 12);
  EXPECT_EQ(moved("a", "push"), 12);
  by_hand("rm b/11.json");
  EXPECT_THAT(verb("b", {"pull", "--recent"}), exits_with(0));
  fs::copy(folder / "all/b/11.json", folder / "b/b");
  EXPECT_EQ(moved("b", "push"), 0);
}

TEST_F(packing, a_remote_that_is_full_is_packed_before_it_is_sent_more) {
  add_runs("a", 12);
  EXPECT_EQ(moved("a", "push", {{"PERFLANE_LOOSE_RECORDS", "100"}}), 12);
  fs::permissions(folder.write("served/datasets/team/history/hooks/update",
                               "#!/bin/sh\ntest $(git ls-tree -r $3 | wc -l) -le 12\n"),
                  fs::perms::owner_all);
  add_runs("b", 1);
  EXPECT_EQ(moved("b", "push"), 1);
  expect_nothing_lost();
}

TEST_F(packing, a_kill_after_any_step_loses_nothing) {
  add_runs("a", 8);
  EXPECT_EQ(moved("a", "push"), 8);
  add_runs("a", 6);
  EXPECT_EQ(moved("a", "push", {{"PERFLANE_LOOSE_RECORDS", "100"}}), 6);
  auto killing = with_git(R"sh(git "$@" || exit
    case " $* " in *" fetch "* | *" fast-import "* | *" push "*) echo >>steps ;; *) exit ;; esac
    test $(wc -l <steps) != $LAST || kill -9 $PPID)sh");
  int kills = 0;
  for (bool has_ended = false; !has_ended && kills < 40; ++kills) {
    folder.write("steps", "");
    killing["LAST"] = std::to_string(kills + 1);
    has_ended = on("b", "push", killing).exit_code == 0;
    expect_nothing_lost();
  }
  EXPECT_THAT(kills, testing::AllOf(testing::Gt(5), testing::Lt(40)));
  EXPECT_EQ(on_remote("b/").size(), 5);
  EXPECT_FALSE(fs::exists(folder / "b/.withdrawn"));
}

TEST_F(packing, gives_way_to_whatever_lands_first) {
  auto racing = with_git(R"sh(case " $* " in *" push "*) mkdir raced && sh -c "$RIVAL" >&2 ;; esac
                              exec git "$@")sh");
  auto const race = [&](std::string const& rival) {
    add_runs("a", 6);
    EXPECT_EQ(moved("a", "push", {{"PERFLANE_LOOSE_RECORDS", "100"}}), 6);
    add_runs("b", 1);
    racing["RIVAL"] = rival;
    auto errors = on("a", "push", racing).errors;
    EXPECT_TRUE(fs::remove(folder / "raced"));
    std::ignore = moved("b", "push", {{"PERFLANE_LOOSE_RECORDS", "100"}});
    return errors;
  };
  add_runs("a", 2);
  EXPECT_EQ(moved("a", "push"), 2);
  add_runs("b", 2);
  EXPECT_THAT(race("PERFLANE_LOOSE_RECORDS=100 \"$PERFLANE\" push --store b"), mentions("Packed"));
  expect_nothing_lost();
  EXPECT_THAT(race("\"$PERFLANE\" push --store b"), Not(mentions("Packed")));
  expect_nothing_lost();
  std::ignore = race(R"(git clone -q "$PERFLANE_REMOTE" c && cd c && git rm -q b/13.json &&
                        git -c user.name=a -c user.email=a@localhost commit -qm Remove && git push -q)");
  EXPECT_TRUE(fs::remove(folder / "all/b/13.json"));
  expect_nothing_lost();
}

TEST_F(packing, four_lanes_that_push_and_pack_at_once_lose_nothing) {
  for (int round = 0; round < 2; ++round) {
    std::vector<std::future<int>> pushes;
    for (auto const* const lane : {"0", "1", "2", "3"}) {
      add_runs(lane, 5);
      pushes.push_back(
          std::async(std::launch::async, [this, lane] { return moved(lane, "push"); }));
    }
    for (auto& push : pushes) {
      EXPECT_EQ(push.get(), 5);
    }
  }
  EXPECT_THAT(on_remote(".packs"), Not(IsEmpty()));
  expect_nothing_lost();
}

TEST_F(packing, keeps_a_remote_of_the_released_records_whole) {
  fs::copy(SHIPPED_CONFIGS "/../tests/released/store", folder / "all", fs::copy_options::recursive);
  by_hand("cp -r ../all/* .");
  EXPECT_THAT(on("a", "push").errors, mentions("Packed"));
  expect_nothing_lost();
  EXPECT_THAT(verb("b", {"pull", "--recent"}), exits_with(0));
  EXPECT_LT(bytes_in("b").size(), bytes_in("all").size());
  EXPECT_EQ(verb("b", {"baseline", "show"}).output, verb("all", {"baseline", "show"}).output);
}

TEST_F(packing, a_search_finds_every_copy_of_a_secret_and_no_push_brings_it_back) {
  ASSERT_THAT(verb("ci", {"calibrate", "--runs=2"}), exits_with(0));
  auto const file = find_json_files(folder / "ci").back();
  auto leaky = json::parse(read_file(file, 1U << 20U));
  leaky["commit_subject"] = "Log in with hunter2";
  write_output(file, leaky.dump());
  for (int i = 0; i < 6; ++i) {
    ASSERT_THAT(verb("ci", {"run"}), exits_with(0));
  }
  ASSERT_THAT(on("ci", "push").errors, mentions("Packed"));
  EXPECT_THAT(verb("new", {"pull", "--recent"}), exits_with(0));

  // The checkpoint's first line has the subject of a baseline's newest record.
  by_hand(R"(head -n 1 .packs/*/checkpoint.jsonl | grep -q hunter2 || exit 1
             sed -i /hunter2/d .packs/*/*; git checkout -q --orphan new)",
          "-f origin HEAD:trunk");
  for (auto const* const lane : {"new", "ci"}) {
    EXPECT_EQ(moved(lane, "push"), 0);
  }
  EXPECT_THAT(execute({"git", "-C", repository, "log", "--patch", "--text"}).output,
              testing::AllOf(mentions("Renew the checkpoints"), Not(mentions("hunter2"))));
}

TEST_F(packing, a_server_may_refuse_each_request_that_leaves_something_out) {
  add_runs("a", 12);
  EXPECT_EQ(moved("a", "push"), 12);
  by_hand("rm b/11.json");
  auto refusing =
      with_git(R"sh(case " $* " in *" $REFUSED "*) echo no | tee refused >&2; exit 1;; esac
                                exec git "$@")sh");
  for (std::string const option : {"--depth=1", "--filter=blob:none", "--unshallow", "--stdin"}) {
    SCOPED_TRACE(option);
    refusing["REFUSED"] = option;
    auto const lane = "with" + option;
    // Only the old commits tell that the second of these was removed.
    for (auto const* const file : {"/b/10.json", "/b/11.json"}) {
      folder.write(lane + file, read_file(folder / "all" + file, 1U << 20U));
    }
    EXPECT_EQ(moved(lane, "pull", refusing), 10);
    EXPECT_EQ(bytes_in(lane).size(), 11);
    EXPECT_TRUE(fs::remove(folder / "refused"));
  }
}

TEST_F(packing, names_a_count_that_is_none) {
  for (auto const* const count : {"0", "4k", "-1"}) {
    auto const refused = on("a", "push", {{"PERFLANE_LOOSE_RECORDS", count}});
    EXPECT_THAT(refused, exits_with(2));
    EXPECT_THAT(refused.errors, mentions("PERFLANE_LOOSE_RECORDS", count));
  }
}

}  // namespace
}  // namespace perflane::test
