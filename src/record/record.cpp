#include "record/record.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/json_field.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::string field_as_text(json const& document, std::string const& key) {
  auto const found = document.find(key);
  if (found == document.end() || found->is_null()) {
    return {};
  }
  return found->is_string() ? found->get<std::string>() : found->dump();
}

void add_value(record& target, std::string const& name, json const& value, bool zero_is_real) {
  auto const number = value.is_string()   ? parse_number(value.get<std::string>())
                      : value.is_number() ? std::optional{value.get<double>()}
                                          : std::nullopt;
  if (number && std::isfinite(*number) && (*number > 0 || zero_is_real)) {
    target.values.emplace(name, *number);
  }
}

void read_values(json_field const& root, record& target) {
  if (auto const metrics = root.find("metrics"); metrics && root.find("perflane_schema")) {
    for (auto const& metric : metrics->members()) {
      if (auto const value = metric.find("value")) {
        add_value(target, metric.key(), value->value(),
                  field_as_text(metric.value(), "kind") == "count");
      }
    }
    return;
  }
  for (auto const* const name : fastvideo_metrics) {
    add_value(target, name, root.value().value(name, json{}), false);
  }
}

}  // namespace

bool cohort::is_complete() const {
  return !workload_id.empty() && !variant_id.empty() && !benchmark_version.empty() &&
         !recipe_fingerprint.empty() && !hardware_profile_id.empty() &&
         !software_profile_id.empty();
}

bool cohort::names_same_work(cohort const& other) const {
  return workload_id == other.workload_id && variant_id == other.variant_id &&
         benchmark_version == other.benchmark_version;
}

cohort cohort_in(json const& document) {
  auto const id = [&](char const* key) { return trimmed(field_as_text(document, key)); };
  return {id("workload_id"),        id("variant_id"),          id("benchmark_version"),
          id("recipe_fingerprint"), id("hardware_profile_id"), id("software_profile_id")};
}

std::string unit_in(json const& document) {
  auto const uuid = field_as_text(document, "gpu_uuid");
  return uuid.empty() ? field_as_text(document.value("environment_metadata", json{}), "host_name")
                      : uuid;
}

bool record::is_same_run(record const& other) const {
  return time == other.time && cohort == other.cohort && values == other.values &&
         unit == other.unit && benchmark_id == other.benchmark_id;
}

std::string record::text(std::string const& key) const { return field_as_text(*document, key); }

json documents_of(std::span<record const> records) {
  auto documents = json::array();
  for (auto const& run : records) {
    documents.push_back(*run.document);
  }
  return documents;
}

record parse_record(json document, std::string const& name) {
  record parsed{.document = std::make_shared<json const>(std::move(document))};
  auto const& fields = *parsed.document;
  json_field const root{fields, name};
  if (!fields.is_object() || !fields.contains("model_id")) {
    root.fail("is not a record: it has no \"model_id\"");
  }
  if (auto const schema = root.find("perflane_schema");
      schema && schema->value() != perflane_schema) {
    if (!schema->value().is_number()) {
      schema->expected(fmt::format("the number {}", perflane_schema));
    }
    schema->fail(fmt::format("is {}, and this release reads {}; upgrade perflane",
                             schema->value().dump(), perflane_schema));
  }
  parsed.benchmark_id = parsed.text("model_id");
  parsed.time = parse_timestamp(parsed.text("timestamp")).value_or(instant::min());
  parsed.cohort = cohort_in(fields);
  read_values(root, parsed);

  auto const success = fields.value("success", json(true));
  parsed.success = success == true || (success.is_number() && success != 0);
  // FastVideo's oldest records have neither key, and all came from main.
  bool const predates_flags =
      !fields.contains("baseline_eligible") && !fields.contains("run_source");
  parsed.eligible =
      parsed.success && (predates_flags || fields.value("baseline_eligible", json{}) == true);
  parsed.unit = unit_in(fields);
  parsed.is_anchor =
      parsed.text("baseline_seed") == "true" || parsed.text("baseline_reseed") == "true";
  parsed.restarts_baseline = parsed.text("baseline_reseed_batch_index") == "1";
  return parsed;
}

}  // namespace perflane
