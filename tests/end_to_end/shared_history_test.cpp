// Several machines that share one history through a remote.

#include <random>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "remote_sandbox.hpp"

namespace perflane::test {
namespace {

/// Machines with a store each, and one benchmark whose time and library are in the environment.
class a_team : public with_a_remote {
 protected:
  a_team() {
    folder.write("configs/a.sh", R"(echo "{\"perflane_schema\": 1, \"model_id\": \"a\",
      \"software_profile\": {\"library\": \"$LIBRARY\"},
      \"metrics\": {\"time_s\": {\"value\": $COST, \"unit\": \"s\", \"better\": \"lower\"}}}")");
    add_config("a", R"({"workload_id": "command",
                        "params": {"command": ["sh", "a.sh"], "results": "stdout"}})");
    settings["LIBRARY"] = "0";
  }

  [[nodiscard]] command_result at(std::string const& machine, std::vector<std::string> arguments,
                                  double cost = 1, variables extra = {}) const {
    extra.insert({{"PERFLANE_STORE", folder / machine}, {"COST", fmt::to_string(cost)}});
    return perflane(std::move(arguments), extra);
  }

  void succeed(std::string const& machine, std::vector<std::string> const& arguments,
               double cost = 1) const {
    auto const result = at(machine, arguments, cost);
    EXPECT_EQ(result.exit_code, 0) << result.text();
  }

  void rewrite_remote(std::string const& script) const {
    auto const result = execute({"sh", "-c",
                                 R"(rm -rf "$2" && git clone -q "$1" "$2" && cd "$2" &&
                                    git config user.name t && git config user.email t@t && )" +
                                     script + " && git push -qf",
                                 "sh", repository, folder / "clone"});
    EXPECT_EQ(result.exit_code, 0) << result.text();
  }

  [[nodiscard]] std::vector<fs::path> baseline_files(std::string const& machine) const {
    auto files =
        fs::exists(folder / machine) ? find_json_files(folder / machine) : std::vector<fs::path>{};
    std::erase_if(files, [](fs::path const& file) {
      return !file.parent_path().filename().string().starts_with("baseline-");
    });
    return files;
  }

  std::vector<std::string> const calibrate{"calibrate", "--runs=2"};
  std::vector<std::string> const accept{"baseline", "accept", "^a$", "--runs=2", "--reason=x"};
};

TEST_F(a_team, keeps_its_baseline_when_a_colleague_calibrates_a_slow_branch_first) {
  succeed("desk", calibrate, 2);
  EXPECT_EQ(at("desk", calibrate, 2, {{"LIBRARY", "1"}}).exit_code, 0);
  succeed("ci", calibrate);
  succeed("ci", {"push"});
  EXPECT_THAT(at("desk", {"push"}).errors,
              mentions("4 record(s) set a baseline in ignorance of the team's"));
  succeed("ci", {"pull"});
  EXPECT_EQ(at("ci", {"run"}, 2).exit_code, 1);
  EXPECT_EQ(at("desk", {"run"}, 2).exit_code, 1);
  EXPECT_EQ(at("ci", {"run"}, 2, {{"LIBRARY", "1"}}).exit_code, 1);
  EXPECT_EQ(baseline_files("desk/.withdrawn").size(), 4);
}

TEST_F(a_team, seeds_no_update_that_is_slower_though_within_a_wide_limit) {
  succeed("ci", calibrate);
  auto const slower = at("ci", calibrate, 1.08, {{"LIBRARY", "1"}});
  EXPECT_EQ(slower.exit_code, 1);
  EXPECT_THAT(slower.output, mentions("not seeded", "8.0% worse"));
}

TEST_F(a_team, refuses_an_accept_that_another_has_overtaken) {
  succeed("ci", calibrate);
  succeed("ci", {"push"});
  succeed("desk", {"pull"});
  succeed("ci", accept, 2);
  succeed("ci", accept, 3);
  succeed("ci", {"push"});
  succeed("desk", accept, 0.5);
  EXPECT_EQ(at("desk", {"push"}).exit_code, 1);
  succeed("desk", accept, 0.5);
  succeed("desk", {"push"});
  succeed("ci", {"pull"});
  EXPECT_EQ(at("ci", {"run"}).exit_code, 1);
}

TEST_F(a_team, may_withdraw_its_seeds_and_calibrate_again_in_one_push) {
  succeed("ci", calibrate, 2);
  succeed("ci", {"push"});
  succeed("ci", {"baseline", "withdraw", "^a$", "--reason=x"});
  succeed("ci", calibrate);
  succeed("ci", {"push"});
  succeed("new", {"pull"});
  EXPECT_THAT(at("new", {"run"}, 2).output, mentions("REGRESSION"));
}

TEST_F(a_team, is_not_sent_a_record_that_has_lost_its_values) {
  succeed("ci", calibrate);
  succeed("ci", {"push"});
  auto const file = baseline_files("ci").at(0);
  auto damaged = json::parse(read_file(file, 1U << 20U));
  damaged["metrics"] = json::object();
  write_output(file, damaged.dump());
  std::ignore = at("ci", {"push"});
  succeed("new", {"pull"});
  succeed("new", {"run"});
}

TEST_F(a_team, drops_an_accept_that_the_remote_reverts_or_purges) {
  succeed("ci", calibrate);
  succeed("ci", {"push"});
  for (auto const* const removal : {"git revert --no-edit HEAD", "git reset --hard HEAD^"}) {
    succeed("ci", accept, 2);
    succeed("ci", {"push"});
    rewrite_remote(removal);
    succeed("ci", {"push", "--remote", repository + "/"});
    succeed("ci", {"push"});
    EXPECT_THAT(at("ci", {"pull"}).errors, mentions("removed or changed on the remote"));
    EXPECT_EQ(at("ci", {"run"}, 2).exit_code, 1);
    succeed("ci", {"push"});
    succeed("new", {"pull"});
    EXPECT_EQ(baseline_files("new").size(), 2);
  }
}

TEST_F(a_team, does_not_follow_a_remote_that_has_been_emptied) {
  succeed("ci", calibrate);
  succeed("ci", {"push"});
  rewrite_remote("git rm -qr . && git commit -qm Empty");
  for (auto const* const verb : {"pull", "push"}) {
    auto const result = at("ci", {verb});
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.errors, mentions("no longer holds any record"));
  }
  EXPECT_THAT(at("ci", {"run"}, 2).output, mentions("REGRESSION"));
}

