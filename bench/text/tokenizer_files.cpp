#include "text/tokenizer_files.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/json_text.hpp"

namespace perflane::bench {
namespace {

// NOLINTBEGIN(misc-no-recursion): bounded by `levels`.
bool is_within(std::size_t levels, nlohmann::json const& value) {
  return !value.is_structured() ||
         (levels > 0 && std::all_of(value.begin(), value.end(), [&](auto const& inner) {
            return is_within(levels - 1, inner);
          }));
}
// NOLINTEND(misc-no-recursion)

/// An empty object for a file that is not there.
json read_optional_json(fs::path const& file) {
  return is_listed(file) ? json(read_large_json(file)) : json::object();
}

}  // namespace

bool is_listed(fs::path const& file) {
  std::error_code no_folder;
  return fs::exists(fs::symlink_status(file, no_folder));
}

nlohmann::json read_large_json(fs::path const& file) {
  try {
    auto parsed = nlohmann::json::parse(read_file(file, std::size_t{256} << 20U));
    if (!is_within(max_json_depth, parsed)) {  // Parsing does not recurse, but copying does.
      throw input_error{fmt::format("{}: is nested deeper than the limit of {} levels",
                                    file.string(), max_json_depth)};
    }
    return parsed;
  } catch (json::exception const& error) {
    throw input_error{fmt::format("{}: is not valid JSON, so download it again: {:.200}",
                                  file.string(), error.what())};
  }
}

tokenizer_files::tokenizer_files(fs::path folder)
    : folder_{std::move(folder)},
      config_(read_optional_json(path("tokenizer_config.json"))),
      special_tokens_(read_optional_json(path("special_tokens_map.json"))) {
  if (auto const file = path("tokenizer.json"); is_listed(file)) {
    auto whole = read_large_json(file);
    pipeline_model_.swap(whole.at("model"));
    for (auto const& member : pipeline_model_.items()) {
      if (!member.value().is_structured()) {
        whole["model"][member.key()] = member.value();
      }
    }
    pipeline_ = json(whole);
  }
}

std::optional<json_field> tokenizer_files::pipeline() const {
  return pipeline_.is_null() ? std::nullopt
                             : std::optional{json_field{pipeline_, path("tokenizer.json")}};
}

std::optional<json_field> tokenizer_files::setting(std::string const& key) const {
  auto const field = json_field{config_, path("tokenizer_config.json")}.find(key);
  return field ? field : json_field{special_tokens_, path("special_tokens_map.json")}.find(key);
}

bool tokenizer_files::flag(std::string const& key, bool fallback) const {
  auto const field = setting(key);
  return field ? field->flag() : fallback;
}

bool tokenizer_files::is_clip() const {
  auto const name = setting("tokenizer_class");
  return name && name->as_text().starts_with("CLIPTokenizer");
}

tokenizer_class tokenizer_files::named_class() const {
  if (is_clip()) {
    return tokenizer_class::clip;
  }
  // OPT's folder names no class, so transformers goes by the model's type.
  auto const model = read_optional_json(path("config.json"));
  auto const field =
      setting("tokenizer_class").value_or(json_field{model, path("config.json")}["model_type"]);
  auto const name = field.as_text();
  if (name.starts_with("GPT2Tokenizer") || name == "gpt2" || name == "opt") {
    return tokenizer_class::gpt2;
  }
  if (name.starts_with("LlamaTokenizer")) {
    return tokenizer_class::llama;
  }
  if (name.starts_with("T5Tokenizer")) {
    return tokenizer_class::t5;
  }
  if (name == "PreTrainedTokenizerFast" && !pipeline()) {
    throw input_error{path("tokenizer.json").string() +
                      ": is missing; copy it from the published model"};
  }
  throw input_error{key_problem(
      path("tokenizer_config.json").string(), "tokenizer_class",
      fmt::format("is {:.80}; only CLIPTokenizer, GPT2Tokenizer, LlamaTokenizer and T5Tokenizer "
                  "can be read without a byte-level tokenizer.json",
                  setting("tokenizer_class") ? name : "missing"))};
}

std::vector<json_field> steps_of(json_field const& pipeline, std::string const& stage) {
  auto const step = pipeline.find(stage);
  if (!step) {
    return {};
  }
  for (auto const* const list : {"normalizers", "pretokenizers", "processors"}) {
    if (auto const sequence = step->find(list)) {
      return sequence->items();
    }
  }
  return {*step};
}

void refuse_setting(json_field const& setting) {
  setting.fail(fmt::format("is {:.200}, which is not implemented, so the token ids would be wrong",
                           setting.value().dump()));
}

void refuse_if_set(std::optional<json_field> const& setting) {
  if (setting && setting->spelled() != "false" && !setting->spelled().empty()) {
    refuse_setting(*setting);
  }
}

}  // namespace perflane::bench
