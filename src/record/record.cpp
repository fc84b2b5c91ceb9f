#include "record/record.hpp"

#include <fmt/format.h>

#include "support/secrets.hpp"

namespace perflane {
namespace {

measurement without_secrets(measurement measured) {
  auto const mask = [](std::string& text) { text = perflane::without_secrets(std::move(text)); };
  if (measured.failure) {
    mask(measured.failure->text);
  }
  if (measured.check) {
    mask(measured.check->detail);
  }
  for (auto& item : measured.readings) {
    mask(item.missing_reason);
  }
  for (auto& [name, note] : measured.notes) {
    mask(note);
  }
  mask(measured.log);
  return measured;
}

attempt attempt_of(measurement const& measured, bool is_alone, bool keeps_log) {
  attempt made{.wall_s = measured.wall_s > 0 ? std::optional{measured.wall_s} : std::nullopt,
               .failure = measured.failure,
               .log = keeps_log || measured.failure ? measured.log : ""};
  for (auto const& item : measured.readings) {
    made.values[item.spec.name] = item.value;
    if (!is_alone) {
      made.samples[item.spec.name] = item.samples;
    }
  }
  if (!is_alone && measured.telemetry) {
    made.telemetry = measured.telemetry;
    made.telemetry->series.reset();
  }
  return made;
}

}  // namespace

std::string waiver_note::in_words() const {
  if (label.empty()) {
    return fmt::format("a mute until {:.16} UTC, set by `{}`", muted_until, added_by);
  }
  return fmt::format("the label `{}`{}", label,
                     added_by.empty() ? "" : fmt::format(", added by `{}`", added_by));
}

std::string record::batch_id() const {
  if (!batch.empty() || !is_anchor() || is_fastvideo || time == instant::min()) {
    return batch;
  }
  auto const index = (seeded ? seeded : accepted)->batch_index;
  return index == 0 ? "" : format_timestamp(time - std::chrono::microseconds{index - 1});
}

instant record::time_of_run() const {
  auto const& promoted = seeded ? seeded : accepted;
  return promoted ? parse_timestamp(promoted->source_timestamp).value_or(time) : time;
}

std::string record::status_name() const {
  return foreign_status && !foreign_status->empty() ? *foreign_status
                                                    : std::string{status_names[verdict.status]};
}

bool record::is_gated(metric const& spec) const {
  auto const rule = verdict.rules.find(spec.name);
  return rule == verdict.rules.end() ? spec.gated : rule->second.gated;
}

bool record::is_same_run(record const& other) const {
  return time == other.time && identity.cohort == other.identity.cohort &&
         identity.benchmark_id == other.identity.benchmark_id &&
         measured.machine_id == other.measured.machine_id &&
         measured.values() == other.measured.values();
}

record compose_record(run_result const& run, verdict judged,
                      std::span<measurement const> attempts) {
  judged.reason = perflane::without_secrets(std::move(judged.reason));
  for (auto* const sentences : {&judged.warnings, &judged.loosenings, &judged.gains}) {
    for (auto& sentence : *sentences) {
      sentence = perflane::without_secrets(std::move(sentence));
    }
  }
  record made{.identity = run.identity,
              .origin = run.origin,
              .time = run.time,
              .measured = without_secrets(run.measured),
              .limits = run.limits,
              .verdict = judged,
              .success = is_success(judged.status),
              .eligible = judged.status == status::pass && run.origin.is_scheduled_main() &&
                          run.identity.cohort.is_complete() && judged.machine_evidence.empty() &&
                          !judged.is_doubtful};
  made.measured.machine_id = run.identity.machine_id();
  bool const went_wrong =
      judged.status == status::infra_error || judged.status == status::wrong_output;
  for (auto const& each : attempts.empty() ? std::span{&run.measured, 1} : attempts) {
    made.attempts.push_back(attempt_of(without_secrets(each), attempts.size() <= 1, went_wrong));
  }
  infer_traits(made);
  return made;
}

}  // namespace perflane
