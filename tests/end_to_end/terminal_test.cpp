// Help, the version, and what differs between a terminal and a pipe.

#include <regex>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sandbox.hpp"
#include "support/text.hpp"

namespace perflane::test {
namespace {

class at_the_prompt : public sandbox {
 protected:
  /// All that a terminal is sent. script(1) provides one.
  [[nodiscard]] std::string on_terminal(std::string const& words, variables extra = {}) const {
    extra["PROGRAM"] = built_command;
    return execute({"script", "--quiet", "--command", R"("$PROGRAM" )" + words, "/dev/null"}, extra)
        .output;
  }

  /// Checks the help of each verb below `path`, and gives their number.
  // NOLINTNEXTLINE(misc-no-recursion): verbs nest two deep.
  [[nodiscard]] int check_verbs_below(std::vector<std::string> const& path) const {
    auto const help = help_of(path);
    int count = 0;
    bool lists_verbs = false;
    for (auto const& line : split(help, '\n')) {
      std::smatch verb;
      if (!line.starts_with(' ')) {
        lists_verbs = !std::regex_search(lower_case(line), std::regex{"^(option|positional)"});
      } else if (lists_verbs && std::regex_search(line, verb, std::regex{"^  ([a-z-]+)  "})) {
        auto below = path;
        below.push_back(verb[1]);
        check_example(below);
        count += 1 + check_verbs_below(below);
      }
    }
    return count;
  }

 private:
  [[nodiscard]] std::string help_of(std::vector<std::string> path) const {
    path.emplace_back("--help");
    auto const shown = perflane(path);
    EXPECT_EQ(shown.exit_code, 0) << shown.text();
    return shown.output;
  }

