#include "runner/assessment.hpp"

#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "gate/cohort_change.hpp"
#include "record/compose.hpp"

namespace perflane {

assessment::assessment(store const& records, shared_json identity, provenance origin,
                       record const* known)
    : records_{&records},
      identity_{std::move(identity)},
      origin_{std::move(origin)},
      subject_{cohort_in(*identity_)} {
  try {
    history_ = records.history_of(subject_, known);
    is_stored_ = known != nullptr && records.holds(*known);
  } catch (std::system_error const& error) {
    store_error_ = error.what();
  }
}

verdict assessment::blame_store(verdict judged, std::string const& error) const {
  judged.reason = fmt::format(
      "{}the store {} cannot be used: {}. Mend it, or choose another with --store or "
      "PERFLANE_STORE.",
      is_success(judged.status) ? "" : judged.reason + " Also, ", records_->folder().string(),
      error);
  judged.status = status::infra_error;
  return judged;
}

outcome assessment::conclude(judgement judged, std::span<measurement const> attempts, instant time,
                             bool save) const {
  auto& result = judged.result;
  if (auto const change = change_from_previous_cohort(*identity_, judged.standing, history_)) {
    result.reason += fmt::format(" Note that {}.", change->text);
    result.warnings.push_back(change->text);
    result.previous_software_profile_id = change->previous_id;
  }
  auto const compose = [&](verdict const& final) {
    return compose_record(*identity_, origin_, judged.standing, final, time, attempts);
  };
  outcome made{.result =
                   compose(store_error_.empty() ? result : blame_store(result, store_error_))};
  made.benchmark_id = made.result->benchmark_id;
  try {
    if (save && !is_stored_ && store_error_.empty()) {
      made.file = records_->append(*made.result);
    }
  } catch (std::system_error const& error) {
    made.result = compose(blame_store(result, error.what()));
  }
  return made;
}

record record_without_history(saved_result const& result) {
  return compose_record(*result.identity, result.origin, result.measured,
                        judge(result.measured, cohort_in(*result.identity), {}, result.limits),
                        result.time);
}

outcome assess_saved(saved_result const& result, store const& records, bool save) {
  // A soak's verdict rests on runs that its record does not hold, so it stands.
  if (auto const& own = result.stored; own && own->document->contains("soak")) {
    return {.benchmark_id = own->benchmark_id,
            .result = own,
            .file = save && !records.holds(*own) ? records.append(*own) : fs::path{}};
  }
  auto const run = record_without_history(result);
  assessment const pending{records, result.identity, result.origin, &run};
  auto const judged = judge(result.measured, pending.subject(), pending.history(), result.limits);
  return pending.conclude({result.measured, judged}, {}, result.time, save);
}

}  // namespace perflane
