#include "cli/common.hpp"
#include "report/results.hpp"
#include "runner/runner.hpp"

namespace perflane::cli {

exit_status compare(options const& given) {
  bool const require_baseline = environment_requires_baseline() || given.require_baseline;
  store const records{store_folder(given), tell};
  std::vector<outcome> outcomes;
  for (auto const& result : given_results(given)) {
    outcomes.push_back(assess_saved(result, records, given.save));
  }
  auto const summary =
      summary_of(outcomes, "Pass such results to `perflane baseline seed` to give them one.\n");
  return report_outcomes(outcomes, summary, given.as_json, require_baseline);
}

}  // namespace perflane::cli
