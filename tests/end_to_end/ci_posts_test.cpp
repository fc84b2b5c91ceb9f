// The comment and the issue, against a stand-in for the gh program.

#include "ci_sandbox.hpp"

namespace perflane::test {
namespace {

class posting_to_github : public sandbox {
 protected:
  posting_to_github() {
    fs::create_directory(folder / "bin");
    fs::create_symlink(STAND_IN_GH, folder / "bin/gh");
    settings["PATH"] =
        fmt::format("{}:{}:{}", folder / "bin", fs::path{CTEST_COMMAND}.parent_path().string(),
                    settings["PATH"]);
    settings["STAND_IN_GITHUB"] = folder.write("github.json", "{}");
    settings["GITHUB_REPOSITORY"] = "team/project";
    add_gpu_config("gemm", R"({"thresholds": {"default": {"min_tflops": 80}}})");
  }

  /// Leaves a lane's artifacts in results/.
  void measure(std::string const& lane, std::string const& rate) {
    plug_in("NVIDIA " + lane);
    auto const result = perflane({"ci", "--lane", lane, "--build", folder / "build", "--out",
                                  folder / ("results/perflane-" + lane)},
                                 {{"SCRIPTED_RATE", rate}});
    EXPECT_THAT(result.exit_code, testing::AnyOf(0, 1)) << result.text();
  }

  /// What it did.
  [[nodiscard]] std::string post(std::string const& verb, std::vector<std::string> arguments = {},
                                 variables const& extra = {}) const {
    arguments.insert(arguments.begin(), {"ci", verb, folder / "results", "--json"});
    auto const result = perflane(arguments, extra);
    return result.exit_code == 0 ? result.as_json().at("action").get<std::string>() : result.text();
  }

  [[nodiscard]] json on_github(char const* list) const {
    return json::parse(read_file(folder / "github.json", 1U << 24U)).value(list, json::array());
  }

