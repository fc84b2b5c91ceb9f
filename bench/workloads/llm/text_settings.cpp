#include "workloads/llm/text_settings.hpp"

#include <fmt/format.h>

#include "text/json_lines.hpp"
#include "text/model_tokenizer.hpp"
#include "workloads/llm/prompts.hpp"

namespace perflane::bench {
namespace {

/// The most tokens in all prompts together, since describing the workload holds them in memory.
constexpr std::int64_t max_prompt_tokens = 1 << 24;

std::vector<models::token_list> seeded_prompts(settings& params, std::int64_t count,
                                               std::int64_t vocab_size) {
  auto const length = params.integer("prompt_tokens", 0, {0, max_text_tokens});
  if (count * length > max_prompt_tokens) {
    params.reject("prompts", fmt::format("is {}; at this length, write at most {}", count,
                                         max_prompt_tokens / length));
  }
  std::vector<models::token_list> prompts;
  for (std::int64_t i = 0; i < count; ++i) {
    prompts.push_back(seeded_prompt(i, length == 0 ? question_length(i) : length, vocab_size));
  }
  return prompts;
}

/// The first `count` questions of the file that `params.data` names.
std::vector<models::token_list> prompts_in_file(settings const& params,
                                                std::filesystem::path const& file,
                                                std::int64_t count, tokenizer const& words,
                                                std::int64_t vocab_size) {
  if (params.contains("prompt_tokens")) {
    params.reject("prompt_tokens", "is for seeded prompts; remove it, or \"data\"");
  }
  std::vector<models::token_list> prompts;
  models::load_or_reject(params, "data", [&] {
    for (auto const& question : read_json_lines(file, "question")) {
      if (std::ssize(prompts) < count) {
        require_in_vocabulary(prompts.emplace_back(words.encode(question)), vocab_size);
      }
    }
  });
  if (std::ssize(prompts) < count) {
    params.reject("data", fmt::format("has {} questions, for {} prompts; ask for fewer",
                                      prompts.size(), count));
  }
  return prompts;
}

}  // namespace

text_settings::text_settings(workload_config& config)
    : decoder_settings{config, "phi-2"},
      request{.batch = config.params.integer("batch", 1, {1, 1024}),
              .new_tokens = config.params.integer("new_tokens", 128, {2, max_text_tokens})} {
  auto& params = config.params;
  auto const count = params.integer("prompts", request.batch, {1, 100'000});
  if (count < request.batch) {
    params.reject("prompts",
                  fmt::format("is {}; write at least one batch, {}", count, request.batch));
  }
  char const* prompt_key = "prompt_tokens";
  char const* remedy = params.contains(prompt_key)
                           ? "write fewer"
                           : "set it, since lengths are otherwise drawn like GSM8K's";
  auto const data = path_in_config(config, params.text("data", ""));
  if (!params.contains("data")) {
    request.prompts = seeded_prompts(params, count, model.shape.vocab_size);
  } else {
    tokenizer = tokenizer_for_data(config);
    request.prompts = prompts_in_file(params, data, count, *tokenizer, model.shape.vocab_size);
    prompt_key = "data";
    remedy = "shorten its longest question";
  }
  auto const length = request.cache().capacity;
  bool const blames_prompts = request.new_tokens <= length / 2;
  fit_length(length, params, blames_prompts ? prompt_key : "new_tokens",
             fmt::format("makes a prompt of {} tokens and {} new ones", length - request.new_tokens,
                         request.new_tokens),
             blames_prompts ? remedy : "write fewer");
  plan_memory(params, request.cache(), [&](ops::context& context, models::decoder const& decoder) {
    models::generator{context, decoder, request}.capture_passes();
  });
}

}  // namespace perflane::bench
