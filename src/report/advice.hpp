#pragma once

// Next steps that work where they are read. Whether that is a pull request, the records tell.

#include <string>
#include <vector>

#include "report/causes.hpp"

namespace perflane {

/// What gave the results.
enum class venue {
  run,  ///< `run`, `soak` or CTest.
  ab,
  compare,
  ci,  ///< Its log, its summary, and what it posts.
};

struct audience {
  venue where = venue::run;
  // The sides of a pair as the user named them. If they are empty, the record's commits stand in.
  std::string base;
  std::string head;
  std::vector<std::string> options;  ///< Words that a command must repeat, such as --store DIR.
  std::string build_command;         ///< For the commands that build revisions.
  /// The words that repeat a COMMAND, from any PATTERN on, if that took the place of configs.
  std::vector<std::string> command;
  bool has_remote = false;
};

/// With the base, the build command and the remote that the environment's variables name.
[[nodiscard]] audience audience_in_environment(venue where);

/// A word that a shell takes as it is. People paste these commands, and a fork may have chosen it.
[[nodiscard]] std::string shell_word(std::string const& word);

/// What to do about a group: one step, and then the way to let it stand if it may be intended.
/// Errors of several kinds have a step each. What is excused has none.
[[nodiscard]] std::vector<std::string> next_steps(failure_group const& group,
                                                  audience const& reader);

/// What to do about a gain, and about a missing baseline. Each is empty if the reader can do
/// nothing.
[[nodiscard]] std::string step_for_gain(record const& result, audience const& reader);
[[nodiscard]] std::string step_for_baseline(record const& result, audience const& reader);

}  // namespace perflane
