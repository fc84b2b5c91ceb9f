#include "runner/outcome.hpp"

#include <nlohmann/json.hpp>

#include "support/json_field.hpp"
#include "support/lookup.hpp"

namespace perflane {

std::optional<status> outcome::status() const {
  return result ? status_names.parse(result->text("comparison_status")) : std::nullopt;
}

exit_status outcome::exit_status(bool require_baseline) const {
  auto const verdict = status();
  return verdict ? exit_status_of(*verdict, require_baseline) : exit_status::skipped;
}

exit_status worst_of(std::span<outcome const> outcomes, bool require_baseline) {
  auto worst = exit_status::passed;
  for (auto const& made : outcomes) {
    worst = worse(worst, made.exit_status(require_baseline));
  }
  return worst;
}

std::vector<record> records_of(std::span<outcome const> outcomes) {
  std::vector<record> records;
  for (auto const& made : outcomes) {
    if (made.result) {
      records.push_back(*made.result);
    }
  }
  return records;
}

json to_json(outcome const& made) {
  return {{"benchmark_id", made.benchmark_id},
          {"gpu_work_was_due", made.gpu_work_was_due},
          {"is_above_tier", made.is_above_tier},
          {"skip_reason", made.skip_reason},
          {"record", made.result ? *made.result->document : json{}}};
}

outcome outcome_in(json const& document, std::string const& name) {
  json_field const root{document, name};
  outcome made{.benchmark_id = root.require("benchmark_id", "\"gemm\"").text(),
               .gpu_work_was_due = value_at(document, {"gpu_work_was_due"}) == true,
               .is_above_tier = value_at(document, {"is_above_tier"}) == true,
               .skip_reason = text_at(document, {"skip_reason"})};
  if (auto const result = root.find("record")) {
    made.result = parse_record(result->value(), name);
  }
  return made;
}

}  // namespace perflane
