#pragma once

// Failures by their cause, for the terminal and for Markdown. Names in these texts are between
// backticks, and are users' text.

#include <span>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace perflane {

enum class failure_cause {
  wrong_output,
  crash,         ///< Or a hang, or any other end of the program without a result.
  commit,        ///< The one that a bisection found.
  change,        ///< A pair with the base convicted it.
  commits,       ///< Those since the baseline's, which an alarm's pair convicted.
  update,        ///< Of software or hardware.
  kernel,        ///< The first of an explanation, where no change is known.
  static_limit,  ///< No more is known than that the value is past one.
  history,       ///< No more is known than that the value is behind its baseline.
  unstable,      ///< A soak slowed down or grew.
  looser_gate,
  other_work,
  broken_base,
  error,
  machine,
  noise,
};

/// The failures that have one cause.
struct failure_group {
  failure_cause cause = failure_cause::error;
  std::string title;        ///< Such as "this change", or "commit 0123456789ab, `Round exactly`".
  bool is_excused = false;  ///< A label or a mute lets them through.
  std::vector<record const*> members;  ///< The largest loss first.

  /// Such as "`gemm` and 3 more, up to 12.00% worse".
  [[nodiscard]] std::string extent() const;
};

/// The groups, which point into `results`. Wrong outputs and crashes come first, then the largest
/// loss, then what is to be tried again, and last what is excused.
[[nodiscard]] std::vector<failure_group> group_failures(std::span<record const> results);

/// The broken limit with the largest loss; a baseline's or a pair's if there is one. Else null.
[[nodiscard]] comparison const* worst_comparison(verdict const& judged);

/// Sentences on a regression's slow commits, and on the first `most_causes` of its explanation.
[[nodiscard]] std::vector<std::string> diagnosis_of(record const& result, std::size_t most_causes);

/// A name between backticks, on one line, and shortened if it is long.
[[nodiscard]] std::string backticked(std::string_view name);

}  // namespace perflane