TEST_F(a_team, mends_a_damaged_baseline_with_a_pull) {
  succeed("ci", calibrate);
  succeed("ci", {"push"});
  auto const file = baseline_files("ci").at(0);
  fs::resize_file(file, 10);
  EXPECT_THAT(at("ci", {"run"}).output, mentions("INFRA_ERROR", file.filename().string()));
  EXPECT_THAT(at("ci", {"pull"}).errors, mentions("is restored"));
  succeed("ci", {"run"});
}

TEST_F(a_team, has_all_of_a_batch_or_none_whenever_calibration_is_killed) {
  for (int milliseconds = 20; milliseconds < 400; milliseconds += 13) {
    auto const machine = "killed-" + std::to_string(milliseconds);
    std::ignore = execute({"timeout", "--signal=KILL", fmt::to_string(milliseconds / 1000.0),
                           built_command, "calibrate"},
                          {{"PERFLANE_STORE", folder / machine}, {"COST", "1"}});
    EXPECT_THAT(baseline_files(machine).size(), testing::AnyOf(0, 3));
  }
}

/// Plays random steps on three machines whose clocks are a year apart. The code takes 1 s, and a
/// person may let 2 s stand. Twice the slowest time that stands must never pass. Pushes may pack
/// the remote, and pulls may leave its packs there or be killed.
class a_random_team : public a_team, public testing::WithParamInterface<int> {
 protected:
  /// What a store may have heard of. A batch of 2 s is known by the file that its verb printed.
  struct knowledge {
    std::set<std::string> slow_batches;
    std::set<std::string> withdrawn;

    void learn(knowledge const& other) {
      slow_batches.insert(other.slow_batches.begin(), other.slow_batches.end());
      withdrawn.insert(other.withdrawn.begin(), other.withdrawn.end());
    }
  };

  struct member {
    std::string name;
    int skew_days = 0;
    int library = 0;
    bool has_team_baseline = false;
    knowledge heard;
  };

