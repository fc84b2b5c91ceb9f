#include "ci/harnesses.hpp"

#include <algorithm>
#include <iterator>
#include <regex>
#include <utility>

#include "ab/python_path.hpp"
#include "runner/source_calls.hpp"
#include "support/text.hpp"

namespace perflane::ci {
namespace {

bool holds_other_code(fs::path const& folder) {
  static std::set<std::string> const names{"3rdparty",     "_deps",       "extern",     "external",
                                           "node_modules", "third_party", "thirdparty", "vendor"};
  auto const name = lower_case(folder.filename().string());
  std::error_code unreadable;
  auto const has = [&](char const* mark) { return fs::exists(folder / mark, unreadable); };
  return name.starts_with('.') || names.contains(name) || has(".git") || has("CMakeCache.txt") ||
         is_python_environment(folder);
}

/// The project's own files, from its top.
std::set<fs::path> own_files(fs::path const& top) {
  std::set<fs::path> files;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry{top, fs::directory_options::skip_permission_denied},
       end;
       entry != end; ++entry) {
    if (entry->is_regular_file(unreadable)) {
      files.insert(entry->path().lexically_relative(top));
    } else if (holds_other_code(entry->path())) {
      entry.disable_recursion_pending();
    }
  }
  return files;
}

bool takes_benchmark_fixture(source_call const& call) {
  return call.name.starts_with("test") && std::ranges::any_of(call.words, [](auto const& word) {
           return word.substr(0, word.find(':')) == "benchmark";
         });
}

/// The top folder of a file that pytest collects by its name, so that new ones there count too.
std::string pytest_path_of(fs::path const& file) {
  auto const name = file.stem().string();
  if (!name.starts_with("test_") && !name.ends_with("_test")) {
    return "./" + file.string();
  }
  return file.has_parent_path() ? "./" + file.begin()->string() : ".";
}

void add_targets(std::vector<source_call> const& calls, harnesses& found) {
  auto const is_named_in = [&](char const* command, std::string const& target) {
    return std::ranges::any_of(calls, [&](source_call const& call) {
      return call.name == command && std::ranges::count(call.words, target) > 0;
    });
  };
  std::set<std::string> seen;
  for (auto const& call : calls) {
    found.calls_add_tests = found.calls_add_tests || call.adds_tests();
    if (call.name != "target_link_libraries" || call.words.empty()) {
      continue;
    }
    auto const& name = call.words.front();
    auto const links = [&](std::regex const& library) {
      return std::any_of(call.words.begin() + 1, call.words.end(),
                         [&](auto const& word) { return std::regex_match(word, library); }) &&
             is_named_in("add_executable", name) && seen.insert(call.file / name).second;
    };
    static std::regex const nvbench{"nvbench::(main|nvbench)"};
    static std::regex const google_benchmark{"(benchmark::)?benchmark(_main)?"};
    if (links(nvbench)) {
      found.nvbench.push_back({name, call.file, call.last_line});
    } else if (links(google_benchmark) && !is_named_in("perflane_add_tests", name)) {
      found.google_benchmark.push_back({name, call.file, call.last_line});
    }
  }
}

}  // namespace

harnesses find_harnesses(fs::path const& top) {
  harnesses found;
  std::vector<source_call> cmake_calls;
  for (auto const& file : own_files(top)) {
    if (file.filename() == "CMakeLists.txt" || file.extension() == ".cmake") {
      std::ranges::move(calls_in(top, file), std::back_inserter(cmake_calls));
    } else if (file.extension() == ".py" &&
               read_system_file(top / file).find("benchmark") != std::string::npos &&
               std::ranges::any_of(calls_in(top, file), takes_benchmark_fixture)) {
      found.pytest_paths.insert(pytest_path_of(file));
    }
  }
  add_targets(cmake_calls, found);
  return found;
}

}  // namespace perflane::ci
