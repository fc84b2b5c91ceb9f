#pragma once

#include <fmt/format.h>

#include "remote_sandbox.hpp"
#include "support/clock.hpp"

namespace perflane::test {

/// A remote that is packed at six loose records, and then keeps four.
class with_packs : public with_a_remote {
 protected:
  with_packs() {
    settings["PERFLANE_LOOSE_RECORDS"] = "4";
    folder.write("configs/a.sh", R"(echo "{\"perflane_schema\": 1, \"model_id\": \"a\",
      \"software_profile\": {\"library\": \"$LIBRARY\"},
      \"metrics\": {\"time_s\": {\"value\": $COST, \"unit\": \"s\", \"better\": \"lower\"}}}")");
    add_config("a", R"({"workload_id": "command",
                        "params": {"command": ["sh", "a.sh"], "results": "stdout"}})");
  }

  /// Adds records that grow ever newer to a store, and to the store "all".
  void add_runs(std::string const& lane, int count, std::string const& note = {}) {
    for (int i = 0; i < count; ++i, ++added_) {
      auto const time = format_timestamp(instant{std::chrono::days{20'000 + added_}});
      auto const bytes = fmt::format(
          "{{\"model_id\": \"b\",\r\n \"timestamp\": \"{}\", \"latency\": 1, \"run\": \"no{}.\", "
          "\"note\": \"{}\"}}",
          time, added_, note);
      for (auto const& store : {lane, std::string{"all"}}) {
        folder.write(fmt::format("{}/b/{}.json", store, added_), bytes);
      }
    }
  }

  /// Seeds 1 s with library 1, accepts 2 s with library 2, and has both batches packed.
  void pack_two_baselines() {
    ASSERT_THAT(verb("ci", {"calibrate", "--runs=2"}, 1, 1), exits_with(0));
    ASSERT_THAT(verb("ci", {"baseline", "accept", "^a$", "--runs=2", "--reason=x"}, 2, 2),
                exits_with(0));
    for (int i = 0; i < 4; ++i) {
      ASSERT_THAT(verb("ci", {"run"}, 2, 2), exits_with(0));
    }
    ASSERT_THAT(on("ci", "push").errors, mentions("Packed"));
    ASSERT_THAT(on_remote("baseline-"), IsEmpty());
  }

  [[nodiscard]] command_result verb(std::string const& lane, std::vector<std::string> arguments,
                                    int cost = 2, int library = 2, variables extra = {}) const {
    extra.insert({{"PERFLANE_STORE", folder / lane},
                  {"COST", std::to_string(cost)},
                  {"LIBRARY", std::to_string(library)}});
    return perflane(std::move(arguments), extra);
  }

  /// The remote's paths that hold this text.
  [[nodiscard]] std::vector<std::string> on_remote(std::string const& part) const {
    auto paths = split(
        execute({"git", "-C", repository, "ls-tree", "-r", "--name-only", "HEAD"}).output, '\n');
    std::erase_if(paths, [&](auto const& path) { return path.find(part) == std::string::npos; });
    return paths;
  }

  /// Variables under which a script runs in place of git. It finds the real one on its PATH.
  [[nodiscard]] variables with_git(std::string const& script) const {
    fs::permissions(folder.write("bin/git", "#!/bin/sh\nPATH=${PATH#*:}\ncd \"$HERE\"\n" + script),
                    fs::perms::owner_all);
    return {{"PATH", folder / "bin:" + settings.at("PATH")},
            {"HERE", folder.path()},
            {"PERFLANE", built_command}};
  }

  void expect_nothing_lost() {
    auto const fresh = fmt::format("fresh{}", ++pulls_);
    EXPECT_THAT(on(fresh, "pull"), exits_with(0));
    EXPECT_EQ(bytes_in(fresh), bytes_in("all"));
  }

  variables const offline{{"PERFLANE_REMOTE", ""}};

 private:
  int added_ = 0;
  int pulls_ = 0;
};

}  // namespace perflane::test
