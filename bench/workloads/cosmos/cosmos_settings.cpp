#include "workloads/cosmos/cosmos_settings.hpp"

#include <fmt/format.h>

#include "models/tokens.hpp"
#include "models/weights/checkpoint.hpp"
#include "support/error.hpp"
#include "text/tokenizer.hpp"

namespace perflane::bench {
namespace {

namespace cosmos = models::cosmos;

/// Free-form keys are not checked, but running another way than the one asked would mislead.
void refuse_other_loading(settings& init) {
  for (auto const* const key : {"num_gpus", "sp_size", "tp_size"}) {
    if (init.integer(key, 1, {-1, 1024}) > 1) {
      init.reject(key, "asks for several GPUs, and perflane's Cosmos runs on one; write 1");
    }
  }
  if (init.texts("text_encoder_precisions", {"bf16"}) != std::vector<std::string>{"bf16"}) {
    init.reject("text_encoder_precisions", R"(is not supported; write ["bf16"])");
  }
  if (init.flag("text_encoder_cpu_offload", false)) {
    init.reject("text_encoder_cpu_offload", "is not supported for Cosmos; write false");
  }
}

/// A prompt's ids in Cosmos's chat with Qwen2.5-VL, cut or padded to `length`.
models::token_list chat_tokens(tokenizer const& words, std::string_view prompt,
                               std::int64_t length) {
  constexpr char const* padding = "<|endoftext|>";
  for (auto const* const special : {"<|im_start|>", "<|im_end|>", padding}) {
    if (words.encode(special).size() != 1) {
      throw input_error{
          fmt::format("the tokenizer has no token {}; use the model's own tokenizer", special)};
    }
  }
  auto ids = words.encode(
      fmt::format("<|im_start|>system\nYou are a helpful assistant who will provide prompts to an "
                  "image generator.<|im_end|>\n<|im_start|>user\n{}<|im_end|>\n",
                  prompt));
  ids.resize(length, words.encode(padding).front());
  return ids;
}

}  // namespace

cosmos_settings::cosmos_settings(workload_config& config)
    : video_job{
          config, {"nvidia/Cosmos-Predict2.5-2B", "Cosmos-Predict2.5-2B", "2b"}, cosmos::preset()} {
  refuse_other_loading(config.init_kwargs);
  models::load_or_reject(config.model, "model_path", [&] {
    model = folder.empty()
                ? cosmos::checkpoint::seeded(is_tiny ? cosmos::tiny_shape() : cosmos::model_shape{})
                : cosmos::checkpoint::open(folder);
    auto const& encoder = model.shape.text;
    if (encoder.max_positions < request.text_rows) {
      throw input_error{
          fmt::format("the text encoder's max_position_embeddings is below {}", request.text_rows)};
    }
    auto const words = folder.empty() ? nullptr : find_tokenizer(folder / "tokenizer");
    has_tokenizer = words != nullptr;
    auto const tokens_of = [&](std::string_view text) {
      auto ids = words
                     ? chat_tokens(*words, text, request.text_rows)
                     : seeded_tokens(models::seed_of(text), request.text_rows, encoder.vocab_size);
      require_in_vocabulary(ids, encoder.vocab_size);
      return ids;
    };
    request.prompt = tokens_of(config.prompt);
    request.negative_prompt = tokens_of(negative_prompt);
    cost = models::dry_pass_of<cosmos::pipeline>(model, request);
  });
}

}  // namespace perflane::bench
