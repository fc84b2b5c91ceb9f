#include "ab/base_code.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "ab/commands.hpp"
#include "ab/git.hpp"
#include "ab/relaxed_limits.hpp"
#include "ab/shared_setup.hpp"
#include "record/git_state.hpp"
#include "runner/discovery.hpp"
#include "runner/selection.hpp"
#include "runner/source_calls.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

build_recipe recipe_for(fs::path const& root) { return {root, ".", build_at_hand(root)}; }

/// The configs of all the folders, of which some may be absent or empty.
unchecked_configs configs_in(std::span<fs::path const> folders) {
  unchecked_configs all;
  for (auto const& folder : folders) {
    if (is_project_file(folder) || !config_files_in(folder).empty()) {
      auto read = read_configs(folder);
      std::ranges::move(read.configs, std::back_inserter(all.configs));
      std::ranges::move(read.problems, std::back_inserter(all.problems));
    }
  }
  return all;
}

bool has_config(std::span<config const> configs, std::string const& id) {
  return std::ranges::count(configs, id, &config::benchmark_id) > 0;
}

/// The folders of the base's configs that HEAD no longer has in their place.
std::vector<fs::path> folders_left_behind(fs::path const& base_root, fs::path const& head_root) {
  std::vector<fs::path> folders;
  for (auto const& file : find_json_files(base_root)) {
    if (!fs::exists(head_root / file.lexically_relative(base_root)) &&
        std::ranges::none_of(
            folders, [&](auto const& known) { return place_under(known, file).has_value(); }) &&
        looks_like_config(file)) {
      folders.push_back(file.parent_path());
    }
  }
  return folders;
}

/// Whether a folder could be another version of the project: most of what it has at its top, apart
/// from dot-names, is at the top of the user's checkout too.
bool resembles(fs::path const& other, fs::path const& root) {
  int balance = 0;
  for (auto const& entry : fs::directory_iterator{other}) {
    if (auto const name = entry.path().filename(); !name.string().starts_with('.')) {
      balance += fs::exists(root / name) ? 1 : -1;
    }
  }
  return balance > 0;
}

/// Whether a call of perflane_add_tests() makes a test of every case of its program.
bool adds_every_case(source_call const& call) {
  return std::ranges::count(call.words, "CONFIGS") == 0;
}

}  // namespace

base_code::base_code(checkout code, fs::path head_root, fs::path configs)
    : code_{std::move(code)}, head_root_{std::move(head_root)}, configs_{std::move(configs)} {}

base_code base_code::named(std::string const& name, fs::path const& configs,
                           notifier const& notify) {
  auto const root = checkout_root().value_or(fs::current_path());
  if (is_checkout_or_build(name) || (fs::is_directory(name) && !commit_of(root, name))) {
    auto const cache = cmake_cache::of(name);
    auto const source = cache ? cache->source_folder() : fs::path{name};
    bool const is_installed = !cache && has_benchmarks(name);
    auto const top = is_installed ? source : checkout_root(source).value_or(source);
    if (place_under(root, top) == ".") {
      throw input_error{
          fmt::format("--base is \"{}\", which is this very code, so no change could fail", name)};
    }
    base_code made{{recipe_for(root), top, notify}, root, configs};
    if (has_benchmarks(name)) {
      made.given_build_ = fs::canonical(name);
    }
    return made;
  }
  std::string commit;
  try {
    commit = trimmed(git_in(root, {"merge-base", "--end-of-options", "HEAD", name}));
  } catch (input_error const& error) {
    throw input_error{
        fmt::format("--base is \"{}\", and {}\n{}", name, error.what(),
                    "Run this in a git checkout, and give a checkout, a build folder, "
                    "or a revision that is fetched as far back as where HEAD left it.")};
  }
  base_code made{checkout::of_commit(recipe_for(root), commit, notify), root, configs};
  made.is_head_ = commit == commit_of(root, "HEAD") && !read_checkout(root).commit_is_dirty;
  return made;
}

