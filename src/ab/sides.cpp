#include "ab/sides.hpp"

#include <unistd.h>

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "ab/bare_program.hpp"
#include "ab/commands.hpp"
#include "ab/git.hpp"
#include "ab/ungated_programs.hpp"
#include "record/git_state.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::vector<ab_case> of_benchmarks(std::vector<benchmark> const& benchmarks, checkout const& side,
                                   runner& machine_runner) {
  std::vector<ab_case> all;
  all.reserve(benchmarks.size());
  for (auto const& item : benchmarks) {
    all.push_back(side.case_for(item, machine_runner));
  }
  return all;
}

std::vector<ab_case> of_build(fs::path const& root, checkout const& side,
                              std::optional<fs::path> const& configs, runner& machine_runner) {
  auto const folder =
      configs.value_or(find_project_file(root).value_or(root / shipped_configs_folder));
  auto loaded = load_suite(folder, worker_catalog{root}, load_lanes(folder));
  loaded.require_sound();
  for (auto& item : loaded.benchmarks) {
    item.home = configs ? std::optional{root} : std::nullopt;
  }
  return of_benchmarks(loaded.benchmarks, side, machine_runner);
}

std::vector<ab_case> of_side(checkout& side, std::optional<fs::path> const& configs,
                             runner& machine_runner) {
  auto const path = side.folder();
  if (has_benchmarks(path)) {
    return of_build(path, side, configs, machine_runner);
  }
  if (fs::is_regular_file(path) && ::access(path.c_str(), X_OK) == 0) {
    return cases_of_program(path, machine_runner.here());
  }
  if (fs::is_directory(path) && side.can_build()) {
    if (auto const build = side.build(); has_benchmarks(build)) {
      return of_build(build, side, configs, machine_runner);
    }
    if (side.uses_perflane()) {
      throw input_error{fmt::format(
          "{} was built, and has no benchmarks. If they need a CMake option, give --project a "
          "build folder that has it",
          path.string())};
    }
  }
  if (!side.commit().empty() && !side.uses_perflane()) {
    return {};
  }
  throw input_error{fmt::format(
      "{} is not a perflane build folder, that of a project which calls perflane_add_tests(), a "
      "checkout or a git revision of either, or a Google Benchmark program; for any other two "
      "checkouts, give --configs a folder of only command configs",
      path.string())};
}

/// Gives BASE the listed cases of HEAD that its programs have, although it makes no tests of them.
void add_ungated_cases(ab_sides& both, runner& machine_runner) {
  auto& base = both.base.code;
  auto const is_listed = [](ab_case const& item) {
    return item.source && item.source->config.listed;
  };
  if (std::ranges::none_of(both.head.cases, is_listed) ||
      !(has_benchmarks(base.folder()) || base.can_build())) {
    return;
  }
  auto const build_of_side = [](checkout& side) {
    return has_benchmarks(side.folder()) ? side.folder() : side.build();
  };
  ungated_programs const programs{find_project_file(build_of_side(both.head.code)).value(), base,
                                  build_of_side(base)};
  for (auto const& item : both.head.cases) {
    if (auto const other = programs.counterpart_of(*item.source)) {
      both.base.cases.push_back(base.case_for(*other, machine_runner));
    }
  }
}

void replace_commands(std::vector<ab_case>& side, std::vector<ab_case> commands) {
  std::erase_if(side, std::mem_fn(&ab_case::runs_in_checkout));
  std::ranges::move(commands, std::back_inserter(side));
}

/// The source folder of a CMake build folder. Any other path is returned as it is.
fs::path source_of(fs::path const& side) {
  auto const cache = cmake_cache::of(side);
  return cache ? cache->source_folder() : side;
}

/// The commit that a side's name means, unless it means a path.
std::optional<std::string> commit_named(std::string const& name) {
  auto const root = is_checkout_or_build(name) ? std::nullopt : checkout_root();
  return root ? commit_of(*root, name) : std::nullopt;
}

/// Finds a side's code. It is built like HEAD's build folder, or for a revision the build at hand.
checkout code_of(std::string const& name, std::string const& head, notifier const& notify) {
  auto const root = checkout_root();
  auto heads_build = cmake_cache::of(head) ? fs::path{head} : fs::path{head} / "build";
  if (root &&
      (commit_named(head) || (place_under(".", head) == "." && !cmake_cache::of(heads_build)))) {
    heads_build = build_at_hand(*root);
  }
  if (auto const commit = commit_named(name)) {
    if (name == "HEAD" && read_checkout(*root).commit_is_dirty) {
      notify("warning: HEAD is the last commit; give . to measure your uncommitted changes");
    }
    return checkout::of_commit({*root, ".", heads_build}, *commit, notify);
  }
  if (!fs::exists(name)) {
    throw input_error{fmt::format("{} is no folder, program or git revision", name)};
  }
  auto const source = fs::weakly_canonical(
      fs::absolute(cmake_cache::of(heads_build) ? source_of(heads_build)
                                                : fs::path{commit_named(head) ? "." : head}));
  return {{source, source, heads_build}, name, notify};
}

/// As code_of(), but in a subfolder `.` is still the whole checkout, which may have to be built.
checkout whole_code_of(std::string const& name, std::string const& head, notifier const& notify) {
  auto const root = checkout_root();
  return root && !commit_named(name) && place_under(".", name) == "."
             ? checkout{{*root, ".", build_at_hand(*root)}, *root, notify}
             : code_of(name, head, notify);
}

