#include "runner/config_folder.hpp"

#include <algorithm>

#include "runner/catalog.hpp"
#include "runner/source_calls.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr char const* lanes_file = "lanes.json";

fs::path common_folder(fs::path const& one, fs::path const& other) {
  fs::path shared;
  for (auto a = one.begin(), b = other.begin(); a != one.end() && b != other.end() && *a == *b;
       ++a, ++b) {
    shared /= *a;
  }
  return shared;
}

bool brings_in_perflane(source_call const& call) {
  return call.adds_tests() || (call.name == "find_package" && !call.words.empty() &&
                               lower_case(call.words.front()) == "perflane");
}

std::optional<fs::path> configs_of_checkout() {
  auto const folders = folders_up_to_checkout();
  // Only a build can list all of such a project's benchmarks.
  if (std::ranges::any_of(calls_in(folders.back(), "CMakeLists.txt"), brings_in_perflane)) {
    return folders.back() / "build/perflane-project.json";
  }
  for (auto const& folder : folders) {
    if (part_with_configs(folder / "perf") && part_with_configs(folder / "configs")) {
      throw input_error{folder.string() +
                        " has configs in both perf/ and configs/; move them into one of the two, "
                        "or give --configs"};
    }
    if (auto own = own_configs_in(folder)) {
      return own;
    }
  }
  return std::nullopt;
}

}  // namespace

fs::path default_configs_folder() {
  if (auto const chosen = environment("PERFLANE_CONFIGS"); !chosen.empty()) {
    return chosen;
  }
  auto const project = project_at_hand();
  return project ? *project : configs_of_checkout().value_or(shipped_configs());
}

std::optional<fs::path> part_with_configs(fs::path const& folder) {
  std::vector<fs::path> others;
  std::optional<fs::path> part;
  for (auto const& file : config_files_in(folder)) {
    if (looks_like_config(file)) {
      part = common_folder(part.value_or(file.parent_path()), file.parent_path());
    } else {
      others.push_back(file);
    }
  }
  auto const is_inside = [&](fs::path const& file) { return common_folder(*part, file) == *part; };
  return part && std::ranges::all_of(others, is_inside) ? folder : part;
}

std::optional<fs::path> own_configs_in(fs::path const& top) {
  for (auto const* const name : {"perf", "configs"}) {
    if (std::error_code absent; fs::equivalent(top / name, shipped_configs(), absent)) {
      return shipped_configs();
    }
    if (auto part = part_with_configs(top / name)) {
      return part;
    }
  }
  return std::nullopt;
}

std::vector<fs::path> folders_up_to_checkout() {
  std::vector folders{fs::current_path()};
  for (std::error_code hidden; !fs::exists(folders.back() / ".git", hidden);) {
    if (!folders.back().has_relative_path()) {
      return {folders.front()};
    }
    folders.push_back(folders.back().parent_path());
  }
  return folders;
}

fs::path shipped_configs() { return fs::weakly_canonical(install_root() / shipped_configs_folder); }

fs::path shipped_references() { return shipped_configs() / "reference"; }

lane_table load_lanes(fs::path const& configs_folder) {
  for (auto const& folder : config_folders(configs_folder)) {
    if (fs::exists(folder / lanes_file)) {
      return lane_table{folder / lanes_file};
    }
  }
  return lane_table{shipped_configs() / lanes_file};
}

std::vector<fs::path> config_folders(fs::path const& source) {
  if (!is_project_file(source)) {
    return {source};
  }
  std::vector<fs::path> folders;
  for (auto const& target : read_project(source).targets) {
    if (!target.configs.empty() && std::ranges::count(folders, target.configs) == 0) {
      folders.push_back(target.configs);
    }
  }
  return folders;
}

std::vector<fs::path> config_files_in(fs::path const& folder) {
  auto files = fs::is_directory(folder) ? find_json_files(folder) : std::vector<fs::path>{};
  std::erase_if(files, [&](fs::path const& file) {
    auto const top = *file.lexically_relative(folder).begin();
    return top == lanes_file || top == "models";
  });
  return files;
}

bool looks_like_config(fs::path const& file) {
  auto const text = to_utf8(read_system_file(file)).value_or("");
  auto const has = [&](char const* key) { return text.find(key) != std::string::npos; };
  // A result may have a config's ids too, but then it has a fingerprint.
  return has("config_schema_version") ||
         (has("workload_id") && (has("benchmark_id") || has("\"cases\"")) &&
          !has("recipe_fingerprint"));
}

}  // namespace perflane
