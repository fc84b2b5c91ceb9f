#pragma once

#include <fmt/format.h>

#include "remote_sandbox.hpp"

namespace perflane::test {

/// A project in git, whose one benchmark runs at the rate in its file `rate`, and a GB10 that runs
/// its jobs. Each job starts as in CI: a fresh clone, a fresh build and an empty store.
class in_ci : public with_a_remote {
 protected:
  in_ci() {
    plug_in("NVIDIA GB10", "GPU-spark");
    settings["CMAKE_GENERATOR"] = CMAKE_GENERATOR;
    settings["PATH"] =
        fmt::format("{}:{}", fs::path{CTEST_COMMAND}.parent_path().string(), settings["PATH"]);
    settings["PERFLANE_CONFIGS"] = "configs";
    settings["PERFLANE_STORE"] = "../store";
    settings["PERFLANE_WORKERS"] = "build/libexec/perflane:" + folder / "workers";
    settings["PERFLANE_LANE"] = "gb10";
    settings["PERFLANE_REMOTE"] = repository;

    folder.write("project/CMakeLists.txt", fmt::format(R"(
      cmake_minimum_required(VERSION 3.25)
      project(gated NONE)
      file(STRINGS rate rate)
      set(worker "${{CMAKE_BINARY_DIR}}/libexec/perflane/perflane-scripted")
      file(WRITE "${{worker}}" "#!/bin/sh\nSCRIPTED_RATE='${{rate}}' exec '{}' \"$@\"\n")
      file(CHMOD "${{worker}}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
      file(COPY [[{}/]] DESTINATION "${{CMAKE_BINARY_DIR}}"))",
                                                       SCRIPTED_WORKER, folder / "build"));
    folder.write("project/rate", "100");
    configure("gemm");
    git({"init", "--initial-branch=main"});
    commit();
  }

  void git(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"git", "-C", folder / "project", "-c", "user.name=test",
                                         "-c", "user.email=test@example.com"});
    auto const ended = execute(arguments);
    EXPECT_EQ(ended.exit_code, 0) << ended.text();
  }

  void commit() const {
    git({"add", "--all"});
    git({"commit", "--allow-empty", "--message=Change"});
  }

  void configure(std::string const& id, std::string const& patch = "{}") const {
    add_gpu_config(id, patch);
    fs::create_directories(folder / "project/configs");
    fs::rename(folder / ("configs/" + id + ".json"), folder / ("project/configs/" + id + ".json"));
  }

  /// Commits all changes, and this rate, on a new branch of main.
  void propose(std::string const& branch, std::string const& rate) const {
    git({"switch", "--create", branch});
    folder.write("project/rate", rate);
    commit();
    git({"switch", "main"});
  }

  [[nodiscard]] command_result job(std::string const& branch, std::vector<std::string> arguments,
                                   variables const& extra) const {
    fs::remove_all(folder / "job");
    auto const checkout = folder / "job/checkout";
    for (auto const& step : std::vector<std::vector<std::string>>{
             {"git", "clone", "--branch", branch, folder / "project", checkout},
             {"cmake", "-S", checkout, "-B", checkout + "/build"}}) {
      auto const ended = execute(step);
      EXPECT_EQ(ended.exit_code, 0) << ended.text();
    }
    auto const program = fs::path{BUILD_DIR} / "bin/perflane";
    arguments.insert(arguments.begin(), {"env", "-C", checkout, program, "ci"});
    return execute(arguments, extra);
  }

  [[nodiscard]] static variables github(std::string const& event, variables extra = {}) {
    extra.insert({{"GITHUB_ACTIONS", "true"},
                  {"GITHUB_EVENT_NAME", event},
                  {"GITHUB_REF_NAME", "main"},
                  {"GITHUB_ACTOR", "maintainer"}});
    return extra;
  }

  [[nodiscard]] command_result by_hand(std::vector<std::string> const& arguments,
                                       variables const& extra = {}) const {
    return job("main", arguments, github("workflow_dispatch", extra));
  }

  [[nodiscard]] command_result nightly(variables const& extra = {}) const {
    return job("main", {"--retry-pause=0"}, github("schedule", extra));
  }

  [[nodiscard]] command_result pull_request(std::string const& branch, variables extra = {}) const {
    extra.insert({{"GITHUB_REF", "refs/pull/12/merge"}, {"GITHUB_HEAD_REF", branch}});
    return job(branch, {"--base=origin/main", "--retry-pause=0"}, github("pull_request", extra));
  }

  /// The event of a maintainer adding this label.
  [[nodiscard]] variables labelled(std::string const& name) const {
    json const label{{"name", name}};
    json const event{{"action", "labeled"},
                     {"label", label},
                     {"sender", {{"login", "maintainer"}}},
                     {"pull_request", {{"labels", json::array({label})}}}};
    return {{"GITHUB_EVENT_PATH", folder.write("event.json", event.dump())}};
  }

  /// Of the last job.
  [[nodiscard]] std::string artifact(std::string const& name) const {
    return read_file(folder / ("job/checkout/perflane-results/" + name), 1U << 24U);
  }

  [[nodiscard]] json results() const { return json::parse(artifact("records.json")); }

  /// The remote's records, oldest first.
  [[nodiscard]] std::vector<json> history() const {
    EXPECT_EQ(on("reader", "pull").exit_code, 0);
    std::vector<json> records;
    for (auto const& file : find_json_files(folder / "reader")) {
      records.push_back(json::parse(read_file(file, 1U << 20U)));
    }
    std::ranges::sort(records, {}, [](json const& run) { return run.at("timestamp"); });
    return records;
  }
};

}  // namespace perflane::test
