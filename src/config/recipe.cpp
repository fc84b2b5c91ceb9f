#include "config/recipe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/environment.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

json model_identity(config const& benchmark) {
  auto const model = benchmark.section("model");
  auto revision = trimmed(json_field{model}["revision"].as_text());
  if (revision.empty()) {
    revision = trimmed(json_field{*benchmark.document}["revision"].as_text());
  }
  return {{"model_path", or_null(normal_model_path(json_field{model}["model_path"].as_text()))},
          {"revision", or_null(revision)}};
}

json prompt_hashes(config const& benchmark) {
  auto const generation = benchmark.section("generation_kwargs");
  auto const negative = generation.value("negative_prompt", generation.value("neg_prompt", json{}));
  return {{"prompt_count", 1},
          {"prompt_sha256", json::array({sha256_hex(benchmark.prompt())})},
          {"negative_prompt_sha256",
           negative.is_null() ? json{} : json(sha256_hex(negative.get<std::string>()))}};
}

/// FastVideo's variable counts only where there is a model, so that having it set in a shell cannot
/// turn a GEMM into a recipe mismatch.
std::string requested_attention(config const& benchmark) {
  auto const backend = environment("FASTVIDEO_ATTENTION_BACKEND");
  return backend.empty() || benchmark.section("model").empty() ? "auto" : backend;
}

}  // namespace

std::string normal_model_path(std::string_view written) {
  auto path = trimmed(written);
  if (path.empty()) {
    return path;
  }
  if (path == "~" || path.starts_with("~/")) {
    path.replace(0, 1, environment("HOME"));
  }
  auto const slashes = std::min(path.find_first_not_of('/'), path.size());
  std::string const root(slashes > 2 ? 1 : slashes, '/');  // POSIX gives "//" its own meaning.
  auto parts = split(path, '/');
  std::erase(parts, ".");
  return root.empty() && parts.empty() ? "." : fmt::format("{}{}", root, fmt::join(parts, "/"));
}

json make_recipe(config const& benchmark, described_inputs const& inputs) {
  auto init = benchmark.section("init_kwargs");
  init["num_gpus"] = benchmark.gpus;
  auto generation = benchmark.section("generation_kwargs");
  for (auto const* const key :
       {"output_path", "output_video_name", "prompt", "negative_prompt", "neg_prompt"}) {
    generation.erase(key);
  }
  json recipe{{"recipe_schema_version", 2},
              {"benchmark",
               {{"benchmark_id", benchmark.benchmark_id},
                {"workload_id", benchmark.workload_id},
                {"variant_id", benchmark.variant_id},
                {"benchmark_version", benchmark.document->at("benchmark_version")}}},
              {"model", model_identity(benchmark)},
              {"init_kwargs", init},
              {"generation_kwargs", generation},
              {"inputs", prompt_hashes(benchmark)},
              {"attention", {{"requested_backend", requested_attention(benchmark)}}}};
  auto params = benchmark.section("params");
  params.erase("scratch_dir");
  if (!params.empty()) {
    recipe["params"] = params;
  }
  if (!inputs.empty()) {
    recipe["inputs"]["files"] = inputs;
  }
  return recipe;
}

std::string recipe_fingerprint(config const& benchmark, described_inputs const& inputs) {
  auto recipe = make_recipe(benchmark, inputs);
  recipe["benchmark"].erase("benchmark_id");  // A rename keeps its history.
  return sha256_hex(canonical_text(recipe));
}

}  // namespace perflane
