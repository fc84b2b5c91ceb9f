#include <future>

#include "remote_sandbox.hpp"

namespace perflane::test {
namespace {

class sharing : public with_a_remote {
 protected:
  void set_hook(std::string const& name, std::string const& script) const {
    fs::permissions(
        folder.write("served/datasets/team/history/hooks/" + name, "#!/bin/sh\n" + script + "\n"),
        fs::perms::owner_all);
  }
};

TEST_F(sharing, a_baseline_reaches_a_fresh_store_and_local_runs_stay_ineligible) {
  add_config("a");
  add_config("b");
  ASSERT_EQ(perflane({"calibrate", "--runs", "2"}).exit_code, 0);
  EXPECT_THAT(perflane({"push"}).output, mentions("Pushed 8 new record(s)"));
  EXPECT_EQ(moved("store", "push"), 0);
  EXPECT_THAT(commits(), ElementsAre(mentions("Add 8 records: cpu, local")));

  auto const sent = stored_records();
  fs::remove_all(folder / "store");
  EXPECT_THAT(perflane({"pull"}).output, mentions("Pulled 8 new record(s)"));
  EXPECT_EQ(moved("store", "pull"), 0);
  EXPECT_EQ(stored_records(), sent);
  auto const run = perflane({"run", "^a$", "--json", "--require-baseline"}).as_json().at(0);
  EXPECT_EQ(run["comparison_status"], "PASS");
  EXPECT_EQ(run["baseline_timestamps"].size(), 2);
}

TEST_F(sharing, eight_lanes_at_once_each_make_one_commit_and_lose_nothing) {
  std::vector<double> expected;
  std::vector<std::future<int>> pushes;
  for (int lane = 0; lane < 8; ++lane) {
    // One name is the same in every lane, and so is the file's size.
    for (auto const& name : {std::string{"same"}, "own" + std::to_string(lane)}) {
      add_record(std::to_string(lane), "b/" + name + ".json",
                 expected.emplace_back(10 + expected.size()));
    }
  }
  pushes.reserve(8);
  for (int lane = 0; lane < 8; ++lane) {
    pushes.push_back(std::async(std::launch::async,
                                [this, lane] { return moved(std::to_string(lane), "push"); }));
  }
  for (auto& push : pushes) {
    EXPECT_EQ(push.get(), 2);
  }
  EXPECT_EQ(commits().size(), 8);
  for (auto const* const lane : {"0", "7"}) {
    EXPECT_EQ(moved(lane, "pull"), 14);
    EXPECT_EQ(latencies_in(lane), expected);
    EXPECT_EQ(moved(lane, "push"), 0);
  }
}

TEST_F(sharing, follows_the_upload_policy) {
  add_record("a", "good.json", 1);
  add_record("a", "bad.json", 2, false);
  EXPECT_EQ(moved("a", "push", {{"PERF_UPLOAD_POLICY", "never"}}), 0);
  auto const misspelt = on("a", "push", {{"PERF_UPLOAD_POLICY", "passs"}});
  EXPECT_EQ(misspelt.exit_code, 2);
  EXPECT_THAT(misspelt.errors, mentions("PERF_UPLOAD_POLICY", "passs"));
  EXPECT_THAT(commits(), IsEmpty());

  EXPECT_EQ(on("a", "push", {{"PERF_UPLOAD_POLICY", " Pass "}}).as_json()["held_back"], 1);
  EXPECT_EQ(moved("b", "pull"), 1);
  EXPECT_THAT(latencies_in("b"), ElementsAre(1));
  EXPECT_EQ(moved("a", "push", {{"PERF_UPLOAD_POLICY", "always"}}), 1);
}

TEST_F(sharing, a_refused_push_gives_up_and_keeps_the_records_for_next_time) {
  add_record("a", "one.json", 1);
  set_hook("pre-receive", "echo >>tries; echo closed for repairs; exit 1");
  auto const refused = on("a", "push");
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.errors, mentions("closed for repairs", "the next push sends them"));
  EXPECT_EQ(fs::file_size(repository + "/tries"), 3);

