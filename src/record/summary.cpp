#include "record/summary.hpp"

#include <cmath>

namespace perflane {
namespace {

metric_summary summarize_metric(reading const& item, record const& whole) {
  metric_summary made{.spec = item.spec, .value = *item.value, .share_of_peak = item.share_of_peak};
  made.spec.gated = whole.is_gated(item.spec);
  auto const headroom = [&](double limit) { return std::abs(limit - made.value); };
  for (auto const& compared : whole.verdict.comparisons) {
    // As in a verdict's sentence, drift counts only where nothing else has failed.
    bool const is_hidden = compared.rule == rule_kind::drift && (compared.passed || !made.passed);
    if (compared.metric != item.spec.name || is_hidden) {
      continue;
    }
    if (compared.baseline) {
      made.baseline = compared.baseline;
    }
    if (made.passed &&
        (!compared.passed || !made.limit || headroom(compared.limit) < headroom(*made.limit))) {
      made.limit = compared.limit;
      made.passed = compared.passed;
    }
  }
  return made;
}

}  // namespace

record_summary summarize(record const& whole) {
  auto const& subject = whole.identity;
  auto const& promoted = whole.seeded ? whole.seeded : whole.accepted;
  record_summary summary{.benchmark_id = subject.benchmark_id,
                         .time = whole.time,
                         .cohort = subject.cohort,
                         .machine_id = whole.measured.machine_id,
                         .status = whole.verdict.status,
                         .status_name = whole.status_name(),
                         .kind = subject.kind,
                         .eligible = whole.eligible,
                         .is_anchor = whole.is_anchor(),
                         .restarts_baseline = whole.restarts_baseline(),
                         .is_soak = whole.soak.has_value(),
                         .is_paired = std::ranges::count(whole.verdict.comparisons,
                                                         rule_kind::paired, &comparison::rule) > 0,
                         .is_seed = whole.seeded.has_value(),
                         .follows_update = whole.verdict.follows_update(),
                         .was_labelled = whole.was_labelled,
                         .had_slow_attempt = whole.success && whole.attempts.size() > 1 &&
                                             !whole.paired && !whole.soak,
                         .sequence = whole.sequence,
                         .batch = whole.batch_id(),
                         .batch_before = whole.batch_before,
                         .batch_size = promoted ? promoted->batch_size : 0,
                         .action = whole.action,
                         .config_id = subject.config_id(),
                         .tier = subject.tier,
                         .host_name = subject.host_name(),
                         .build_type = subject.build_type(),
                         .lane = subject.lane,
                         .family = subject.family,
                         .engine = subject.engine,
                         .gpu_type = subject.gpu_type,
                         .run_source = whole.origin.run_source,
                         .commit = whole.origin.commit,
                         .commit_is_dirty = whole.origin.commit_is_dirty,
                         .commit_subject = whole.origin.commit_subject,
                         .repository_url = whole.origin.repository_url,
                         .branch = whole.origin.branch,
                         .pr_number = whole.origin.pr_number};
  for (auto const& item : whole.measured.readings) {
    if (item.value) {
      summary.metrics.push_back(summarize_metric(item, whole));
    }
  }
  return summary;
}

}  // namespace perflane
