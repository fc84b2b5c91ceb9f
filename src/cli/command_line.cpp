#include "cli/command_line.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "cli/common.hpp"
#include "support/enum_names.hpp"

namespace perflane::cli {
namespace {

constexpr enum_names<topic, 4> headings{{"This machine", "Measuring", "Judging", "History"}};

std::multimap<std::pair<topic, int>, void (*)(command_line&)>& registered_verbs() {
  static std::multimap<std::pair<topic, int>, void (*)(command_line&)> verbs;
  return verbs;
}

CLI::Option* add_variable(CLI::App& verb, char const* option, char const* variable,
                          std::string const& help) {
  auto const set = [variable](std::string const& value) {
    ::setenv(variable, value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no other thread yet.
  };
  return verb.add_option_function<std::string>(option, set, help + " (" + variable + ')');
}

}  // namespace

void add_base_options(CLI::App& verb) {
  add_variable(verb, "--base", "PERFLANE_BASE",
               "The git revision, checkout or build folder that this change is paired with")
      ->type_name("BASE");
  add_variable(verb, "--pair", "PERFLANE_PAIR", "With `always`, history spares no pair")
      ->type_name("auto|always");
  add_build_command(verb);
}

void add_build_command(CLI::App& verb) {
  add_variable(verb, "--build-command", "PERFLANE_BUILD_COMMAND",
               "The shell command that builds a checkout, in place of CMake")
      ->type_name("COMMAND");
}

verb_registration::verb_registration(topic heading, int position,
                                     void (*declare)(command_line&)) noexcept {
  registered_verbs().emplace(std::pair{heading, position}, declare);
}

command_line::command_line()
    : app_{"GPU performance as tests: measure, check the output, and judge against history.",
           "perflane"} {
  app_.set_version_flag("--version", "perflane " PERFLANE_VERSION);
  app_.footer(
      "Exit status: 0 passed; 1 the gate failed; 2 bad usage or input; 3 the machine was unfit.");
  app_.require_subcommand(0, 1);
  add_shared_options(app_);
  for (auto const& [place, declare] : registered_verbs()) {
    heading_ = headings[place.first];
    declare(*this);
  }
}

// CLI11 would read a word such as [a,b] as a list, so it never sees a command's words.
std::span<char const* const> command_line::without_command(std::span<char const* const> words) {
  auto const dashes = std::find(words.begin(), words.end(), std::string_view{"--"});
  auto const verb = std::find_if(words.begin() + 1, dashes, [&](char const* word) {
    return !app_.get_subcommands([&](CLI::App* each) { return each->check_name(word); }).empty();
  });
  if (dashes == words.end() || verb == dashes || !command_verbs_.contains(*verb)) {
    return words;
  }
  given_.command.assign(dashes + 1, words.end());
  if (given_.command.empty()) {
    throw input_error{"no COMMAND follows --"};
  }
  return {words.begin(), dashes};
}

exit_status command_line::execute(int argc, char const* const* argv) {
  auto const own = without_command({argv, static_cast<std::size_t>(argc)});
  try {
    app_.parse(static_cast<int>(own.size()), own.data());
  } catch (CLI::ParseError const& error) {
    return app_.exit(error) == 0 ? exit_status::passed : exit_status::bad_input;
  }
  if (!chosen_) {
    tell(app_.help());
    return exit_status::bad_input;
  }
  if (given_.command.empty() ? !given_.results.empty() : !given_.configs.empty()) {
    throw input_error{"give either --configs, or `-- COMMAND` with any --results"};
  }
  return chosen_(given_);
}

CLI::App& command_line::add_verb(std::string const& name, std::string const& summary,
                                 std::string const& example, action const& work) {
  return *add_verb(app_, name, summary, example, work).group(heading_);
}

CLI::App& command_line::add_parent_verb(std::string const& name, std::string const& summary,
                                        std::string const& example) {
  return *add_verb(name, summary, example, {}).require_subcommand(1);
}

CLI::App& command_line::add_verb(CLI::App& parent, std::string const& name,
                                 std::string const& summary, std::string const& example,
                                 action const& work) {
  auto& verb = *parent.add_subcommand(name, summary)->group("Verbs");
  verb.footer("Example: perflane " + example);
  if (work) {
    // A verb under this one is called back first, and stands.
    verb.callback([this, work] { chosen_ = chosen_ ? chosen_ : work; });
  }
  add_shared_options(verb);
  return verb;
}

void command_line::add_shared_options(CLI::App& app) {
  app.add_flag_callback(
      "--json", [this] { given_.as_json = true; }, "Print only JSON on standard output");
  app.add_option("--store", given_.store, "The folder of records (PERFLANE_STORE)")
      ->type_name("DIR");
  app.add_option("--configs", given_.configs, "The folder of configs (PERFLANE_CONFIGS)")
      ->type_name("DIR");
  // Through the variable, so that the tests of any CTest which we start see it too.
  auto const choose_project = [](std::string const& build) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet.
    ::setenv("PERFLANE_PROJECT", fs::absolute(build.empty() ? "." : build).c_str(), 1);
  };
  app.add_option_function<std::string>(
         "--project", choose_project,
         "The build folder of a project that calls perflane_add_tests (PERFLANE_PROJECT)")
      ->type_name("DIR");
}

void command_line::add_pattern(CLI::App& verb, std::string const& matched) {
  verb.add_option("PATTERN", given_.pattern, "A regular expression on " + matched);
}

void command_line::add_command(CLI::App& verb) {
  command_verbs_.insert(verb.get_name());
  verb.add_option("--results", given_.results,
                  "Where COMMAND leaves results, if not in {results}: a file, a glob or `stdout`")
      ->type_name("FILE");
  verb.footer("A last `-- COMMAND...` runs that on each side, in place of configs.\n" +
              verb.get_footer());
}

void command_line::add_machine_file(CLI::App& verb) {
  verb.add_option("--machine", given_.machine_file,
                  "Answer for the machine that this file describes")
      ->type_name("FILE");
}

void command_line::add_require_baseline(CLI::App& verb) {
  verb.add_flag("--require-baseline", given_.require_baseline,
                "Fail where there is no baseline (PERFLANE_REQUIRE_BASELINE)");
}

void command_line::add_save(CLI::App& verb) {
  verb.add_flag("--save", given_.save, "Add the records to the store");
}

void command_line::add_files(CLI::App& verb, std::string const& kinds) {
  verb.add_option("FILE", given_.files, kinds)->required();
}

CLI::Option& command_line::add_reason(CLI::App& verb) {
  verb.add_option("--operator", given_.operator_name, "Who decided; by default, this user");
  return *verb.add_option("--reason", given_.reason, "Why; kept with the baseline");
}

}  // namespace perflane::cli
