#pragma once

#include <span>
#include <string>

#include "formats/results.hpp"
#include "gate/confirmation.hpp"
#include "runner/outcome.hpp"
#include "store/store.hpp"

namespace perflane {

/// One result on its way from the store's history to a record, live or from a file. A store that
/// cannot be read or written makes it an INFRA_ERROR that still holds the measurement.
class assessment {
 public:
  /// The store must outlive this object. `known` is the run, if it may be stored already: it is
  /// then neither its own baseline nor saved again.
  assessment(store const& records, shared_json identity, provenance origin,
             record const* known = nullptr);

  [[nodiscard]] cohort const& subject() const noexcept { return subject_; }
  [[nodiscard]] std::span<record const> history() const noexcept { return history_; }

  [[nodiscard]] outcome conclude(judgement judged, std::span<measurement const> attempts,
                                 instant time, bool save) const;

 private:
  [[nodiscard]] verdict blame_store(verdict judged, std::string const& error) const;

  store const* records_;
  shared_json identity_;
  provenance origin_;
  cohort subject_;
  std::vector<record> history_;
  bool is_stored_ = false;
  std::string store_error_;
};

/// Judges a result from a file, which cannot be measured again. It is saved only once.
[[nodiscard]] outcome assess_saved(saved_result const& result, store const& records, bool save);

/// The record of a result from a file, judged by its static limits alone.
[[nodiscard]] record record_without_history(saved_result const& result);

}  // namespace perflane
