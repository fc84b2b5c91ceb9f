#include "runner/runner.hpp"

#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "gate/judge.hpp"
#include "machine/detect.hpp"
#include "machine/machine_lock.hpp"
#include "record/compose.hpp"
#include "runner/identity.hpp"
#include "runner/measure.hpp"
#include "runner/selection.hpp"
#include "support/environment.hpp"

namespace perflane {

std::optional<status> outcome::status() const {
  return result ? status_names.parse(result->text("comparison_status")) : std::nullopt;
}

exit_status outcome::exit_status(bool require_baseline) const {
  auto const verdict = status();
  return verdict ? exit_status_of(*verdict, require_baseline) : exit_status::skipped;
}

bool environment_requires_baseline() {
  auto const value = environment("PERFLANE_REQUIRE_BASELINE");
  auto const required = value.empty() ? false : parse_switch(value);
  if (!required) {
    throw input_error{fmt::format("PERFLANE_REQUIRE_BASELINE is \"{}\"; set it to 1 or 0", value)};
  }
  return *required;
}

runner::runner(lane_table lanes, worker_catalog const& workers, fs::path const& store_folder,
               std::function<void(std::string const&)> notify)
    : lanes_{std::move(lanes)},
      notify_{std::move(notify)},
      store_{store_folder, notify_},
      highest_tier_{chosen_tier()},
      origin_{detect_provenance()},
      here_{detect_machine(workers.probe(), nvml_)} {}

outcome runner::run(benchmark const& item) {
  auto const above_tier = skip_for_tier(item.config, highest_tier_);
  outcome made{.benchmark_id = item.config.benchmark_id,
               .gpu_work_was_due = item.config.gpus > 0 && !above_tier,
               .skip_reason = skip_for_machine(item, here_).value_or(above_tier.value_or(""))};
  if (!made.skip_reason.empty()) {
    return made;
  }

  auto const lock_file = machine_lock_path();
  machine_lock const lock{
      lock_file, [&] {
        notify_(fmt::format("waiting for another timed run, which holds {}", lock_file.string()));
      }};
  refresh_free_memory(here_, nvml_);
  made.skip_reason = skip_for_memory(item, here_).value_or("");
  if (made.skip_reason.empty()) {
    judge_and_store(item, measure(item, here_, lanes_, nvml_), made);
  }
  return made;
}

void runner::judge_and_store(benchmark const& item, measurement const& measured,
                             outcome& made) const {
  auto const identity = identity_of(item, here_, lanes_);
  auto const subject = cohort_in(identity);
  // Records and the lane call a machine without a GPU "cpu", but only some CPUs' names say so.
  auto const device = here_.device_name() + (here_.gpus.empty() ? " cpu" : "");
  policy const limits{limits_for(item.config.thresholds, device),
                      item.config.regression_thresholds};
  try {
    auto const judged = judge(measured, subject, store_.history_of(subject), limits);
    made.result = compose_record(identity, origin_, measured, judged, now());
    made.file = store_.append(*made.result);
  } catch (std::system_error const& error) {
    // The record is still made, so that --json and the test's output keep the measurement.
    auto judged = judge(measured, subject, {}, limits);
    judged.reason = fmt::format(
        "{}the store {} cannot be used: {}. Mend it, or choose another with --store or "
        "PERFLANE_STORE.",
        is_success(judged.status) ? "" : judged.reason + " Also, ", store_.folder().string(),
        error.what());
    judged.status = status::infra_error;
    made.result = compose_record(identity, origin_, measured, judged, now());
  }
}

}  // namespace perflane