  [[nodiscard]] variables setting_of(member const& machine, double cost) const {
    return {{"PERFLANE_STORE", folder / machine.name},
            {"COST", fmt::to_string(cost)},
            {"LIBRARY", std::to_string(machine.library)},
            {"LD_PRELOAD", BUILD_DIR "/tests/stand_ins/libstand_in_clock.so"},
            {"ASAN_OPTIONS", "verify_asan_link_order=0"},
            {"CLOCK_SKEW_S", std::to_string(86'400 * machine.skew_days)}};
  }

  command_result step(member const& machine, std::vector<std::string> const& arguments,
                      double cost = 1, char const* source = "local") {
    auto setting = setting_of(machine, cost);
    setting["PERF_RUN_SOURCE"] = source;
    auto result = perflane(arguments, setting);
    log += fmt::format("{}, library {}, {} s, {}: {} gave {}\n", machine.name, machine.library,
                       cost, source, fmt::join(arguments, " "), result.exit_code);
    return result;
  }

  void set_baseline(member& machine, std::vector<std::string> verb, double cost) {
    verb.emplace_back("--json");
    auto const result = step(machine, verb, cost);
    // Before it has pulled, a machine's seeds are no word of the team's.
    bool const is_a_rival = verb.front() == "calibrate" && !machine.has_team_baseline;
    if (cost > 1 && !is_a_rival && !result.as_json().empty()) {
      machine.heard.slow_batches.insert(
          folder.write(fmt::format("batch-{}.json", log.size()), result.output));
    }
  }

  void push(member& machine, char const* kept_loose = "") {
    settings["PERFLANE_LOOSE_RECORDS"] = kept_loose;
    // It exits 1 for an accept that was overtaken, and has sent the rest all the same.
    ASSERT_THAT(step(machine, {"push"}).errors, Not(HasSubstr("error: "))) << log;
    remote.learn({.slow_batches = machine.heard.slow_batches});
    machine.heard.learn({.slow_batches = remote.slow_batches});  // With a batch, it pulls too.
  }

  void pull(member& machine, std::vector<std::string> const& verb = {"pull"}) {
    ASSERT_EQ(step(machine, verb).exit_code, 0) << log;
    machine.heard.learn(remote);
    machine.has_team_baseline = true;
  }

  void withdraw(member& machine) {
    for (auto const& batch : std::set{machine.heard.slow_batches}) {
      if (!machine.heard.withdrawn.contains(batch) &&
          step(machine, {"baseline", "withdraw", batch, "--reason=x"}).exit_code == 0) {
        push(machine);
        machine.heard.withdrawn.insert(batch);
        remote.withdrawn.insert(batch);
      }
    }
  }

  void damage(member& machine) {
    push(machine);  // So that a pull can mend it, and the history goes on.
    if (auto const files = baseline_files(machine.name); !files.empty()) {
      auto const& file = files[pick(files.size())];
      fs::resize_file(file, pick(fs::file_size(file) / 2 + 1));
      log += fmt::format("{}: cut {}\n", machine.name, file.string());
    }
  }

  void interrupt(member const& machine, std::vector<std::string> const& verb, std::size_t most_ms) {
    std::vector<std::string> command{
        "timeout", "--signal=KILL", fmt::format("0.{:03}", 10 + pick(most_ms - 10)), built_command};
    command.insert(command.end(), verb.begin(), verb.end());
    log += fmt::format("{}: {} of 1 s under a time limit gave {}\n", machine.name,
                       fmt::join(verb, " "), execute(command, setting_of(machine, 1)).exit_code);
  }

  /// A runner that keeps nothing from its last job.
  void start_afresh(member& machine) {
    push(machine, "1");
    fs::remove_all(folder / machine.name);
    pull(machine, {"pull", "--recent"});
    checkpoints_taken += fs::exists(folder / machine.name + "/.packed") ? 1 : 0;
  }

  void play(member& machine) {
    auto const cost = static_cast<double>(1 + pick(2));
    std::vector<std::function<void()>> const moves{
        [&] { set_baseline(machine, calibrate, cost); },
        [&] { step(machine, {"run"}, cost, "scheduled_main"); },
        [&] { step(machine, {"run"}, cost, "scheduled_main"); },
        [&] { machine.library = static_cast<int>(pick(4)); }, [&] { push(machine); },
        [&] { pull(machine); },
        [&] {
          pull(machine, {"pull", "--recent"});
        },
        // A machine that has never pulled plays only the moves above.
        [&] { set_baseline(machine, accept, cost); }, [&] { withdraw(machine); },
        [&] { damage(machine); }, [&] { interrupt(machine, accept, 100); },
        [&] { push(machine, "1"); }, [&] { start_afresh(machine); },
        [&] {
          interrupt(machine, {"pull", "--recent"}, 200);
          machine.heard.learn({.slow_batches = remote.slow_batches});
        }};
    moves[pick(machine.has_team_baseline ? moves.size() : 7)]();
  }

  std::size_t pick(std::size_t count) { return random_() % count; }

  knowledge remote;
  std::string log;
  int checkpoints_taken = 0;

 private:
  // --gtest_random_seed=N plays other histories.
  std::mt19937 random_{static_cast<unsigned>(GetParam() + 100 * GTEST_FLAG_GET(random_seed))};
};

TEST_P(a_random_team, never_passes_a_doubled_time) {
  std::vector<member> team{{"ci"}, {"behind", -365}, {"ahead", 365}};
  set_baseline(team[0], calibrate, 1);
  push(team[0]);
  pull(team[0]);
  int regressions = 0;
  for (int turn = 0; turn < 75; ++turn) {
    auto& machine = team[pick(team.size())];
    play(machine);
    if (machine.has_team_baseline) {
      bool const is_excused =
          !std::ranges::includes(machine.heard.withdrawn, machine.heard.slow_batches);
      auto const result = step(machine, {"run"}, is_excused ? 4 : 2);
      ASSERT_EQ(result.exit_code, 1) << log << result.text();
      regressions += result.output.find("REGRESSION: a") == std::string::npos ? 0 : 1;
    }
  }
  EXPECT_GE(regressions, 10) << "too few verdicts met a whole baseline\n" << log;
  EXPECT_GE(checkpoints_taken, 1) << log;
}

INSTANTIATE_TEST_SUITE_P(seeded, a_random_team, testing::Range(0, 4));

}  // namespace
}  // namespace perflane::test