  set_hook("pre-receive", "exit 0");
  add_record("a", "two.json", 2);
  EXPECT_EQ(moved("a", "push"), 2);
}

TEST_F(sharing, a_push_whose_answer_is_lost_is_not_made_twice) {
  add_record("a", "one.json", 1);
  set_hook("reference-transaction", R"(test "$1" != committed || kill -9 $PPID)");
  EXPECT_EQ(moved("a", "push"), 1);
  EXPECT_EQ(commits().size(), 1);
}

TEST_F(sharing, a_record_that_was_taken_off_the_remote_is_set_aside_and_not_pushed_again) {
  add_record("a", "b/wrong.json", 1);
  add_record("a", "b/right.json", 2);
  EXPECT_EQ(moved("a", "push"), 2);
  by_hand("rm b/wrong.json");
  EXPECT_EQ(moved("a", "push"), 0);
  EXPECT_THAT(on("a", "pull").errors, mentions("removed or changed", "b/wrong.json"));
  EXPECT_THAT(latencies_in("a"), ElementsAre(2));
  EXPECT_THAT(latencies_in("a/.withdrawn"), ElementsAre(1));
}

TEST_F(sharing, only_records_travel_and_their_names_and_bytes_are_kept) {
  std::string const odd = "-a \"b\"\\/caf\u00e9\n$(x).json";
  std::string const bytes = "{\"model_id\": \"b\",\r\n \"latency\": 1}\r\n";
  folder.write("a/" + odd, bytes);
  folder.write("a/broken.json", "{");
  folder.write("a/notes.txt", "private");
  folder.write("home/.gitconfig", "[core]\nautocrlf = input\n");
  EXPECT_EQ(moved("a", "push"), 1);
  by_hand(
      "echo >README.md; mkdir .hidden; echo 1 >.hidden/x.json; ln -s README.md link.json; "
      "echo 'version https://git-lfs.github.com/spec/v1' >large.json");

  EXPECT_THAT(on("b", "pull").errors, mentions("large.json", "LFS"));
  EXPECT_THAT(find_json_files(folder / "b"), ElementsAre(folder / ("b/" + odd)));
  EXPECT_EQ(read_file(folder / ("b/" + odd), 100), bytes);
  EXPECT_FALSE(fs::exists(folder / "b/.hidden") || fs::exists(folder / "b/README.md"));
}

TEST_F(sharing, a_newer_record_is_pulled_once_and_refused_by_name) {
  by_hand(R"(echo '{"model_id": "b", "perflane_schema": 2}' >newer.json)");
  EXPECT_EQ(moved("a", "pull"), 1);
  auto const again = on("a", "pull");
  EXPECT_EQ(again.as_json()["pulled"], 0);
  EXPECT_THAT(again.errors, mentions("newer.json", "upgrade perflane"));
}

TEST_F(sharing, a_damaged_cache_is_made_again) {
  add_record("a", "one.json", 1);
  EXPECT_EQ(moved("a", "push"), 1);
  for (auto const* const damage : {"objects", "HEAD"}) {
    for (auto const& entry : fs::directory_iterator{folder / "a/.remote"}) {
      if (entry.is_directory()) {
        fs::remove_all(entry.path() / damage);
      }
    }
    add_record("a", std::string{damage} + ".json", static_cast<double>(1 + commits().size()));
    EXPECT_EQ(moved("a", "push"), 1);
  }
}

TEST_F(sharing, names_what_is_wrong_with_a_remote) {
  auto const pull_from = [&](std::string const& remote) {
    return on("a", "pull", {{"PERFLANE_REMOTE", remote}});
  };
  EXPECT_THAT(pull_from("").errors, mentions("--remote", "PERFLANE_REMOTE"));
  EXPECT_THAT(pull_from("hf://team/history").errors, mentions("hf://datasets/OWNER/NAME"));
  auto const missing = pull_from(folder / "nowhere");
  EXPECT_EQ(missing.exit_code, 1);
  EXPECT_THAT(missing.errors, mentions("nowhere"));
  for (auto const* const user : {"lane:s3/cret", "ghp_s3cret"}) {
    auto const exposed = pull_from(std::string{"http://"} + user + "@127.0.0.1:1/history");
    EXPECT_EQ(exposed.exit_code, 2);
    EXPECT_THAT(exposed.text(),
                testing::AllOf(mentions("PERFLANE_REMOTE_TOKEN"), Not(mentions("cret"))));
  }
}

}  // namespace
}  // namespace perflane::test