  /// It must be of this verb, and use only options that the help lists above it.
  void check_example(std::vector<std::string> const& path) const {
    auto const help = help_of(path);
    auto const start = help.find(fmt::format("Example: perflane {}", fmt::join(path, " ")));
    ASSERT_NE(start, std::string::npos) << help;
    auto const example = help.substr(start, help.find('\n', start) - start);
    for (auto const& word : split(example, ' ')) {
      if (word.starts_with("--")) {
        EXPECT_THAT(help.substr(0, start), HasSubstr(word.substr(0, word.find('=')))) << example;
      }
    }
  }
};

TEST_F(at_the_prompt, the_version_is_the_projects) {
  auto const shown = perflane({"--version"});
  EXPECT_EQ(shown.exit_code, 0);
  EXPECT_EQ(shown.output, "perflane " PERFLANE_VERSION "\n");
}

TEST_F(at_the_prompt, every_verb_has_help_with_an_example) { EXPECT_GE(check_verbs_below({}), 16); }

TEST_F(at_the_prompt, a_terminal_gets_colour_and_progress) {
  add_config("a");
  add_config("b", R"({"thresholds": {"default": {"min_tflops": 1000}}})");
  EXPECT_THAT(on_terminal("run"),
              mentions("] 1/2 a", "] 2/2 b", "\x1b[33mCALIBRATION_NEEDED\x1b[0m",
                       "\x1b[31mREGRESSION\x1b[0m"));
  EXPECT_THAT(on_terminal("run nothing"), mentions("\x1b[31merror:\x1b[0m"));
  EXPECT_THAT(on_terminal("run", {{"NO_COLOR", "1"}}),
              testing::AllOf(HasSubstr("] 1/2 a"), Not(HasSubstr("\x1b[0m"))));
  EXPECT_THAT(on_terminal("run", {{"TERM", "dumb"}}),
              testing::AllOf(HasSubstr("REGRESSION"), Not(HasSubstr("\x1b"))));
}

TEST_F(at_the_prompt, one_long_benchmark_shows_its_runs_and_its_pairs) {
  add_config("a");
  EXPECT_THAT(on_terminal("calibrate"),
              mentions("1/1 a, run 2 of at most 7", "1/1 a, run 3 of at most 7, up to"));
  for (auto const* const side : {"base", "head"}) {
    fs::create_directories(folder.path() / side / "libexec/perflane");
    fs::copy(SCRIPTED_WORKER, folder.path() / side / "libexec/perflane");
    fs::create_directories(folder.path() / side / "share/perflane");
    fs::copy(folder / "configs", folder.path() / side / "share/perflane/configs",
             fs::copy_options::recursive);
  }
  EXPECT_THAT(on_terminal(R"(ab "$BASE" "$HEAD" --max-pairs=9)",
                          {{"BASE", folder / "base"}, {"HEAD", folder / "head"}}),
              mentions("1/1 a, pair 3 of at most 9, up to"));
}

TEST_F(at_the_prompt, a_first_run_with_a_remote_is_told_to_pull) {
  add_config("a");
  EXPECT_THAT(perflane({"run"}).output, mentions("Run `perflane calibrate`"));
  EXPECT_THAT(perflane({"run"}, {{"PERFLANE_REMOTE", folder / "team.git"}}).output,
              mentions("Run `perflane pull` for the team's baselines, or `perflane calibrate`"));
}

TEST_F(at_the_prompt, a_long_command_tells_a_terminal_and_a_log_the_time_left) {
  for (auto const* const id : {"a", "b", "c"}) {
    add_config(id, R"({"run_config": {"num_warmup_runs": 0, "num_measurement_runs": 1}})");
  }
  EXPECT_THAT(perflane({"run"}).text(), Not(HasSubstr("2/3")));

  // Each benchmark seems to take at least 40 s.
  variables const slow{{"LD_PRELOAD", BUILD_DIR "/tests/stand_ins/libstand_in_clock.so"},
                       {"ASAN_OPTIONS", "verify_asan_link_order=0"},
                       {"CLOCK_SPEED", "40"},
                       {"SCRIPTED_PAUSE_S", "1"}};
  auto const* const line = "2/3 b, about [0-9]+ min [0-9]+ s left";
  EXPECT_THAT(perflane({"run", "--json"}, slow).errors, testing::ContainsRegex(line));
  EXPECT_THAT(on_terminal("run", slow), testing::ContainsRegex(line));
}

TEST_F(at_the_prompt, a_terminal_gets_sentences_wrapped_but_not_tables_or_commands) {
  add_config("a");
  ASSERT_THAT(perflane({"calibrate"}), exits_with(0));
  variables const slow{{"SCRIPTED_RATE", "50"}, {"NO_COLOR", "1"}, {"PROGRAM", built_command}};
  auto const shown =
      execute({"script", "--quiet", "--command", R"(stty cols 60; "$PROGRAM" run)", "/dev/null"},
              slow)
          .output;
  auto const reason = shown.find("REGRESSION: a: ");
  ASSERT_NE(reason, std::string::npos) << shown;
  EXPECT_THAT(shown.find('\r', reason) - reason, testing::AllOf(testing::Gt(45), testing::Le(60)));
  EXPECT_THAT(shown, testing::ContainsRegex("BENCHMARK[A-Z ]+CHANGE"));
  EXPECT_THAT(shown, mentions("\n    ", "`perflane baseline accept '^a$' --reason TEXT`"));
  EXPECT_THAT(perflane({"run"}, slow).output,
              testing::ContainsRegex("\nREGRESSION: a: [^\n]+limit 95 TFLOPS"));
}

TEST_F(at_the_prompt, a_pipe_or_a_file_gets_neither) {
  add_config("a");
  auto const piped = perflane({"run"}).text();
  EXPECT_THAT(piped, mentions("CALIBRATION_NEEDED"));
  EXPECT_THAT(piped, Not(testing::AnyOf(HasSubstr("\x1b"), HasSubstr("\r"), HasSubstr("1/1 a"))));

  EXPECT_THAT(on_terminal(R"(run >"$TABLE")", {{"TABLE", folder / "table"}}), mentions("] 1/1 a"));
  EXPECT_THAT(read_file(folder / "table", 1U << 20U),
              testing::AllOf(HasSubstr("CALIBRATION_NEEDED"), Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace perflane::test
