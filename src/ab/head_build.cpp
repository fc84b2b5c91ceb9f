#include "ab/head_build.hpp"

#include <fmt/format.h>

#include "ab/build_recipe.hpp"
#include "ab/git.hpp"
#include "machine/machine_lock.hpp"
#include "runner/project.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"

namespace perflane {
namespace {

/// The configuration whose list of targets was chosen, in a build that has several.
std::string chosen_configuration() {
  constexpr std::string_view prefix = "perflane-project-";
  auto const name = chosen_project_file().value_or("").stem().string();
  return name.starts_with(prefix) ? name.substr(prefix.size()) : "Release";
}

bool has_base() { return !environment("PERFLANE_BASE").empty(); }
bool has_build_command() { return !environment("PERFLANE_BUILD_COMMAND").empty(); }

}  // namespace

bool head_wants_update() { return has_base() || has_build_command(); }

void update_head(notifier const& notify) {
  if (!head_wants_update()) {
    return;
  }
  auto const root = checkout_root().value_or(fs::current_path());
  auto const build = build_at_hand(root);
  auto const held = lock_machine(notify);  // A compiler would disturb another run's timing.
  try {
    if (auto const cache = cmake_cache::of(build);
        has_base() && cache &&
        (place_under(root, cache->source_folder()) || find_project_file(build))) {
      notify(fmt::format("Bringing {} up to date", build.string()));
      build_with_cmake(build, chosen_configuration());
    }
    if (has_build_command()) {
      notify("Running the build command here");
      build_recipe{root, ".", build}.build(root);
    }
  } catch (input_error const& error) {
    throw input_error{fmt::format(
        "programs from before a change would pass it, so mend HEAD's build and run again: {}",
        error.what())};
  }
}

}  // namespace perflane
