#pragma once

#include <vector>

#include "runner/runner.hpp"

namespace perflane::perf_tests {

/// The outcomes of one call of CTest. Each test is a process of its own, so they meet in a file.
class ledger {
 public:
  /// The file in `folder` is named after CTest's process, so that two calls at once stay apart.
  explicit ledger(fs::path const& folder);

  void clear() const;
  void add(outcome const& made) const;
  [[nodiscard]] std::vector<outcome> read() const;

  /// What a guard of the lane found. CTest shows a failed test's output only on request.
  void set_problem(std::string const& message) const;
  [[nodiscard]] std::string problem() const;

 private:
  fs::path file_;
  fs::path problem_file_;
};

}  // namespace perflane::perf_tests
