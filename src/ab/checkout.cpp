#include "ab/checkout.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ab/git.hpp"
#include "ab/own_code.hpp"
#include "runner/catalog.hpp"
#include "runner/source_calls.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {

checkout::checkout(build_recipe recipe, fs::path const& root, notifier notify)
    : recipe_{std::move(recipe)},
      root_{fs::weakly_canonical(fs::absolute(root))},
      notify_{std::move(notify)} {}

checkout checkout::of_commit(build_recipe const& recipe, std::string const& commit,
                             notifier const& notify) {
  cached_revision cached{profile_id(commit + '-', recipe.fingerprint()),
                         [&](fs::path const& target) { check_out(recipe.root(), commit, target); }};
  checkout made{recipe, cached.root(), notify};
  made.commit_ = commit;
  made.cached_ = std::move(cached);
  return made;
}

std::optional<fs::path> checkout::counterpart(fs::path const& in_head) const {
  auto const place = place_under(recipe_.root(), in_head);
  if (!place) {
    return std::nullopt;
  }
  return *place == "." ? root_ : root_ / *place;
}

ab_case checkout::case_for(benchmark const& item, runner& machine_runner) const {
  return held_to_own_code(case_of(item, machine_runner, variables()), root_, recipe_.root());
}

bool checkout::uses_perflane() const { return !calls_that_add_tests(root_).empty(); }

fs::path checkout::build() {
  auto const build_now = [&] {
    notify_("Building " + (cached_ ? fmt::format("{:.12}", commit_) : root_.string()));
    recipe_.build(root_);
  };
  if (!std::exchange(was_built_, true)) {
    try {
      cached_ ? cached_->build_once(build_now) : build_now();
    } catch (input_error const& error) {
      build_error_ = error.what();
    }
  }
  if (!build_error_.empty()) {
    throw input_error{build_error_};
  }
  return recipe_.build_folder_in(root_);
}

void checkout::build_for_commands() {
  if (recipe_.serves_commands(root_)) {
    build();
  }
}

bool is_checkout_or_build(fs::path const& folder) {
  std::error_code too_long;
  return fs::is_directory(folder, too_long) &&
         (fs::exists(folder / ".git") || cmake_cache::of(folder) || has_benchmarks(folder));
}

bool has_benchmarks(fs::path const& folder) {
  return fs::is_directory(folder / worker_folder) || find_project_file(folder);
}

}  // namespace perflane
