#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "record/record.hpp"
#include "record/verdict.hpp"

namespace perflane {

/// What came of one benchmark: a record, or else the reason why it was skipped.
struct outcome {
  std::string benchmark_id;
  /// It needs a GPU and was in the chosen tier.
  bool gpu_work_was_due = false;
  /// Its skip is then only what the user asked for.
  bool is_above_tier = false;
  std::string skip_reason;
  std::optional<record> result;
  fs::path file;  ///< Where the record was stored; empty if it was not.

  [[nodiscard]] std::optional<perflane::status> status() const;
  [[nodiscard]] perflane::exit_status exit_status(bool require_baseline) const;
};

[[nodiscard]] exit_status worst_of(std::span<outcome const> outcomes, bool require_baseline);
[[nodiscard]] std::vector<record> records_of(std::span<outcome const> outcomes);

/// For another process, which may not see `file`; so that is left out.
[[nodiscard]] json to_json(outcome const& made);
/// Throws input_error, with `name`.
[[nodiscard]] outcome outcome_in(json const& document, std::string const& name);

}  // namespace perflane
