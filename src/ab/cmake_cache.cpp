#include "ab/cmake_cache.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include "ab/git.hpp"
#include "support/json_field.hpp"
#include "support/process.hpp"

namespace perflane {
namespace {

/// Whether CMake starts its cache afresh when this option changes.
bool chooses_tools(std::string const& name) {
  return name.starts_with("CMAKE_") &&
         (name.ends_with("_COMPILER") || name == "CMAKE_TOOLCHAIN_FILE" ||
          name == "CMAKE_MAKE_PROGRAM");
}

/// Whether an option names a place that the build writes to.
bool is_output(std::string const& name) {
  return name.find("_OUTPUT_") != std::string::npos || name == "CMAKE_INSTALL_PREFIX" ||
         name == "FETCHCONTENT_BASE_DIR";
}

/// Whether an option names what the build reads, as a package manager puts in a build folder.
bool is_input(std::string const& name) {
  return !is_output(name) && (name.ends_with("_DIR") || name.ends_with("_ROOT") ||
                              name.ends_with("_PATH") || name.ends_with("_FILE"));
}

bool has_macro(std::string const& value) { return value.find('$') != std::string::npos; }

/// By preset, the options that a file of presets sets, with the files that it includes.
// NOLINTNEXTLINE(misc-no-recursion): `depth` ends it.
std::map<std::string, variable_values> presets_in(fs::path const& file, int depth = 8) {
  auto const document = json::parse(read_system_file(file), nullptr, false);
  std::map<std::string, variable_values> presets;
  for (auto const& other : json_field{document}["include"].value()) {
    if (depth > 0) {
      presets.merge(presets_in(file.parent_path() / json_field{other}.as_text(), depth - 1));
    }
  }
  for (auto const& entry : json_field{document}["configurePresets"].value()) {
    json_field const preset{entry};
    auto& options = presets[preset["name"].as_text()];
    for (auto const& option : preset["cacheVariables"].value().items()) {
      json_field const given{option.value()};
      auto const value = given.value().is_object() ? given["value"] : given;
      if (value.value().is_boolean()) {
        options[option.key()] = value.value() == true ? "TRUE" : "FALSE";
      } else {
        options[option.key()] = value.as_text();
      }
    }
  }
  return presets;
}

}  // namespace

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
    auto const type = line.substr(colon + 1, equals - colon - 1);
    entry const read{
        type, line.substr(equals + 1),
        type == "UNINITIALIZED" || help == "//No help, variable specified on the command line."};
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

std::string cmake_cache::option(std::string const& name) const {
  auto const found = options_.find(name);
  return found == options_.end() ? "" : found->second.value;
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
                                                build_place const& other) const {
  auto const always = [](fs::path const& /*path*/) { return true; };
  std::vector<std::string> all{"-G", internal("CMAKE_GENERATOR")};
  for (auto const& name : chosen) {
    auto const& [type, value, is_from_command_line] = options_.at(name);
    // The other build must never write into this one.
    auto moved = is_input(name) || type == "FILEPATH" || build_ == source_folder()
                     ? value
                     : with_paths_moved(value, build_, other.folder, always);
    if (moved == value) {
      moved = is_output(name) ? with_paths_moved(value, root, other.root, always)
                              : with_paths_moved(value, root, other.root);
    }
    all.push_back(fmt::format("-D{}:{}={}", name, type, moved));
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
    auto command = arguments(chosen, root, {copy, copys_build});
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
    // What this build has found in its own folder, the other finds for itself. CMake finds none of
    // its own variables there, and since version 4 its help does not say that they were given.
    if (!tried.options_.contains(name) &&
        (name.starts_with("CMAKE_") || !option.value.starts_with(build_.string() + '/'))) {
      chosen.insert(name);
    }
  }
  return chosen;
}

std::vector<std::string> cmake_cache::arguments_for(fs::path const& root,
                                                    build_place const& other) const {
  auto chosen = chosen_options(root);
  auto like = *this;
  constexpr char const* file = "CMakePresets.json";
  auto const others = presets_in(other.root / place_under(root, source_folder()).value() / file);
  for (auto const& [preset, values] : presets_in(source_folder() / file)) {
    auto const before = others.find(preset);
    bool const is_in_use = std::ranges::all_of(values, [&](auto const& set) {
      return has_macro(set.second) || option(set.first) == set.second;
    });
    if (before == others.end() || !is_in_use) {
      continue;
    }
    for (auto const& [name, value] : values) {
      if (!before->second.contains(name)) {
        chosen.erase(name);
      }
    }
    for (auto const& [name, value] : before->second) {
      if (!has_macro(value)) {
        like.options_.try_emplace(name, entry{"STRING"}).first->second.value = value;
        chosen.insert(name);
      }
    }
  }
  return like.arguments(chosen, root, other);
}

}  // namespace perflane