std::optional<base_code> base_code::of_ancestor(std::string const& commit, fs::path const& configs,
                                                notifier const& notify) {
  auto const root = checkout_root();
  auto const folders = config_folders(configs);
  // A record may be anybody's, and must not choose other code than main's for this machine to run.
  if (!root || commit.empty() || (!folders.empty() && !place_under(*root, folders.front())) ||
      commit_of(*root, commit) != commit ||
      !try_git_in(*root, {"merge-base", "--is-ancestor", commit, "HEAD"})) {
    return std::nullopt;
  }
  return base_code{checkout::of_commit(recipe_for(*root), commit, notify), *root, configs};
}

fs::path base_code::build() { return given_build_ ? *given_build_ : code_.build(); }

std::optional<std::vector<fs::path>> base_code::matching_config_folders() const {
  if (given_build_ && place_under(install_root() / shipped_configs_folder, configs_) == ".") {
    return {{*given_build_ / shipped_configs_folder}};
  }
  std::vector<fs::path> folders;
  for (auto const& folder : config_folders(configs_)) {
    auto const in_base = code_.counterpart(folder);
    if (!in_base || given_build_ == code_.root()) {
      return std::nullopt;
    }
    folders.push_back(*in_base);
  }
  if (!configs_in(folders).configs.empty()) {
    return folders;
  }
  // HEAD may have turned to another folder, and left the old one in its place.
  auto const own = is_project_file(configs_) ? std::nullopt : own_configs_in(code_.root());
  return own ? std::vector{*own} : folders_left_behind(code_.root(), head_root_);
}

std::vector<fs::path> base_code::own_config_folders() {
  if (!is_project_file(configs_)) {
    return matching_config_folders().value_or(std::vector{configs_});
  }
  if (!given_build_ && !code_.uses_perflane()) {  // It may still have commands.
    return matching_config_folders().value_or(std::vector<fs::path>{});
  }
  auto const folder = build();
  if (auto const project = find_project_file(folder)) {
    return lists_cases(*project) ? std::vector{*project} : config_folders(*project);
  }
  throw input_error{fmt::format("{} has no list of benchmarks, which perflane_add_tests() writes",
                                folder.string())};
}

unchecked_configs const& base_code::own_configs() {
  if (!own_configs_) {
    auto const folders = own_config_folders();
    scoped_variables const set{code_.variables()};
    own_configs_ = configs_in(folders);
  }
  return *own_configs_;
}

bool base_code::gates_every_case() const {
  if (!is_project_file(configs_)) {
    return false;
  }
  return given_build_ ? lists_cases(find_project_file(*given_build_).value_or(""))
                      : std::ranges::any_of(calls_that_add_tests(code_.root()), adds_every_case);
}

std::optional<benchmark> base_code::ungated_counterpart_of(benchmark const& head) {
  // A base that cannot list its cases must not make them all pass as new.
  for (auto const& problem : own_configs().problems) {
    if (problem.worker_failed) {
      throw input_error{problem.message};
    }
  }
  if (!ungated_ && (given_build_ || code_.can_build())) {
    ungated_.emplace(fs::absolute(configs_), code_, build());
  }
  return ungated_ ? ungated_->counterpart_of(head) : std::nullopt;
}

std::optional<benchmark> base_code::counterpart_of(benchmark const& head) {
  auto const& program = head.workload.program_file;
  if (!given_build_ && !program.empty() && !place_under(head_root_, program) &&
      !place_under(build_at_hand(head_root_), program) && !code_.counterpart(head.config.file)) {
    return head;
  }
  auto const& configs = own_configs().configs;
  auto const found = std::ranges::find(configs, head.config.benchmark_id, &config::benchmark_id);
  if (found == configs.end() || (needs_build(*found) && is_project_file(configs_) &&
                                 !given_build_ && !code_.uses_perflane())) {
    return head.config.listed ? ungated_counterpart_of(head) : std::nullopt;
  }
  worker_catalog workers;
  if (needs_build(*found) && (given_build_ || code_.can_build())) {
    workers = worker_catalog{build(), [&](fs::path const& folder) {
                               return code_.counterpart(folder).value_or(folder);
                             }};
  } else if (!given_build_) {
    code_.build_for_commands();
  }
  workers.prefer(head.workload.family);
  auto loaded = [&] {
    auto const lanes = load_lanes(own_config_folders().front());
    scoped_variables const set{code_.variables()};
    return make_suite({&*found, 1}, workers, lanes);
  }();
  loaded.require_sound();
  auto& item = loaded.benchmarks.front();
  if (!needs_build(item.config) && !needs_build(head.config)) {
    refuse_shared_code(item, code_.root(), head, head_root_);
  }
  return item;
}

