#include "runner/programs/command/adoption.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/canonical_json.hpp"
#include "formats/foreign_result.hpp"
#include "support/lookup.hpp"
#include "support/secrets.hpp"

namespace perflane {
namespace {

/// Less what a reader made up for a file that says too little. Google Benchmark's JSON names no GPU
/// and no arguments, so two cards or two configs would share its cohort.
json stated_identity(json identity) {
  bool const is_gbench = text_at(identity, {"engine"}) == "google-benchmark";
  if (is_gbench) {
    identity.erase("recipe_fingerprint");
    identity.erase("recipe");
    identity.erase("software_profile_id");
  }
  auto const gpus = value_at(identity, {"hardware_profile", "gpus"});
  if (is_gbench ||
      (gpus.is_array() && !gpus.empty() && text_at(gpus.front(), {"name"}) == unknown_gpu)) {
    identity.erase("hardware_profile");
    identity.erase("hardware_profile_id");
  }
  return identity;
}

void take_fields(json& made, json const& own, std::initializer_list<char const*> keys) {
  for (auto const* const key : keys) {
    made[key] = value_at(own, {key});
  }
}

void adopt_work(json& made, json const& own) {
  if (auto const stated = cohort_in(own);
      !stated.workload_id.empty() && !stated.variant_id.empty() &&
      !stated.benchmark_version.empty() && !stated.recipe_fingerprint.empty()) {
    take_fields(made, own,
                {"model_id", "workload_id", "variant_id", "benchmark_version", "recipe",
                 "recipe_fingerprint"});
    return;
  }
  if (auto const name = text_at(own, {"model_id"}); name != text_at(made, {"model_id"})) {
    for (auto const* const id : {"model_id", "variant_id"}) {
      made[id] = fmt::format("{}/{}", text_at(made, {id}), name);
    }
  }
  if (auto const& recipe = value_at(own, {"recipe"}); !recipe.is_null()) {
    made["recipe"]["program"] = recipe;
    made["recipe_fingerprint"] =
        sha256_hex(canonical_text(json::array({made.at("recipe_fingerprint"), recipe})));
  }
}

/// A profile with its id stands as it is. One without adds to ours.
void adopt_profile(json& made, json const& own, std::string const& key, char const* prefix) {
  auto const id = key + "_id";
  if (!text_at(own, {id}).empty()) {
    take_fields(made, own, {key.c_str(), id.c_str()});
  } else if (auto const& profile = value_at(own, {key}); profile.is_object()) {
    made[key].update(profile);
    made[id] = profile_id(prefix, made.at(key));
  }
}

/// A config's limit is for those of its results that have the metric.
void overlay_limits(policy& own, policy const& configured, measurement const& measured) {
  for (auto const& limit : configured.static_limits) {
    if (measured.find(limit.metric) == nullptr) {
      continue;
    }
    std::erase_if(own.static_limits, [&](static_limit const& other) {
      return other.metric == limit.metric && other.is_minimum == limit.is_minimum;
    });
    own.static_limits.push_back(limit);
  }
  for (auto const& [metric, rule] : configured.overrides) {
    own.overrides[metric] = rule;
  }
  own.min_clock_mhz = configured.min_clock_mhz;
  if (own.rulebook == rulebook::fastvideo_schema_1) {
    own.rulebook = rulebook::fastvideo;  // The config gives it the cohort that it lacked.
  }
}

}  // namespace

saved_result adopted(saved_result result, json const& identity, policy const& limits) {
  auto const own = stated_identity(*result.identity);
  auto made = identity;
  adopt_work(made, own);
  adopt_profile(made, own, "hardware_profile", "hw-");
  adopt_profile(made, own, "software_profile", "sw-");
  for (auto const* const key : {"engine", "weights"}) {
    if (auto const text = text_at(own, {key}); !text.empty()) {
      made[key] = text;
    }
  }
  for (auto const* const key : {"quality_metadata", "variant_metadata"}) {
    if (own.contains(key) && !made.contains(key)) {
      mask_secrets_in(made[key] = own.at(key));
    }
  }
  if (auto const& about = value_at(own, {"environment_metadata"}); !about.is_null()) {
    mask_secrets_in(made["environment_metadata"]["program"] = about);
    made["environment_fingerprint"] = profile_id("env-", made.at("environment_metadata"));
  }
  overlay_limits(result.limits, limits, result.measured);
  made["configured_limits"] = to_json(result.limits);
  return {.identity = std::make_shared<json const>(std::move(made)),
          .measured = std::move(result.measured),
          .limits = std::move(result.limits)};
}

}  // namespace perflane
