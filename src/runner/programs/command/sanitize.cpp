// What a program wrote, made fit for records and messages.

#include <utility>

#include "runner/programs/command/result_files.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

class sanitizer {
 public:
  explicit sanitizer(passed_values const& secrets) : secrets_{&secrets} {}

  void clean(identity& own, std::string const& config_id) const {
    if (own.benchmark_id != config_id) {  // The config's own id is no secret.
      own.benchmark_id = name(own.benchmark_id);
    }
    for (auto* const id : {&own.cohort.workload_id, &own.cohort.variant_id,
                           &own.cohort.benchmark_version, &own.engine, &own.weights}) {
      *id = name(*id);
    }
    for (auto* const document : {&own.recipe, &own.hardware_profile, &own.software_profile,
                                 &own.environment, &own.quality_metadata, &own.variant_metadata}) {
      *document = secrets_->masked_document(*document);
    }
  }

  void clean(measurement& measured) const {
    if (measured.failure) {
      mask(measured.failure->text);
    }
    if (measured.check) {
      mask(measured.check->detail);
    }
    for (auto& item : measured.readings) {
      item.spec.name = name(item.spec.name);
      item.spec.unit = name(item.spec.unit);
      mask(item.missing_reason);
    }
    for (auto& [key, note] : std::exchange(measured.notes, {})) {
      mask(measured.notes[name(key)] = note);
    }
  }

  /// A limit must keep the name of its metric, or it would no longer apply.
  void clean(policy& limits) const {
    for (auto& limit : limits.static_limits) {
      limit.key = name(limit.key);
      limit.metric = name(limit.metric);
    }
    for (auto const& [metric, rule] : std::exchange(limits.overrides, {})) {
      limits.overrides[name(metric)] = rule;
    }
  }

 private:
  [[nodiscard]] std::string name(std::string const& written) const {
    return one_line(secrets_->masked_name(written));
  }
  void mask(std::string& text) const { text = secrets_->masked_text(text); }

  passed_values const* secrets_;
};

}  // namespace

run_result sanitized_result(run_result written, run_result const& blank,
                            passed_values const& secrets) {
  auto const as_written = merge_identity(written, blank).identity.cohort;
  sanitizer const cleaner{secrets};
  cleaner.clean(written.identity, blank.identity.benchmark_id);
  cleaner.clean(written.measured);
  cleaner.clean(written.limits);
  auto made = merge_identity(std::move(written), blank);
  // Ids that differed must still differ, or other work would share a baseline.
  auto const keep_apart = [&](std::string cohort::*id, std::string const& shown) {
    auto const& own = as_written.*id;
    made.identity.cohort.*id = shown == own ? own : shown + '-' + sha256_hex(own).substr(0, 8);
  };
  for (auto const name : {&cohort::workload_id, &cohort::variant_id, &cohort::benchmark_version}) {
    keep_apart(name, made.identity.cohort.*name);
  }
  for (auto const hash :
       {&cohort::recipe_fingerprint, &cohort::hardware_profile_id, &cohort::software_profile_id}) {
    keep_apart(hash, secrets.masked_name(as_written.*hash));
  }
  return made;
}

}  // namespace perflane
