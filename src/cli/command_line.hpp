#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "support/error.hpp"

namespace perflane::cli {

/// The options that several verbs share. A verb keeps those that are its own.
struct options {
  bool as_json = false;
  std::string store;
  std::string configs;
  std::string machine_file;
  std::string pattern;
  std::vector<std::string> command;  ///< The words after `--`, for a verb that takes a COMMAND.
  std::string results;
  bool require_baseline = false;
  bool save = false;
  std::vector<std::string> files;
  std::string reason = "calibration";
  std::string operator_name;
};

/// The headings of `perflane --help`, in order.
enum class topic { machine, measuring, judging, history };

class command_line {
 public:
  using action = std::function<exit_status(options const&)>;

  command_line();

  exit_status execute(int argc, char const* const* argv);

  CLI::App& add_verb(std::string const& name, std::string const& summary,
                     std::string const& example, action const& work);
  /// A verb that only holds further ones, such as `baseline`.
  CLI::App& add_parent_verb(std::string const& name, std::string const& summary,
                            std::string const& example);
  CLI::App& add_verb(CLI::App& parent, std::string const& name, std::string const& summary,
                     std::string const& example, action const& work);

  // Each binds one of `options` to a verb.
  void add_pattern(CLI::App& verb, std::string const& matched = "ids and labels");
  /// Adds `-- COMMAND...` and --results.
  void add_command(CLI::App& verb);
  void add_machine_file(CLI::App& verb);
  void add_require_baseline(CLI::App& verb);
  void add_save(CLI::App& verb);
  void add_files(CLI::App& verb, std::string const& kinds);
  /// Adds --reason and --operator, and returns the first.
  CLI::Option& add_reason(CLI::App& verb);

 private:
  void add_shared_options(CLI::App& app);
  /// Moves any COMMAND to the options, and gives the words before it.
  std::span<char const* const> without_command(std::span<char const* const> words);

  CLI::App app_;
  std::string heading_;  // The heading of the verbs that are being added.
  std::set<std::string> command_verbs_;
  options given_;
  action chosen_;
};

// These options set variables, so that the tests of any CTest which we start see them too.
/// Adds --base, --pair and --build-command.
void add_base_options(CLI::App& verb);
void add_build_command(CLI::App& verb);

/// Registers the verbs that `declare` adds. Define one at namespace scope, beside them.
struct verb_registration {
  /// `--help` lists the verbs of a topic in the order of `position`.
  verb_registration(topic heading, int position, void (*declare)(command_line&)) noexcept;
};

}  // namespace perflane::cli
