#include "ab/head_build.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ab/build_recipe.hpp"
#include "ab/git.hpp"
#include "machine/machine_lock.hpp"
#include "runner/project.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"

namespace perflane {
namespace {

/// When each file that `git ls-files` lists with this option was last changed.
std::vector<fs::file_time_type> change_times(fs::path const& root, char const* option) {
  std::vector<fs::file_time_type> times;
  for (auto const& file : split(try_git_in(root, {"ls-files", "-z", option}).value_or(""), '\0')) {
    std::error_code gone;
    if (auto const time = fs::last_write_time(root / file, gone); !gone) {
      times.push_back(time);
    }
  }
  return times;
}

/// Whether any untracked file, such as a build's product, is older than a tracked one.
bool may_hold_stale_products(fs::path const& root) {
  auto const products = change_times(root, "--others");
  auto const sources = change_times(root, "--recurse-submodules");
  return !products.empty() && !sources.empty() &&
         std::ranges::min(products) < std::ranges::max(sources);
}

/// The configuration whose list of targets was chosen, in a build that has several.
std::string chosen_configuration() {
  constexpr std::string_view prefix = "perflane-project-";
  auto const name = chosen_project_file().value_or("").stem().string();
  return name.starts_with(prefix) ? name.substr(prefix.size()) : "Release";
}

}  // namespace

void update_head_for_base(notifier const& notify) {
  if (environment("PERFLANE_BASE").empty() || detect_provenance().is_scheduled_main()) {
    return;
  }
  auto const root = checkout_root().value_or(fs::current_path());
  auto const build = build_at_hand(root);
  auto const held = lock_machine(notify);  // A compiler would disturb another run's timing.
  try {
    if (auto const cache = cmake_cache::of(build);
        cache && (place_under(root, cache->source_folder()) || find_project_file(build))) {
      notify(fmt::format("Bringing {} up to date", build.string()));
      build_with_cmake(build, chosen_configuration());
    }
    if (!environment("PERFLANE_BUILD_COMMAND").empty() && may_hold_stale_products(root)) {
      notify("Running the build command here, since sources have changed");
      build_recipe{root, ".", build}.build(root);
    }
  } catch (input_error const& error) {
    throw input_error{fmt::format(
        "programs from before a change would pass it, so mend HEAD's build and run again: {}",
        error.what())};
  }
}

}  // namespace perflane
