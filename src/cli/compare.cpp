#include "cli/common.hpp"
#include "import/known_baselines.hpp"
#include "report/results.hpp"
#include "runner/runner.hpp"

namespace perflane::cli {
namespace {

exit_status compare(options const& given) {
  std::ignore = requires_baseline(given);  // A bad value stops it before anything is saved.
  store const records{store_folder(given), tell};
  std::vector<outcome> outcomes;
  for (auto const& result :
       results_to_judge(given_results(given, read_for::judging), records, tell)) {
    outcomes.push_back(assess_saved(result, records, given.save));
  }
  print_summary(given, outcomes, summary_of(outcomes, audience_of(given, venue::compare)));
  return give_verdict(given, outcomes, with_missing_baselines(given, outcomes, {}));
}

void declare_compare(command_line& line) {
  auto& verb = line.add_verb("compare", "Judge saved results against the store",
                             "compare results/perf_*.json --save", compare);
  line.add_files(verb, result_file_kinds);
  line.add_require_baseline(verb);
  line.add_save(verb);
}

verb_registration const compare_verb{topic::judging, 4, declare_compare};

}  // namespace
}  // namespace perflane::cli
