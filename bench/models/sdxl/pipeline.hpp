#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "models/pipeline_cost.hpp"
#include "models/sdxl/clip.hpp"
#include "models/sdxl/euler.hpp"
#include "models/sdxl/unet.hpp"
#include "models/sdxl/vae.hpp"

namespace perflane::models::sdxl {

/// The sizes of the four networks, and where the weights of each come from.
struct checkpoint {
  [[nodiscard]] static checkpoint seeded(model_shape shape);
  /// Opens a diffusers folder, with text_encoder/, text_encoder_2/, unet/, vae/ and scheduler/.
  [[nodiscard]] static checkpoint open(std::filesystem::path const& folder);

  model_shape shape;
  std::array<std::shared_ptr<weight_source const>, 2> text;
  std::shared_ptr<weight_source const> unet;
  std::shared_ptr<weight_source const> vae;
};

/// A batch of images of one prompt. The defaults are dgx-pixels'.
struct generation {
  [[nodiscard]] bool is_guided() const noexcept { return guidance > 1; }

  std::int64_t height = 1024;
  std::int64_t width = 1024;
  std::int64_t batch = 1;
  int steps = 20;
  double guidance = 8;
  std::uint64_t seed = 42;  ///< The first image's. Each other image has the next.
  /// The padded ids for each of the two encoders.
  std::array<token_list, 2> prompt;
  std::array<token_list, 2> negative_prompt;
  dtype type = dtype::bf16;
};

/// Text to images in three stages, each of which only queues operators.
class pipeline {
 public:
  pipeline(ops::context& context, checkpoint const& model, generation const& request);
  pipeline(pipeline const&) = delete;
  pipeline& operator=(pipeline const&) = delete;
  ~pipeline() = default;

  void encode_text() const { encode_(); }
  void denoise() const;
  void decode() const { decode_(); }
  /// encode_text, denoise and decode, in that order.
  [[nodiscard]] stage_list stages() const;

  /// Records the encoding, the UNet's pass and the decoding as graphs. Each stage must have run.
  void capture();

  /// The first part of denoise, never as a graph: it makes what the UNet keeps of the texts.
  void read_prompts() const;
  /// A pass of the UNet in which every image is the first one's noise, so that all should get the
  /// same prediction. denoise must have run.
  void predict_for_equal_images() const;

  /// The initial noise, FP32 [batch, height, width, latent_channels]. It is filled from the seed,
  /// and only read after that.
  [[nodiscard]] ops::tensor const& noise() const noexcept { return noise_; }
  /// The encoded prompts, [prompts, positions, text_dim], the negative one second.
  [[nodiscard]] ops::tensor const& texts() const noexcept { return texts_; }
  /// [prompts, pooled_dim]
  [[nodiscard]] ops::tensor const& pooled() const noexcept { return pooled_; }
  /// The last step's predicted noise, FP32 [prompts, batch, height, width, latent_channels].
  [[nodiscard]] ops::tensor const& prediction() const noexcept { return prediction_; }
  [[nodiscard]] ops::tensor const& latents() const noexcept { return latents_; }
  /// [batch, height, width, 3]
  [[nodiscard]] ops::tensor const& images() const noexcept { return images_; }

 private:
  void encode_prompts() const;
  void predict_noise() const;
  void decode_singly() const;

  ops::context* context_;
  double guidance_;
  euler_schedule schedule_;
  ops::tensor texts_;
  std::vector<clip_encoder> encoders_;
  std::int64_t first_text_width_;
  unet unet_;
  vae_decoder vae_;
  ops::tensor pooled_;
  ops::tensor size_sinusoids_;
  ops::tensor step_sinusoids_;  // FP32 [steps, the UNet's first channels]
  ops::tensor noise_;
  ops::tensor time_;  // the current step's sinusoids, for each prompt
  ops::tensor scaled_latents_;
  ops::tensor prediction_;
  ops::tensor latents_;
  ops::tensor images_;
  ops::work encode_ = [this] { encode_prompts(); };
  ops::work read_ = [this] { read_prompts(); };
  ops::work predict_ = [this] { predict_noise(); };
  ops::work decode_ = [this] { decode_singly(); };
};

/// Finds a pipeline's memory and FLOPs on the dry back end, and any tensor that is missing from the
/// checkpoint.
[[nodiscard]] pipeline_cost dry_pass(checkpoint const& model, generation const& request);

}  // namespace perflane::models::sdxl
