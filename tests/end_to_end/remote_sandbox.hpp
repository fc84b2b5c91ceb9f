#pragma once

#include <set>

#include "sandbox.hpp"
#include "support/text.hpp"

namespace perflane::test {

/// Several stores, each named for its lane, and an empty bare repository that they share.
class with_a_remote : public sandbox {
 protected:
  with_a_remote() {
    EXPECT_EQ(execute({"git", "init", "--bare", "--initial-branch=trunk", repository}).exit_code,
              0);
    settings["PERFLANE_REMOTE"] = repository;
  }

  /// A record as FastVideo's own tools write it.
  void add_record(std::string const& lane, std::string const& path, double latency,
                  bool success = true) const {
    folder.write(lane + "/" + path,
                 json{{"model_id", "b"}, {"latency", latency}, {"success", success}}.dump());
  }

  [[nodiscard]] command_result on(std::string const& lane, std::string const& verb,
                                  variables const& extra = {}) const {
    return perflane({verb, "--store", folder / lane, "--json"}, extra);
  }

  /// How many records the verb moved.
  [[nodiscard]] int moved(std::string const& lane, std::string const& verb,
                          variables const& extra = {}) const {
    auto const result = on(lane, verb, extra);
    EXPECT_EQ(result.exit_code, 0) << result.text();
    return result.exit_code == 0 ? result.as_json().at(verb + "ed").get<int>() : -1;
  }

  [[nodiscard]] std::vector<double> latencies_in(std::string const& lane) const {
    std::vector<double> found;
    for (auto const& file : find_json_files(folder / lane)) {
      found.push_back(json::parse(read_file(file, 1U << 20U)).at("latency"));
    }
    std::ranges::sort(found);
    return found;
  }

  /// The hash of each record in a store.
  [[nodiscard]] std::multiset<std::string> bytes_in(std::string const& lane) const {
    std::multiset<std::string> found;
    for (auto const& file : find_json_files(folder / lane)) {
      found.insert(sha256_hex(read_file(file, std::string::npos)));
    }
    return found;
  }

  /// Changes the remote as a person would, with a shell command in a clone.
  void by_hand(std::string const& command, std::string const& pushed = "origin HEAD") const {
    auto const done = execute({"sh", "-ec",
                               R"(rm -rf "$2"; git clone -q "$1" "$2"; cd "$2"; )" + command +
                                   "; git add -A; git -c user.name=a -c user.email=a@localhost "
                                   "commit -qm 'By hand'; git push -q " +
                                   pushed,
                               "-", repository, folder / "clone"});
    ASSERT_EQ(done.exit_code, 0) << done.text();
  }

  /// The subjects on the remote's default branch, newest first.
  [[nodiscard]] std::vector<std::string> commits() const {
    return split(execute({"git", "-C", repository, "log", "--format=%s"}).output, '\n');
  }

  std::string const repository = folder / "served/datasets/team/history";
};

}  // namespace perflane::test
