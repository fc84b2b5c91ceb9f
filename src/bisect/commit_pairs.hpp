#pragma once

#include <map>

#include "bisect/revision.hpp"
#include "bisect/search.hpp"
#include "runner/runner.hpp"

namespace perflane::bisect {

/// A config's benchmark, and if `metric` is set only that metric of that result.
struct pair_subject {
  std::string config_id;
  std::string result_id;
  std::string metric;
};

/// Builds commits and pairs them. Each answer is kept in a journal in the cache, so a bisection of
/// the same range that is started again measures nothing twice.
class commit_pairs {
 public:
  /// Builds both ends, and throws input_error if it cannot. The runner must outlive this object.
  commit_pairs(build_recipe recipe, std::string const& good, std::string const& bad,
               std::optional<fs::path> configs, runner& machine_runner, notifier notify);

  /// The ids of BAD's configs that match the pattern and run here. Throws input_error for none.
  [[nodiscard]] std::vector<std::string> config_ids(std::string const& pattern) const;

  /// One answer for each of the subject's results, and at least one. Throws search_stopped after a
  /// signal.
  [[nodiscard]] std::vector<paired_loss> compare(pair_subject const& subject,
                                                 std::string const& base, std::string const& head,
                                                 pair_terms const& terms);

  /// Removes the journal.
  void finish() const;

 private:
  /// Throws input_error if the commit does not build, or has no such benchmark.
  [[nodiscard]] benchmark benchmark_at(std::string const& commit, std::string const& id);
  [[nodiscard]] std::vector<paired_loss> measure(pair_subject const& subject,
                                                 std::string const& base, std::string const& head,
                                                 pair_terms const& terms);

  build_recipe recipe_;
  std::optional<fs::path> configs_;
  runner* runner_;
  notifier notify_;
  suite at_bad_;
  std::map<std::string, revision> held_;  // The cache may not drop these.
  std::map<std::string, std::string> build_errors_;
  fs::path journal_file_;
  std::map<std::string, std::vector<paired_loss>> journal_;
};

}  // namespace perflane::bisect
