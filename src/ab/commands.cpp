#include "ab/commands.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <span>

#include <fmt/format.h>

#include "ab/checkout.hpp"
#include "ab/own_code.hpp"
#include "runner/programs/command/invocation.hpp"
#include "support/error.hpp"

namespace perflane {
namespace {

bool leads_down(fs::path const& path) {
  return !path.empty() && path.is_relative() && *path.begin() != "..";
}

/// The path to `configs` from the top of a checkout that holds it.
std::optional<fs::path> place_in_checkouts(fs::path const& configs,
                                           std::span<fs::path const> tops) {
  auto const written = configs.lexically_normal();
  if (leads_down(written) && written != "." &&
      std::ranges::any_of(tops, [&](auto const& top) { return fs::is_directory(top / written); })) {
    return written;
  }
  std::optional<fs::path> shortest;  // One checkout may lie inside the other.
  for (auto const& top : tops) {
    auto const way = place_under(top, configs);
    if (way && (!shortest || way->native().size() < shortest->native().size())) {
      shortest = way;
    }
  }
  return shortest;
}

bool needs_a_worker(fs::path const& file) {
  try {
    return std::ranges::any_of(read_config(file), needs_build);
  } catch (input_error const&) {
    return false;  // Loading the suite reports it, unless it is a command's file of results.
  }
}

std::vector<benchmark> commands_in(fs::path const& folder, std::optional<fs::path> const& home) {
  if (config_files_in(folder).empty()) {
    return {};  // As in the BASE of the change that adds the first config.
  }
  auto loaded = load_suite(folder, worker_catalog{}, load_lanes(folder));
  std::erase_if(loaded.benchmarks, [](benchmark const& item) { return needs_build(item.config); });
  std::erase_if(loaded.problems, [](auto const& problem) { return needs_a_worker(problem.file); });
  loaded.require_sound();
  for (auto& item : loaded.benchmarks) {
    item.home = home;
  }
  return loaded.benchmarks;
}

/// The file that a command starts; empty if it has none, which its run will report.
fs::path program_of(invocation const& call) {
  try {
    return executable_of(call);
  } catch (input_error const&) {
    return {};
  }
}

}  // namespace

void refuse_shared_code(benchmark const& base, fs::path const& base_root, benchmark const& head,
                        fs::path const& head_root) {
  auto const after = head.workload.program->configured_call(head, "/").value();
  scoped_variables const moved{variables_moved(head_root, base_root)};
  auto const before = base.workload.program->configured_call(base, "/").value();
  if (before.arguments == after.arguments && before.setting.variables == after.setting.variables &&
      fs::weakly_canonical(fs::path{before.setting.folder} / "") ==
          fs::weakly_canonical(fs::path{after.setting.folder} / "")) {
    throw input_error{fmt::format(
        "{}: would run the same command in {} for both BASE and HEAD; make params.folder a path "
        "inside the checkout",
        head.config.file.string(), after.secrets.masked_text(after.setting.folder))};
  }
  if (auto const program = program_of(before);
      !program.empty() && !place_under(base_root, program)) {
    if (auto const original = original_of(program, head_root)) {
      throw input_error{fmt::format(
          "{}: would run {} for both BASE and HEAD, and that looks like an installed copy of {}; "
          "give the command a path to the one in the checkout",
          head.config.file.string(), before.secrets.masked_text(program.string()),
          original->string())};
    }
  }
  auto texts = before.arguments;
  for (auto const& [name, value] : before.setting.variables) {
    texts.push_back(value.value_or(""));
  }
  for (auto const& text : texts) {
    if (with_paths_moved(text, head_root, base_root) != text) {
      throw input_error{fmt::format(
          "{}: would give BASE a path into HEAD's checkout, in \"{}\"; make it relative",
          head.config.file.string(), before.secrets.masked_text(text))};
    }
  }
}

std::optional<checkout_commands> commands_of_checkouts(fs::path const& base, fs::path const& head,
                                                       std::optional<fs::path> const& configs,
                                                       worker_configs others) {
  for (auto const& side : {base, head}) {
    if (!fs::is_directory(side) || has_benchmarks(side)) {
      return std::nullopt;
    }
  }
  std::array const tops{fs::canonical(base), fs::canonical(head)};
  auto const place = configs ? place_in_checkouts(*configs, tops) : fs::path{"configs"};
  auto const folder_of = [&](fs::path const& top) {
    auto const own = configs ? std::nullopt : own_configs_in(top);
    return own.value_or(place ? top / *place : *configs);
  };

  auto files = config_files_in(folder_of(tops.front()));
  std::ranges::move(config_files_in(folder_of(tops.back())), std::back_inserter(files));
  if (files.empty() ||
      (others == worker_configs::give_up && std::ranges::any_of(files, needs_a_worker))) {
    return std::nullopt;
  }
  auto const commands_of = [&](fs::path const& top) {
    return commands_in(folder_of(top), place ? std::nullopt : std::optional{top});
  };
  checkout_commands found{commands_of(tops.front()), commands_of(tops.back())};
  for (auto const& before : found.base) {
    for (auto const& after : found.head) {
      if (before.config.benchmark_id == after.config.benchmark_id) {
        refuse_shared_code(before, tops.front(), after, tops.back());
      }
    }
  }
  return found;
}

}  // namespace perflane