/// The configs that `run` would take, where the sides are versions of the checkout at hand and
/// would not find them by themselves: those of `PERFLANE_CONFIGS`, or of a folder above this one.
std::optional<fs::path> configs_out_of_sight(std::string const& base, std::string const& head) {
  auto const is_version = [](std::string const& name) {
    return commit_named(name) || place_under(".", name) == ".";
  };
  auto const root = checkout_root();
  if (!root || !is_version(base) || !is_version(head) ||
      (environment("PERFLANE_CONFIGS").empty() && own_configs_in("."))) {
    return std::nullopt;
  }
  auto const place = place_under(*root, default_configs_folder());
  return place && fs::is_directory(*root / *place) ? place : std::nullopt;
}

void take_commands(ab_sides& both, checkout_commands const& commands, runner& machine_runner) {
  both.base.code.build_for_commands();
  both.head.code.build_for_commands();
  both.base.cases = of_benchmarks(commands.base, both.base.code, machine_runner);
  both.head.cases = of_benchmarks(commands.head, both.head.code, machine_runner);
}

void refuse_same_code(ab_sides const& both, std::string const& base_name,
                      std::string const& head_name) {
  // A checkout stands for its build/, so that is no other side either.
  auto const is_within = [](ab_side const& one, ab_side const& other) {
    std::error_code absent;
    return fs::equivalent(one.code.folder(), other.code.folder(), absent) ||
           fs::equivalent(one.code.folder() / "build", other.code.folder(), absent);
  };
  if (is_within(both.base, both.head) || is_within(both.head, both.base)) {
    throw input_error{
        fmt::format("{} and {} are the same code, so no change could fail; to see the noise, "
                    "compare with a copy",
                    base_name, head_name)};
  }
}

}  // namespace

std::vector<case_pair> ab_sides::matching(std::string const& pattern) const {
  std::vector<case_pair> all(head.cases.size());
  std::ranges::transform(head.cases, all.begin(),
                         [](ab_case const& item) { return case_pair{.head = &item}; });
  for (auto const& item : base.cases) {
    auto const partner = std::ranges::find(head.cases, item.benchmark_id, &ab_case::benchmark_id);
    (partner == head.cases.end() ? all.emplace_back() : all[partner - head.cases.begin()]).base =
        &item;
  }
  auto const is_chosen = pattern_filter(pattern);
  for (auto& item : all) {
    item.result_pattern =
        is_chosen(item.either().benchmark_id, item.either().labels) ? "" : pattern;
  }
  std::erase_if(all, [&](case_pair const& item) {
    return !item.result_pattern.empty() && !(item.either().runs_in_checkout &&
                                             names_results_of(pattern, item.either().benchmark_id));
  });
  if (all.empty()) {
    throw input_error{fmt::format("no id or label on either side matches \"{}\"", pattern)};
  }
  return all;
}

ab_sides sides_of(std::string const& base_name, std::string const& head_name,
                  std::optional<fs::path> const& configs, runner& machine_runner,
                  notifier const& notify) {
  if (auto const place = configs ? std::nullopt : configs_out_of_sight(base_name, head_name)) {
    use_nearest_build();
    ab_sides whole{{whole_code_of(base_name, head_name, notify)},
                   {whole_code_of(head_name, head_name, notify)}};
    refuse_same_code(whole, base_name, head_name);
    if (auto const commands =
            commands_of_checkouts(whole.base.code.root(), whole.head.code.root(), place);
        commands && !whole.head.code.uses_perflane()) {
      take_commands(whole, *commands, machine_runner);
      return whole;
    }
  }
  ab_sides both{{code_of(base_name, head_name, notify)}, {code_of(head_name, head_name, notify)}};
  auto const base = both.base.code.folder();
  auto const head = both.head.code.folder();
  refuse_same_code(both, base_name, head_name);
  // Beside its commands, a project that calls perflane_add_tests() may have cases with no config.
  if (auto const commands = commands_of_checkouts(base, head, configs);
      commands && (configs || !both.head.code.uses_perflane())) {
    take_commands(both, *commands, machine_runner);
    return both;
  }
  both.base.cases = of_side(both.base.code, configs, machine_runner);
  both.head.cases = of_side(both.head.code, configs, machine_runner);
  add_ungated_cases(both, machine_runner);
  // Workers need a checkout's build, but the commands beside them still belong in the checkout.
  if (configs && std::ranges::any_of(both.head.cases, &ab_case::runs_in_checkout) &&
      (fs::exists(base / "CMakeLists.txt") || fs::exists(head / "CMakeLists.txt")) &&
      fs::weakly_canonical(source_of(base)) != fs::weakly_canonical(source_of(head))) {
    if (auto const commands = commands_of_checkouts(source_of(base), source_of(head), configs,
                                                    worker_configs::leave_out)) {
      replace_commands(both.base.cases,
                       of_benchmarks(commands->base, both.base.code, machine_runner));
      replace_commands(both.head.cases,
                       of_benchmarks(commands->head, both.head.code, machine_runner));
    }
  }
  return both;
}

ab_sides sides_running(given_command const& command, std::string const& base_name,
                       std::string const& head_name, runner& machine_runner,
                       notifier const& notify) {
  use_nearest_build();
  ab_sides both{{whole_code_of(base_name, head_name, notify)},
                {whole_code_of(head_name, head_name, notify)}};
  refuse_same_code(both, base_name, head_name);
  auto const document = config_of(command, both.head.code, machine_runner, notify);
  auto const before = benchmark_in(both.base.code, document, machine_runner.lanes());
  auto const after = benchmark_in(both.head.code, document, machine_runner.lanes());
  {
    scoped_variables const heads{both.head.code.variables()};
    refuse_shared_code(before, both.base.code.root(), after, both.head.code.root());
  }
  both.base.cases = of_benchmarks({before}, both.base.code, machine_runner);
  both.head.cases = of_benchmarks({after}, both.head.code, machine_runner);
  return both;
}

}  // namespace perflane
