#include "ab/checkouts.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <span>

#include <fmt/format.h>

#include "machine/detect.hpp"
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
    auto const way = fs::weakly_canonical(fs::absolute(configs)).lexically_relative(top);
    if (leads_down(way) && (!shortest || way.native().size() < shortest->native().size())) {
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
  if (!loaded.problems.empty()) {
    throw input_error{loaded.problems.front().message};
  }
  for (auto& item : loaded.benchmarks) {
    item.home = home;
  }
  return loaded.benchmarks;
}

/// Refuses two sides that would run the same command, which would pass whatever the change does.
void refuse_same_call(benchmark const& base, benchmark const& head) {
  auto const before = base.workload.program->configured_call(base, "/").value();
  auto const after = head.workload.program->configured_call(head, "/").value();
  if (before.arguments == after.arguments && before.setting.variables == after.setting.variables &&
      fs::weakly_canonical(fs::path{before.setting.folder} / "") ==
          fs::weakly_canonical(fs::path{after.setting.folder} / "")) {
    throw input_error{fmt::format(
        "{}: would run the same command in {} for both BASE and HEAD; make params.folder a path "
        "inside the checkout",
        head.config.file.string(), after.secrets.masked_text(after.setting.folder))};
  }
}

}  // namespace

fs::path build_checkout(fs::path const& checkout) {
  auto build = checkout / "build";
  // A compiler can take 2 GiB, and running out of memory hangs a Spark.
  auto const affordable = static_cast<int>(available_host_bytes().value_or(0) >> 31U);
  auto const jobs = std::clamp(affordable, 1, std::max(1, detect_host().cpus));
  std::vector<std::string> configure{"cmake", "-S", checkout, "-B", build};
  if (!fs::exists(build / "CMakeCache.txt")) {
    // The last two are for a project that uses perflane.
    configure.insert(configure.end(), {"-DPERFLANE_BUILD_TESTS=OFF", "-DCMAKE_BUILD_TYPE=Release",
                                       "-Dperflane_ROOT=" + install_root().string()});
  }
  for (auto const& step :
       {configure,
        {"cmake", "--build", build, "--config", "Release", "--parallel", std::to_string(jobs)}}) {
    if (auto const ended = run_process(step, std::chrono::hours{2}); !ended.failure.empty()) {
      throw input_error{
          fmt::format("{} does not build: cmake {}", checkout.string(), ended.failure_with_log())};
    }
  }
  return build;
}

fs::path checkout_of(fs::path const& side) {
  constexpr std::string_view key = "CMAKE_HOME_DIRECTORY:INTERNAL=";
  std::ifstream cache{side / "CMakeCache.txt"};
  for (std::string line; std::getline(cache, line);) {
    if (line.starts_with(key)) {
      return line.substr(key.size());
    }
  }
  return side;
}

std::optional<checkout_commands> commands_of_checkouts(fs::path const& base, fs::path const& head,
                                                       std::optional<fs::path> const& configs,
                                                       worker_configs others) {
  for (auto const& side : {base, head}) {
    if (!fs::is_directory(side) || fs::is_directory(side / worker_folder) ||
        find_project_file(side)) {
      return std::nullopt;
    }
  }
  std::array const tops{fs::canonical(base), fs::canonical(head)};
  auto const place = configs ? place_in_checkouts(*configs, tops) : fs::path{"configs"};
  auto const folder_of = [&](fs::path const& top) { return place ? top / *place : *configs; };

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
        refuse_same_call(before, after);
      }
    }
  }
  return found;
}

}  // namespace perflane
