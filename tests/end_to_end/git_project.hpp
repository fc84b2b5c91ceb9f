#pragma once

#include <fmt/format.h>

#include "sandbox.hpp"

namespace perflane::test {

/// A project in git with one command, `a`. Its time is the checkout's file `cost`, times the
/// machine's variable TODAY.
class a_git_project : public sandbox {
 protected:
  a_git_project() {
    settings["PERFLANE_CONFIGS"] = "perf";
    settings["CMAKE_GENERATOR"] = CMAKE_GENERATOR;
    settings["PATH"] =
        fmt::format("{}:{}", fs::path{CTEST_COMMAND}.parent_path().string(), settings["PATH"]);
    folder.write("project/time.sh", R"sh(time_s=$(awk "{ print \$1 * ${TODAY:-1} }" "$1")
      printf '{"perflane_schema": 1, "model_id": "a", "software_profile": {"library": %s},
        "metrics": {"time_s": {"value": %s, "unit": "s", "better": "lower"}}}' \
        "${LIBRARY:-1}" "$time_s")sh");
    folder.write("project/.gitignore", "/build\n/out\n");
    configure("cost");
    git({"init", "--initial-branch=main"});
    commit("1");
  }

  /// `file` holds the cost.
  void configure(std::string const& file, std::string const& patch = "{}") const {
    json document{
        {"config_schema_version", 2},
        {"benchmark_id", "a"},
        {"workload_id", "command"},
        {"variant_id", "a"},
        {"benchmark_version", 1},
        {"params", {{"command", {"sh", "time.sh", file}}, {"folder", ".."}, {"results", "stdout"}}},
        {"run_config", {{"required_gpus", 0}}}};
    document.merge_patch(json::parse(patch));
    folder.write("project/perf/a.json", document.dump());
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): most calls are for their effect.
  std::string git(std::vector<std::string> arguments, std::string const& place = "project") const {
    arguments.insert(arguments.begin(),
                     {"git", "-C", folder / place, "-c", "user.name=test", "-c",
                      "user.email=test@example.com", "-c", "protocol.file.allow=always"});
    auto const ended = execute(arguments);
    EXPECT_EQ(ended.exit_code, 0) << ended.text();
    return trimmed(ended.output);
  }

  /// Commits all changes, with this cost.
  void commit(std::string const& cost) const {
    folder.write("project/cost", cost);
    git({"add", "--all"});
    git({"commit", "--allow-empty", "--message=Change"});
  }

  [[nodiscard]] command_result in_project(std::vector<std::string> command,
                                          variables extra = {}) const {
    command.insert(command.begin(), {"env", "-C", folder / place_});
    extra["PWD"] = folder / place_;
    return execute(command, extra);
  }

  [[nodiscard]] command_result gate(std::vector<std::string> arguments,
                                    variables const& extra = {}) const {
    arguments.insert(arguments.begin(), built_command);
    return in_project(arguments, extra);
  }

  void work_in(std::string place) { place_ = std::move(place); }

 private:
  std::string place_ = "project";
};

}  // namespace perflane::test