std::set<std::string> const& base_code::changed_setup() {
  if (!changed_setup_) {
    // An installed tree has none of the files, and was not set up by them.
    changed_setup_ = given_build_ == code_.root() ? std::set<std::string>{}
                                                  : changed_setup_files(code_.root(), head_root_);
  }
  return *changed_setup_;
}

void base_code::complete(plan& wanted, std::string const& lane, notifier const& notify) {
  bool const lists_own_cases = !is_head_ && gates_every_case();
  auto const folders = lists_own_cases ? std::vector<fs::path>{} : matching_config_folders();
  if (!folders) {
    notify(fmt::format("Limits were not compared with the base's: `{}` is not in the checkout.",
                       configs_.string()));
    return;
  }
  // A config that HEAD cannot read fails as a test of its own.
  auto const after = read_configs(configs_).configs;
  auto before = is_head_ && lists_cases(configs_) ? unchecked_configs{after} : configs_in(*folders);
  // Only a build shows a program's cases, or that a project's CMake code drops a folder of configs.
  if (lists_own_cases || std::ranges::any_of(wanted.due, [&](due_benchmark const& due) {
        auto const& past = due.baseline;
        return !past.tier.empty() && !due.is_muted && !has_config(after, past.config_id) &&
               !has_config(before.configs, past.config_id);
      })) {
    try {
      before = own_configs();
    } catch (input_error const& error) {
      notify(std::string{"Limits were not compared with the base's: "} + error.what());
      return;
    }
  }
  for (auto const& problem : before.problems) {
    notify("Limits were not compared with the base's: " + problem.message);
  }
  if (before.configs.empty()) {
    // Any wrong folder would otherwise pass for the base of the change that adopts perflane.
    if (commit().empty() && !resembles(code_.root(), head_root_)) {
      throw input_error{
          fmt::format("--base is {}, which has no benchmarks, and does not look like this project",
                      code_.root().string())};
    }
    if (!lists_cases(configs_)) {  // Else its programs may be there, without their tests.
      notify("The base has no benchmarks, so nothing was paired.");
    }
    if (std::ranges::any_of(wanted.due, &due_benchmark::is_from_this_lane)) {
      return;  // The baselines say that there were some, and still stand in for the base.
    }
  }
  auto const lanes = load_lanes(configs_);
  wanted.relaxed = find_relaxed_limits(before.configs, after, lanes);
  auto& in_base = wanted.in_base.emplace();
  for (auto const& file : before.configs) {
    auto const its_lanes = lanes_that_run(file, lanes);
    if (file.tier <= wanted.highest_tier && std::ranges::count(its_lanes, lane) > 0) {
      in_base.insert(file.benchmark_id);
    }
  }
  std::ranges::move(relaxed_by_build(in_base), std::back_inserter(wanted.relaxed));
}

std::vector<relaxed_limit> base_code::relaxed_by_build(std::set<std::string> const& in_base) const {
  std::vector<relaxed_limit> found;
  auto const recipe = recipe_for(head_root_);
  if (!is_project_file(configs_) && code_.uses_perflane() &&
      !checkout{recipe, head_root_, {}}.uses_perflane()) {
    found.push_back({"perflane_add_tests() is no longer called", {"the CMake project"}});
  }
  if (!given_build_ && !in_base.empty()) {
    for (auto const& change : recipe.options_unlike_those_of(code_.root())) {
      found.push_back({change, {in_base.begin(), in_base.end()}});
    }
  }
  return found;
}

}  // namespace perflane
