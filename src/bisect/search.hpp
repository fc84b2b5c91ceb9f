#pragma once

// The search for the commits at which a benchmark became slower (docs/causes.md). It builds and
// measures nothing itself.

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "gate/paired.hpp"
#include "record/profile.hpp"

namespace perflane::bisect {

/// What pairs of two commits say of one metric of one result.
struct paired_loss {
  std::string result_id;
  std::string metric;  ///< Empty if the pairs compared nothing.
  perflane::status status = status::infra_error;
  double loss = 0.0;
  interval bounds;
  std::size_t pairs = 0;
  std::string words;  ///< The finding, or why nothing was compared.
};

/// The metric that a verdict on pairs is surest to be worse.
[[nodiscard]] paired_loss worst_loss(verdict const& by_pairs);

/// Commits, each a descendant of the one before it.
using commit_line = std::vector<std::string>;

/// Thrown by a search's `compare` or `merged_line` to end it where it stands.
struct search_stopped : std::exception {};

enum class open_reason {
  stopped,    ///< By a signal or the time limit.
  too_noisy,  ///< All the pairs allowed could not tell.
  gradual,    ///< Neither half has a step by itself.
  gain,       ///< It is faster as a whole, which may hide a step.
};
inline constexpr enum_names<open_reason, 4> open_reason_names{
    {"stopped", "too_noisy", "gradual", "gain"}};

/// A loss that lies in the commits after `good`, up to `bad`, and was narrowed no further.
struct open_range {
  std::string good;
  std::string bad;
  std::size_t commits = 0;
  double loss = 0.0;
  open_reason reason = open_reason::stopped;
};

inline constexpr std::size_t default_most_pairs = 120;

struct search_setting {
  std::function<paired_loss(std::string const& base, std::string const& head, pair_terms const&)>
      compare;
  /// What `merge` added to `parent`, from where the two parted. Empty for a commit that is no
  /// merge.
  std::function<commit_line(std::string const& parent, std::string const& merge)> merged_line;
  std::set<std::string> suspects;  ///< These are tried first.
  double margin = default_margin;  ///< Smaller steps are not sought beside a larger one.
  std::size_t most_pairs = default_most_pairs;
};

/// Both lists have the oldest first. The steps have no subjects.
struct search_result {
  std::vector<slow_commit> steps;
  std::vector<open_range> open;
};

/// Searches a line whose last commit is slower than its first by `loss`.
[[nodiscard]] search_result find_steps(commit_line const& commits, double loss,
                                       search_setting const& setting);

}  // namespace perflane::bisect
