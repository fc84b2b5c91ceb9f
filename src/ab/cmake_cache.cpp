#include "ab/cmake_cache.hpp"

#include <chrono>
#include <fstream>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include "ab/git.hpp"
#include "support/process.hpp"

namespace perflane {
namespace {

/// Whether CMake starts its cache afresh when this option changes.
bool chooses_tools(std::string const& name) {
  return name.starts_with("CMAKE_") &&
         (name.ends_with("_COMPILER") || name == "CMAKE_TOOLCHAIN_FILE" ||
          name == "CMAKE_MAKE_PROGRAM");
}

/// `value` with each path into `root` turned to `other_root`, where that has such a file. What it
/// lacks is not tracked, such as an installed dependency, and serves both.
std::string with_paths_moved(std::string value, std::string const& root,
                             std::string const& other_root) {
  for (auto at = value.find(root); at != std::string::npos; at = value.find(root, at + 1)) {
    auto const from = at + root.size();
    auto const rest = value.substr(from, value.find_first_of(" ;\"'", from) - from);
    if ((rest.empty() || rest.front() == '/') && fs::exists(other_root + rest)) {
      value.replace(at, root.size(), other_root);
      at += other_root.size() - 1;
    }
  }
  return value;
}

}  // namespace

std::optional<fs::path> place_under(fs::path const& root, fs::path const& path) {
  auto const way = fs::weakly_canonical(fs::absolute(path))
                       .lexically_relative(fs::weakly_canonical(fs::absolute(root)));
  return way.empty() || *way.begin() == ".." ? std::nullopt : std::optional{way};
}

std::optional<cmake_cache> cmake_cache::of(fs::path const& build) {
  cmake_cache cache;
  std::ifstream file{build / "CMakeCache.txt"};
  std::string help;
  for (std::string line; std::getline(file, line); help = line) {
    auto const equals = line.find('=');
    auto const colon = line.rfind(':', equals);
    if (line.starts_with("//") || line.starts_with('#') || equals == std::string::npos ||
        colon == std::string::npos) {
      continue;
    }
    auto const name = boost::replace_all_copy(line.substr(0, colon), "\"", "");
    entry const read{line.substr(colon + 1, equals - colon - 1), line.substr(equals + 1),
                     help == "//No help, variable specified on the command line."};
    if (read.type == "INTERNAL" || read.type == "STATIC") {
      cache.internals_[name] = read.value;
    } else {
      cache.options_[name] = read;
    }
  }
  cache.build_ = cache.internal("CMAKE_CACHEFILE_DIR");
  return cache.source_folder().empty() ? std::nullopt : std::optional{cache};
}

std::string cmake_cache::internal(std::string const& name) const {
  auto const found = internals_.find(name);
  return found == internals_.end() ? "" : found->second;
}

std::string cmake_cache::fingerprint() const {
  auto text = internal("CMAKE_GENERATOR") + '\n' + build_.string() + '\n';
  for (auto const& [name, option] : options_) {
    text += fmt::format("{}={}\n", name, option.value);
    if (std::error_code absent; chooses_tools(name)) {
      text += std::to_string(fs::last_write_time(option.value, absent).time_since_epoch().count());
    }
  }
  return text;
}

std::vector<std::string> cmake_cache::arguments(names const& chosen, fs::path const& root,
                                                fs::path const& other_root) const {
  std::vector<std::string> all{"-G", internal("CMAKE_GENERATOR")};
  for (auto const& name : chosen) {
    auto const& option = options_.at(name);
    all.push_back(fmt::format("-D{}:{}={}", name, option.type,
                              with_paths_moved(option.value, root, other_root)));
  }
  return all;
}

cmake_cache::names cmake_cache::chosen_options(fs::path const& root) const {
  temporary_folder const scratch;
  auto const copy = scratch.path() / "source";
  auto const copys_build = scratch.path() / "build";
  if (fs::exists(root / ".git")) {
    copy_tracked_files(root, copy);
  }
  names chosen;
  for (auto const& [name, option] : options_) {
    if (option.is_from_command_line || chooses_tools(name)) {
      chosen.insert(name);
    }
  }
  // An option that is chosen may bring others with it, or let a configuration go further.
  cmake_cache tried;
  for (bool has_grown = fs::exists(copy); has_grown;) {
    auto command = arguments(chosen, root, copy);
    command.insert(command.begin(), {"cmake", "-B", copys_build, "-S",
                                     copy / place_under(root, source_folder()).value()});
    std::ignore = run_process(command, std::chrono::hours{1});
    tried = of(copys_build).value_or(cmake_cache{});
    has_grown = false;
    for (auto& [name, option] : tried.options_) {
      boost::replace_all(option.value, copys_build.string(), build_.string());
      boost::replace_all(option.value, copy.string(), root.string());
      if (auto const own = options_.find(name);
          own != options_.end() && own->second.value != option.value) {
        has_grown = chosen.insert(name).second || has_grown;
      }
    }
  }
  for (auto const& [name, option] : options_) {
    // The other build must not write into this one, as FETCHCONTENT_BASE_DIR would make it.
    if (!tried.options_.contains(name) && !option.value.starts_with(build_.string() + '/')) {
      chosen.insert(name);
    }
  }
  return chosen;
}

std::vector<std::string> cmake_cache::arguments_for(fs::path const& root,
                                                    fs::path const& other_root) const {
  return arguments(chosen_options(root), root, other_root);
}

}  // namespace perflane
