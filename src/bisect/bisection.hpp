#pragma once

// `perflane bisect`: which benchmarks are slower at BAD than at GOOD, and since which commits.

#include <map>

#include "bisect/search.hpp"
#include "runner/runner.hpp"

namespace perflane::bisect {

struct request {
  std::string good;
  std::string bad;
  std::string pattern;
  std::optional<fs::path> configs;  ///< The folder that the user named.
  std::vector<std::string> suspects;
  double margin = default_margin;
  std::size_t most_pairs = default_most_pairs;
};

/// What became of one result of a benchmark.
struct bisected_result {
  std::string benchmark_id;
  perflane::status status = status::infra_error;  ///< Of BAD, paired with GOOD.
  std::string finding;                            ///< Of those pairs.
  std::string metric;                             ///< The one that the search follows.
  double loss = 0.0;
  std::size_t pairs = 0;  ///< Of all its comparisons.
  std::vector<slow_commit> steps;
  std::vector<open_range> open;
  std::map<std::string, std::string> skipped;  ///< Why each of these commits could not be tested.
};

struct bisection {
  std::string good;
  std::string bad;
  std::vector<bisected_result> results;  ///< The largest regression first.
  bool was_stopped = false;

  /// The first step of the largest regression that has one, or null.
  [[nodiscard]] slow_commit const* first_slow_commit() const;
  /// `passed` if every regression was traced to its commits, and `gate_failed` if there is none.
  [[nodiscard]] perflane::exit_status exit_status() const;
};

/// Bisects in the checkout of the working folder. After a signal that an interruption_scope caught,
/// it gives what it has. Throws input_error.
[[nodiscard]] bisection run_bisection(request const& asked, runner& machine_runner,
                                      notifier const& notify);

// report.cpp has these.
void map_fields(json_mapper& io, bisection& done);
[[nodiscard]] std::string in_words(bisection const& done);
/// A sentence, with its commits in backticks.
[[nodiscard]] std::string in_words(open_range const& range);

}  // namespace perflane::bisect
