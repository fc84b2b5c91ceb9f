#pragma once

// History raises suspicion; a pair convicts (docs/pairs.md).

#include "ab/base_code.hpp"
#include "ab/pairing.hpp"

namespace perflane {

/// The base that `PERFLANE_BASE` names, if it is set. A scheduled run of main has none. Throws
/// input_error, also for a bad `PERFLANE_PAIR`.
[[nodiscard]] std::optional<base_code> chosen_base(provenance const& origin,
                                                   fs::path const& configs, notifier const& notify);

/// Has pairs revise what history says of each benchmark that a runner runs: pairs with the chosen
/// base, or on scheduled main with the baseline's commit. A regression that stands is then
/// explained.
class referee {
 public:
  /// The runner must not run anything after this object has gone. `configs` are the run's own.
  referee(runner& machine_runner, fs::path configs, notifier notify);
  referee(referee const&) = delete;
  referee& operator=(referee const&) = delete;
  ~referee() = default;

  /// What is due on this machine, as far as the baselines and the base say.
  [[nodiscard]] plan planned();

 private:
  [[nodiscard]] bool is_undecided(draft const& made) const;
  void pair_with_base(benchmark const& item, std::vector<draft>& drafts);
  /// Adds the failures of a pair that history has no draft for.
  void add_what_only_the_base_gives(std::span<draft> verdicts, std::vector<draft>& drafts) const;
  void pair_alarms(benchmark const& item, std::vector<draft>& drafts);
  /// Pairs the benchmark for these of its results. It has no verdict if `code` has nothing to pair
  /// it with.
  [[nodiscard]] std::vector<draft> pair(base_code& code, benchmark const& item,
                                        std::span<draft* const> undecided, pair_terms terms);

  runner* runner_;
  fs::path configs_;
  notifier notify_;
  std::optional<base_code> base_;
};

}  // namespace perflane
