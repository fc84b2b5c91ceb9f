#include "ab/given_command.hpp"

#include <unistd.h>

#include <cstdlib>
#include <regex>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include "ab/git.hpp"
#include "ab/python_path.hpp"
#include "runner/programs/command/invocation.hpp"
#include "runner/suite.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/search_pattern.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr char const* given_command_id = "command";
constexpr int given_command_timeout_s = 3600;

/// Whether a path is in one of the folders of programs that a Python environment has.
bool is_in_python_environment(fs::path const& program) {
  return program.has_parent_path() && is_python_environment(program.parent_path().parent_path());
}

/// Whether each side has its own version of a path in the user's checkout. What is neither tracked
/// nor built, such as a model's weights, serves both.
bool is_code(fs::path const& path, fs::path const& root) {
  std::error_code no_path;
  return fs::exists(path, no_path) && !is_in_python_environment(path) &&
         (place_under(build_at_hand(root), path) ||
          (fs::is_regular_file(path) && ::access(path.c_str(), X_OK) == 0) ||
          try_git_in(".", {"ls-files", "--error-unmatch", "--", path.string()}));
}

/// The words with each absolute path to the user's code made relative, so that it leads to a side's
/// own. A Python environment's program is made absolute, since no revision has it.
std::vector<std::string> words_for_any_side(std::vector<std::string> words) {
  if (auto const root = checkout_root()) {
    for (auto& word : words) {
      word = with_paths_moved(word, *root, fs::relative(*root),
                              [&](fs::path const& path) { return is_code(path, *root); });
    }
  }
  if (is_in_python_environment(words.front())) {
    words.front() = fs::absolute(words.front());
  }
  return words;
}

/// The words with `{env:NAME}` for each secret that the shell has filled in, since records have
/// them.
std::vector<std::string> words_without_secrets(std::vector<std::string> words) {
  for (auto const* const* entry = environ; *entry != nullptr; ++entry) {
    std::string const variable = *entry;
    auto const equals = variable.find('=');
    if (auto const value = variable.substr(equals + 1); without_secrets(value) != value) {
      for (auto& word : words) {
        boost::replace_all(word, value, fmt::format("{{env:{}}}", variable.substr(0, equals)));
      }
    }
  }
  return words;
}

/// Throws if `output` is the table of a harness that runs for a set time, however fast the code is.
void refuse_console_table(std::string const& output) {
  for (auto const& [heading, remedy] : {std::pair{"CPU   Iterations", "--benchmark_format=json"},
                                        {"Name (time in ", "--benchmark-json {results}"},
                                        {"  Time (mean ", "--export-json {results}"},
                                        {"| Samples |", "--json {results}"},
                                        {" t/s |", "-o json"}}) {
    if (output.find(heading) != std::string::npos) {
      throw input_error{fmt::format(
          "the command prints a harness's table, and its wall time says little of the code; add {} "
          "to it",
          remedy)};
    }
  }
}

/// The `params.pick` that finds a PATTERN in the names of results, as text or as an expression.
std::string pick_for(std::string pattern) {
  // A table shows a result as command/NAME, and `pick` sees only NAME.
  pattern =
      std::regex_replace(pattern, std::regex{fmt::format("(^|[(|^]){}/", given_command_id)}, "$1");
  auto text = as_literal_pattern(pattern);
  try {
    std::ignore = std::regex{pattern};
    return text == pattern ? text : text + '|' + pattern;
  } catch (std::regex_error const&) {
    return text;
  }
}

/// Runs a command once, to see whether its standard output holds results.
bool prints_results(benchmark const& item, checkout const& side, notifier const& notify) {
  scoped_variables const moved{side.variables()};
  temporary_folder const scratch;
  auto call = invocation_of(item, scratch.path());
  call.arguments.front() = executable_of(call);
  auto const ended =
      run_process(call.arguments, std::chrono::seconds{given_command_timeout_s}, call.setting);
  try {
    std::ignore = parse_results(ended.output, "its output", {}, [](std::string const&) {});
    notify("Gating the results that the command prints");
    return true;
  } catch (input_error const& error) {
    refuse_console_table(ended.output);
    bool const is_plain_text =
        dynamic_cast<unknown_format const*>(&error) != nullptr || trimmed(ended.output).empty();
    notify("Gating the command's wall time, since it prints no results" +
           (is_plain_text ? "" : fmt::format(" ({})", call.secrets.masked_text(error.what()))));
    return false;
  }
}

}  // namespace

void use_nearest_build() {
  auto const root = checkout_root();
  if (!root || cmake_cache::of(build_at_hand(*root))) {
    return;
  }
  for (auto folder = fs::current_path(); folder.has_relative_path() && place_under(*root, folder);
       folder = folder.parent_path()) {
    for (auto const& build : {folder, folder / "build"}) {
      if (cmake_cache::of(build)) {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet.
        ::setenv(build_folder_variable, build.c_str(), 0);
      }
    }
  }
}

json config_of(given_command const& command, checkout& head, runner& machine_runner,
               notifier const& notify) {
  json document{{"config_schema_version", 2},
                {"benchmark_id", given_command_id},
                {"workload_id", "command"},
                {"variant_id", given_command_id},
                {"benchmark_version", 1},
                {"params", {{"command", words_for_any_side(words_without_secrets(command.words))}}},
                {"run_config",
                 {{"required_gpus", machine_runner.here().gpus.empty() ? 0 : 1},
                  {"timeout_s", given_command_timeout_s}}}};
  bool const picks_all = pattern_filter(command.pattern)(given_command_id, {});
  auto& params = document["params"];
  if (!command.results.empty()) {
    params["results"] = command.results;
  } else if (auto const item = benchmark_in(head, document, machine_runner.lanes());
             !invocation_of(item, "/").gives_results()) {
    auto const held = machine_runner.lock();
    if (prints_results(item, head, notify)) {
      params["results"] = "stdout";
    } else if (!picks_all) {
      throw input_error{
          fmt::format("the command gives no results for \"{}\" to pick from; leave PATTERN out, "
                      "pass it {{results}}, or give --results",
                      command.pattern)};
    }
  }
  if (!picks_all) {
    params["pick"] = pick_for(command.pattern);
  }
  return document;
}

benchmark benchmark_in(checkout& side, json const& document, lane_table const& lanes) {
  side.build_for_commands();
  auto const name = side.commit().empty() ? side.root().string() : side.commit().substr(0, 12);
  if (!side.commit().empty() && side.counterpart(".") != side.folder()) {
    throw input_error{
        fmt::format("{} lacks the working folder; run this in one that both have", name)};
  }
  auto loaded = make_suite(parse_config(document, "COMMAND"), worker_catalog{}, lanes);
  loaded.require_sound();
  auto& item = loaded.benchmarks.front();
  item.home = side.folder();
  auto const call = invocation_of(item, "/");
  if (fs::path const program{call.arguments.front()};
      program.has_parent_path() && program.is_relative() && !fs::exists(side.folder() / program)) {
    throw input_error{
        fmt::format("{} has no {}; commit it, or if it is built, build it here with CMake or give "
                    "--build-command",
                    name, call.secrets.masked_text(program.string()))};
  }
  return item;
}

}  // namespace perflane
