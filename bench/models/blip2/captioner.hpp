#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "models/blip2/qformer.hpp"
#include "models/blip2/vision_encoder.hpp"
#include "models/t5/decoder.hpp"
#include "models/t5/encoder.hpp"
#include "models/token_list.hpp"

namespace perflane::models::blip2 {

struct caption_request {
  token_list prompt;       ///< The tokens that follow the queries of every image.
  std::int64_t batch = 1;  ///< The most images at once.
  /// Tokens to generate for every image: an end of text does not stop it.
  std::int64_t new_tokens = 1;
};

/// One thing for each stage: the vision encoder, the Q-Former, and T5's encoder and decoder.
template <typename T>
using by_stage = std::array<T, 4>;

struct captioned_batch {
  std::vector<token_list> tokens;  ///< Each image's new tokens.
  by_stage<double> stage_s{};
};

/// BLIP-2 with a T5, and greedy decoding. A call that takes a number of images works on the first
/// so many of `pixels`.
class captioner {
 public:
  captioner(ops::context& context, model_shape const& shape, weight_source const& weights,
            dtype type, caption_request const& request);
  captioner(captioner const&) = delete;
  captioner& operator=(captioner const&) = delete;
  ~captioner() = default;

  /// The input, which the caller fills: normalised FP32 [batch, colours, height, width].
  [[nodiscard]] ops::tensor const& pixels() const noexcept { return pixels_; }

  /// Runs each pass once, which plans its operators, and captures it.
  void capture_passes(std::int64_t images);

  /// Captions and times a batch. capture_passes must come first, for this many images.
  [[nodiscard]] captioned_batch caption(std::int64_t images) const;

  /// Queues every stage before the first token: the vision encoder, the Q-Former and T5's encoder.
  void read_images(std::int64_t images) const;
  /// Queues one step of decoding, which samples a token for each image. It may be called up to
  /// `new_tokens` times.
  void step(std::int64_t images) const;

  /// What each stage gave, with the images as the first axis. The decoder's are the logits from
  /// which the latest tokens were chosen.
  [[nodiscard]] by_stage<ops::tensor> outputs(std::int64_t images) const;
  void fill_outputs(unsigned char byte) const;

  /// The logits after this beginning of an image's caption, from one pass that overwrites the cache
  /// of its tokens. The result and the pass's inputs are taken from the device's arena.
  [[nodiscard]] ops::tensor recompute(std::int64_t image,
                                      std::span<std::int32_t const> beginning) const;

 private:
  struct captured_passes {
    by_stage<ops::work> before_steps;
    ops::work step;
  };

  [[nodiscard]] by_stage<ops::work> passes_before_steps(std::int64_t images) const;
  void encode_text(std::int64_t images) const;
  void start_decoding(std::int64_t images) const;

  ops::context* context_;
  vision_encoder vision_;
  qformer qformer_;
  t5_encoder text_encoder_;
  t5_decoder text_decoder_;
  ops::tensor prompt_;
  ops::tensor pixels_;
  ops::tensor image_states_;  // These two lie by token, so their layout depends on the images.
  ops::tensor features_;
  ops::tensor encoded_;  // [batch, queries and prompt, hidden_size]
  ops::tensor logits_;
  ops::tensor latest_tokens_;
  ops::token_places places_;
  ops::tensor output_ids_;                            // by position, where 0 is the start token's
  std::map<std::int64_t, captured_passes> captured_;  // by images
};

}  // namespace perflane::models::blip2
