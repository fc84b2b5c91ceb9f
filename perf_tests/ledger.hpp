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

 private:
  fs::path file_;
};

}  // namespace perflane::perf_tests