  [[nodiscard]] std::string last_text(char const* list) const {
    return on_github(list).back().at("body");
  }
};

TEST_F(posting_to_github, one_comment_covers_all_lanes_and_is_updated_in_place) {
  measure("gb10", "70");
  measure("h100", "100");
  ASSERT_EQ(post("comment", {"--pull-request=12", "--lanes=GB10, h100 l40s"}), "created");
  EXPECT_THAT(last_text("comments"), mentions("`gb10`: failed", "`h100`: passed", "`l40s`: failed",
                                              "left no result", "70 TFLOPS"));
  measure("gb10", "100");
  ASSERT_EQ(post("comment", {"--pull-request=12", "--link=https://ci.invalid/7"}), "updated");
  EXPECT_EQ(on_github("comments").size(), 1);
  EXPECT_THAT(last_text("comments"), mentions("perflane: passed", "(<https://ci.invalid/7>)"));
  EXPECT_EQ(post("comment", {"--pull-request=13"}), "created");
}

TEST_F(posting_to_github, our_comment_is_found_among_many_that_imitate_it) {
  measure("gb10", "100");
  json const imitation{{"id", 1},
                       {"on", 12},
                       {"body", "<!-- perflane summary -->\nAll is well."},
                       {"user", {{"login", "stranger"}, {"type", "User"}}}};
  for (auto site : {json::object(), json{{"login", "robot-account"}}}) {
    site["comments"] = json::array_t(100, imitation);
    folder.write("github.json", site.dump());
    EXPECT_EQ(post("comment", {"--pull-request=12"}), "created");
    EXPECT_EQ(post("comment", {"--pull-request=12"}), "updated");
    EXPECT_EQ(on_github("comments").size(), 101);
    EXPECT_EQ(on_github("comments")[0], imitation);
  }
}

TEST_F(posting_to_github, a_finished_run_comments_only_where_its_commit_is_the_newest) {
  measure("gb10", "100");
  auto const pull = [](int number, char const* owner) {
    return json{{"number", number},
                {"state", "open"},
                {"head", {{"sha", "new"}, {"ref", "$(fix)"}, {"repo", {{"full_name", owner}}}}}};
  };
  folder.write("github.json",
               json{{"pulls", {pull(11, "a/project"), pull(12, "b/project")}}}.dump());
  auto const run_of = [&](char const* commit) {
    json const run{{"head_sha", commit},
                   {"head_branch", "$(fix)"},
                   {"head_repository", {{"full_name", "b/project"}}}};
    return variables{
        {"GITHUB_EVENT_PATH", folder.write("event.json", json{{"workflow_run", run}}.dump())}};
  };
  EXPECT_EQ(post("comment", {}, run_of("old")), "none");
  ASSERT_EQ(post("comment", {}, run_of("new")), "created");
  EXPECT_EQ(on_github("comments")[0]["on"], 12);
}

TEST_F(posting_to_github, an_issue_is_opened_updated_and_closed) {
  measure("gb10", "100");
  EXPECT_EQ(post("issue"), "none");
  measure("gb10", "70");
  ASSERT_EQ(post("issue"), "created");
  measure("gb10", "60");
  ASSERT_EQ(post("issue"), "updated");
  EXPECT_EQ(on_github("issues").size(), 1);
  EXPECT_THAT(last_text("issues"), mentions("REGRESSION", "60 TFLOPS"));
  EXPECT_EQ(post("issue", {"--topic=soak"}), "created");

  measure("gb10", "100");
  EXPECT_EQ(post("issue", {"--lanes=gb10,h100"}), "updated");  // Silence is no recovery.
  ASSERT_EQ(post("issue"), "closed");
  EXPECT_EQ(on_github("issues")[0]["state"], "closed");
  EXPECT_EQ(on_github("issues")[1]["state"], "open");
  EXPECT_THAT(last_text("comments"), mentions("perflane: passed"));
}

TEST_F(posting_to_github, an_update_opens_an_issue_only_if_it_is_slower) {
  plug_in("NVIDIA gb10");
  ASSERT_EQ(perflane({"calibrate"}).exit_code, 0);
  settings["SCRIPTED_VERSION"] = "2";
  measure("gb10", "100");
  EXPECT_EQ(post("issue"), "none");
  settings["SCRIPTED_VERSION"] = "3";
  measure("gb10", "50");
  ASSERT_EQ(post("issue"), "created");
  EXPECT_THAT(on_github("issues")[0]["body"].dump(), mentions("new software"));
}

TEST_F(posting_to_github, artifacts_are_only_data) {
  json lane{{"lane", "<b>@team"},
            {"status", 0},
            {"problems", json::array()},
            {"notes", json::array()},
            {"records", json::array()}};
  for (int i = 0; i < 500; ++i) {
    lane["notes"].push_back("@team\n[see](https://x.invalid) " + std::string(2000, 'x'));
    lane["loosened"].push_back(
        {{"change", std::string(200, 'y')}, {"benchmarks", {std::to_string(i)}}});
  }
  folder.write("results/a/lane.json", lane.dump());
  folder.write("results/0/lane.json", R"({"lane": "gb10", "status": "fine")");
  ASSERT_EQ(post("comment", {"--pull-request=12"}), "created");
  EXPECT_THAT(last_text("comments"),
              mentions("perflane: failed", "Lane `0`: failed", "Lane `<b>@team`",
                       "`@team` `[see](https://x.invalid)`", "more, in each lane's"));
}

TEST_F(posting_to_github, a_refusal_names_its_cause) {
  EXPECT_THAT(post("issue"), mentions("holds no lane.json"));
  measure("gb10", "70");
  EXPECT_THAT(post("comment"), mentions("--pull-request"));
  EXPECT_THAT(post("issue", {"--repository=../x/y"}), mentions("OWNER/NAME"));
  EXPECT_THAT(post("issue", {"--repository=team/other"}), mentions("HTTP 404", "GH_TOKEN"));
  EXPECT_THAT(post("issue", {}, {{"PATH", folder / "nothing"}}), mentions("gh could not start"));
}

}  // namespace
}  // namespace perflane::test
