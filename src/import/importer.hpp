#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "formats/results.hpp"
#include "store/store.hpp"

namespace perflane {

struct imported_run {
  record result;
  instant time;        ///< The time of the run, or of the import where the file gives none.
  bool is_new = true;  ///< Neither in the store nor earlier in the same import.
};

/// The runs that an import must not add again. Unlike store::holds it also knows a run whose file
/// has no time, or whose figures a spreadsheet has rounded.
class known_runs {
 public:
  known_runs() = default;
  /// Takes from the store only the benchmarks of `results`.
  known_runs(store const& records, std::span<run_result const> results);

  /// `run` is the record of `source`.
  [[nodiscard]] bool holds(record const& run, run_result const& source) const;
  void add(record const& run);

 private:
  std::multimap<std::string, record_summary> by_benchmark_;
};

/// The origin of an imported result that gives none. It was not measured by this job, so it takes
/// neither this job's commit nor its source; but what a pull request imports stays its own.
[[nodiscard]] provenance origin_of_imports(provenance const& here);

/// The file's own record where it holds a verdict. Any other result is judged by its static limits
/// alone, since today's baseline says nothing of an old run, and so it is never eligible.
[[nodiscard]] record imported_record(run_result const& result);

/// Makes each result's record, and with `save` stores those that are new. Throws input_error,
/// before it writes, if a pull request would add to a baseline.
[[nodiscard]] std::vector<imported_run> import_results(std::span<run_result const> results,
                                                       store const& records, provenance const& here,
                                                       bool save);

}  // namespace perflane
