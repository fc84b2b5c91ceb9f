#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "models/wan/denoiser.hpp"
#include "models/wan/vae.hpp"

namespace perflane::models::wan {

/// The sizes of the three networks, and where the weights of each come from.
struct checkpoint {
  [[nodiscard]] static checkpoint seeded(model_shape shape);
  /// Opens a diffusers folder, with text_encoder/, transformer/ and vae/.
  [[nodiscard]] static checkpoint open(std::filesystem::path const& folder);

  model_shape shape;
  std::shared_ptr<weight_source const> text;
  std::shared_ptr<weight_source const> dit;
  std::shared_ptr<weight_source const> vae;
};

/// Text to video in three stages, each of which only queues operators.
class pipeline {
 public:
  static constexpr std::size_t stage_count = 3;

  pipeline(ops::context& context, checkpoint const& model, generation const& request);

  void encode_text() const;
  void denoise() const;
  void decode() const;
  /// encode_text, denoise and decode, in that order.
  [[nodiscard]] std::array<ops::work, stage_count> stages() const;

  /// The initial noise, FP32 [channels, frames, height, width]. It is filled from the seed, and
  /// only read after that.
  [[nodiscard]] ops::tensor const& noise() const noexcept { return data_.noise; }
  /// The encoded prompts, [prompts, text_rows, text_dim], the negative one second.
  [[nodiscard]] ops::tensor const& texts() const noexcept { return data_.texts; }
  [[nodiscard]] ops::tensor const& latent() const noexcept { return data_.latent; }
  [[nodiscard]] ops::tensor const& video() const noexcept { return video_; }

  // The denoiser and its tensors, which two_rank_denoiser shares with a second rank.
  [[nodiscard]] denoiser const& denoising() const noexcept { return denoiser_; }
  [[nodiscard]] denoising_tensors const& denoising_data() const noexcept { return data_; }

 private:
  ops::context* context_;
  generation request_;
  std::vector<std::int64_t> text_lengths_;
  ops::tensor token_ids_;
  denoising_tensors data_;
  ops::tensor video_;
  t5_encoder text_encoder_;
  denoiser denoiser_;
  vae_weights vae_;
};

struct pipeline_cost {
  ops::memory_plan memory;
  std::array<double, pipeline::stage_count> flops{};
};

/// Finds a pipeline's memory and FLOPs on the dry back end, and any tensor that is missing from the
/// checkpoint.
[[nodiscard]] pipeline_cost dry_pass(checkpoint const& model, generation const& request);

}  // namespace perflane::models::wan
