#pragma once

#include <functional>
#include <optional>

#include "runner/outcome.hpp"

namespace perflane {

/// One benchmark of one side of a paired run.
struct ab_case {
  std::string benchmark_id;
  std::vector<std::string> labels;
  bool needs_gpu = false;
  bool is_machine_test = false;
  bool runs_in_checkout = false;  ///< It is a command, which needs no build.
  /// Why the benchmark cannot run here, if so. Asked while the machine's lock is held.
  std::function<std::optional<skip>()> skip_reason;
  /// Runs a fresh process. Its results, and their identities, may be known only afterwards.
  std::function<std::vector<run_result>()> measure;
};

struct pairing_settings {
  std::optional<double> margin;
  int max_pairs = 40;
  /// No pair of a benchmark starts after this long. A pair of video runs takes minutes on a Spark.
  double time_limit_s = 3600;
};

/// Alternates the two sides in random order until each result's verdict is sure. Either side may be
/// absent; the other is then measured once and reported.
[[nodiscard]] std::vector<outcome> run_paired(ab_case const* base, ab_case const* head,
                                              pairing_settings const& settings,
                                              provenance const& origin);

}  // namespace perflane
