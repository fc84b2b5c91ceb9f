#pragma once

#include <span>
#include <string>
#include <vector>

#include "runner/outcome.hpp"

namespace perflane {

/// Names the ledger's file, for a program that calls CTest and wants the outcomes.
inline constexpr char const* ledger_variable = "PERFLANE_LEDGER";

/// A file in `folder` that is named after CTest's process, so that two calls at once stay apart.
[[nodiscard]] fs::path ledger_of_this_ctest(fs::path const& folder);

struct ledger_entry {
  std::string test;  ///< The config's id. A result that a command wrote may have another.
  outcome made;
};

[[nodiscard]] std::vector<outcome> outcomes_of(std::span<ledger_entry const> entries);

/// The outcomes of one call of CTest. Each test is a process of its own, so they meet in a file.
class ledger {
 public:
  explicit ledger(fs::path file);

  void clear() const;
  void add(std::string const& test, outcome const& made) const;
  [[nodiscard]] std::vector<ledger_entry> entries() const;
  [[nodiscard]] std::vector<outcome> read() const { return outcomes_of(entries()); }

  /// What a guard of the lane found. CTest shows a failed test's output only on request.
  void set_problem(std::string const& message) const;
  [[nodiscard]] std::string problem() const;

 private:
  fs::path file_;
  fs::path problem_file_;
};

}  // namespace perflane
