#include <random>

#include "background.hpp"
#include "remote_sandbox.hpp"

namespace perflane::test {
namespace {

/// The remote is served on loopback, and wants `token` as the password.
class sharing_over_http : public with_a_remote {
 protected:
  sharing_over_http() { add_record("a", "one.json", 1); }

  void TearDown() override {
    EXPECT_FALSE(fs::exists(folder / "served/leaked"));
    for (auto const& entry : fs::recursive_directory_iterator{folder.path()}) {
      if (entry.is_regular_file() && entry.path().filename() != "token") {
        EXPECT_THAT(read_file(entry.path(), 1U << 24U), Not(mentions(token))) << entry;
      }
    }
  }

  std::string const token = "hf_$x 'y%s" + std::to_string(std::random_device{}());
  loopback_server server{{"python3", GIT_SERVER, folder / "served"},
                         {.variables = {{"PASSWORD", token}}}};
  std::string const site = server.url();
};

TEST_F(sharing_over_http, sends_the_token_and_shows_it_nowhere) {
  settings["PERFLANE_REMOTE"] = site + "/datasets/team/history";
  folder.write("home/.gitconfig", "[credential]\nhelper = store\n");
  auto const traced =
      on("a", "push", {{"PERFLANE_REMOTE_TOKEN", token}, {"GIT_TRACE", folder / "trace"}});
  EXPECT_EQ(traced.exit_code, 0) << traced.text();
  EXPECT_THAT(traced.text(), Not(mentions(token)));
  EXPECT_EQ(moved("b", "pull", {{"PERFLANE_REMOTE_TOKEN", token}}), 1);
  EXPECT_FALSE(fs::exists(folder / "home/.git-credentials"));
}

TEST_F(sharing_over_http, names_the_variable_for_a_missing_or_a_wrong_token) {
  settings["PERFLANE_REMOTE"] = site + "/datasets/team/history";
  auto const without = on("a", "push");
  EXPECT_EQ(without.exit_code, 1);
  EXPECT_THAT(without.errors, mentions("set PERFLANE_REMOTE_TOKEN"));
  auto const wrong = on("a", "push", {{"PERFLANE_REMOTE_TOKEN", "qzx7"}});
  EXPECT_THAT(wrong.errors, mentions("refused the token", "not accepted: x-access-token:***"));
  EXPECT_THAT(wrong.text(), Not(mentions("qzx7")));
}

TEST_F(sharing_over_http, reaches_a_hugging_face_dataset_with_its_token) {
  settings["PERFLANE_REMOTE"] = "hf://datasets/team/history";
  settings["HF_ENDPOINT"] = site + "/";
  EXPECT_THAT(on("a", "push").errors, mentions("set HF_TOKEN"));
  EXPECT_EQ(moved("a", "push", {{"HF_TOKEN", token + "\r\n"}}), 1);
  folder.write("home/.cache/huggingface/token", token + "\n");
  EXPECT_EQ(moved("b", "pull"), 1);
}

TEST_F(sharing_over_http, keeps_the_hugging_face_token_from_other_remotes) {
  settings["PERFLANE_REMOTE"] = site + "/datasets/team/history";
  EXPECT_EQ(on("a", "pull", {{"HF_TOKEN", token}}).exit_code, 1);
}

}  // namespace
}  // namespace perflane::test
