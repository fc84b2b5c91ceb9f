#pragma once

#include <functional>
#include <optional>

#include "gate/paired.hpp"
#include "record/provenance.hpp"
#include "runner/assessment.hpp"

namespace perflane {

/// One benchmark of one side of a paired run.
struct contestant {
  std::string benchmark_id;
  std::vector<std::string> labels;
  bool needs_gpu = false;
  /// Why it cannot run here; empty if it can. Asked while the machine's lock is held.
  std::function<std::string()> skip_reason;
  /// Runs a fresh process. Its results, and their identities, may be known only afterwards.
  std::function<std::vector<saved_result>()> measure;
};

struct pairing_settings {
  std::optional<double> margin;
  int max_pairs = 40;
  /// For each benchmark; no pair starts after it. A pair of video runs takes minutes on a Spark.
  double time_limit_s = 3600;
};

/// Alternates the two sides in random order until each result's verdict is sure. Either side may be
/// absent; the other is then measured once and reported.
[[nodiscard]] std::vector<outcome> run_paired(contestant const* base, contestant const* head,
                                              pairing_settings const& settings,
                                              provenance const& origin);

}  // namespace perflane
