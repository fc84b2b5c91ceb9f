#include <algorithm>
#include <cstdio>
#include <iterator>

#include <fmt/format.h>

#include "cli/common.hpp"
#include "formats/format.hpp"
#include "import/collect.hpp"
#include "import/importer.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace perflane::cli {
namespace {

std::vector<std::string> import_row(imported_run const& run, bool save) {
  auto const summary = summarize(run.result);
  auto const& metrics = summary.metrics;
  auto headline = std::ranges::find_if(metrics, [](auto const& item) { return item.spec.gated; });
  headline = headline == metrics.end() ? metrics.begin() : headline;
  auto const* const if_new = save ? "added" : "new";
  return {summary.benchmark_id,
          summary.engine,
          summary.gpu_type,
          format_timestamp(run.time).substr(0, 16),
          metrics.empty() ? "-" : headline->spec.name,
          metrics.empty() ? "-" : format_quantity(headline->value, headline->spec.unit),
          summary.status_name,
          run.is_new ? if_new : "known"};
}

std::string import_summary(std::span<imported_run const> runs, store const& records, bool save) {
  table rows;
  rows.add({"BENCHMARK", "ENGINE", "GPU", "TIME", "METRIC", "VALUE", "STATUS", "STORE"});
  std::string failures;
  for (auto const& run : runs) {
    rows.add(import_row(run, save));
    if (run.result.verdict.status == status::infra_error && !run.result.foreign_status) {
      failures += fmt::format("INFRA_ERROR: {}: {}\n", one_line(run.result.identity.benchmark_id),
                              one_line(run.result.verdict.reason));
    }
  }
  auto const fresh = std::ranges::count(runs, true, &imported_run::is_new);
  return printable(fmt::format(
      "{}\n{}{}: {}. Known already: {}. {}\n", rows.render(), failures, save ? "Added" : "New",
      fresh, std::ssize(runs) - fresh,
      save ? "The store is " + records.folder().string() : "Nothing is written without --save."));
}

exit_status import_files(options const& given) {
  auto const here = detect_provenance();
  auto found = collect_results(given.files, origin_of_imports(here), tell, read_for::keeping);
  if (!found.results.empty()) {
    place_in_lanes(found.results, configs_folder(given));
    store const records{store_folder(given), tell};
    auto const runs = import_results(found.results, records, here, given.save);
    fmt::print(given.as_json ? stderr : stdout, "{}", import_summary(runs, records, given.save));
    if (given.as_json) {
      std::vector<record> all;
      std::ranges::transform(runs, std::back_inserter(all), &imported_run::result);
      print_records(all);
    }
    std::fflush(stdout);
  }
  for (auto const& problem : found.problems) {
    tell("error: " + problem);
  }
  return found.problems.empty() ? exit_status::passed : exit_status::bad_input;
}

void declare_import(command_line& line) {
  auto& verb = line.add_verb("import", "Turn other tools' results into records",
                             "import logs/ baselines/*.json --save", import_files);
  line.add_files(verb, "Files or folders: records, or results of " + readable_format_names(false));
  line.add_save(verb);
}

verb_registration const import_verb{topic::history, 5, declare_import};

}  // namespace
}  // namespace perflane::cli
