#pragma once

// What the text-to-video models that work in Wan's latent space have in common.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <utility>

#include "models/pipeline_cost.hpp"
#include "models/wan/denoising.hpp"
#include "models/wan/generation.hpp"
#include "models/wan/vae.hpp"
#include "models/weights/safetensors.hpp"

namespace perflane::models::wan {

/// The sizes of the three networks, and where the weights of each come from.
template <typename Shape, Shape (*ReadShape)(std::filesystem::path const&)>
struct video_checkpoint {
  [[nodiscard]] static video_checkpoint seeded(Shape sizes) {
    auto const source = std::make_shared<seeded_weights const>();
    return {std::move(sizes), source, source, source};
  }

  /// Opens a diffusers folder, with text_encoder/, transformer/ and vae/.
  [[nodiscard]] static video_checkpoint open(std::filesystem::path const& folder) {
    auto const part = [&](char const* name) {
      return std::make_shared<safetensors const>(folder / name);
    };
    return {ReadShape(folder), part("text_encoder"), part("transformer"), part("vae")};
  }

  Shape shape;
  std::shared_ptr<weight_source const> text;
  std::shared_ptr<weight_source const> dit;
  std::shared_ptr<weight_source const> vae;
};

/// Text to video in three stages, each of which only queues operators. A model adds the first two.
class video_pipeline {
 public:
  video_pipeline(video_pipeline const&) = delete;
  video_pipeline& operator=(video_pipeline const&) = delete;
  virtual ~video_pipeline() = default;

  virtual void encode_text() const = 0;
  virtual void denoise() const = 0;
  void decode() const;
  /// encode_text, denoise and decode, in that order.
  [[nodiscard]] stage_list stages() const;

  /// The initial noise, FP32 [channels, frames, height, width]. It is filled from the seed, and
  /// only read after that.
  [[nodiscard]] ops::tensor const& noise() const noexcept { return data_.noise; }
  /// The encoded prompts, [prompts, text_rows, text_dim], the negative one second.
  [[nodiscard]] ops::tensor const& texts() const noexcept { return data_.texts; }
  [[nodiscard]] ops::tensor const& latent() const noexcept { return data_.latent; }
  [[nodiscard]] ops::tensor const& video() const noexcept { return video_; }
  [[nodiscard]] denoising_tensors const& denoising_data() const noexcept { return data_; }

 protected:
  explicit video_pipeline(ops::context& context) : context_{&context} {}

  /// Loads the VAE, and takes the tensors that pass between the stages. A model's constructor ends
  /// with this call.
  void load_shared_parts(vae_shape const& shape, weight_source const& weights,
                         generation const& request, std::int64_t vocab_size, std::int64_t text_dim);

  [[nodiscard]] ops::context& context() const noexcept { return *context_; }
  /// The prompt's ids, and with guidance the negative prompt's after them.
  [[nodiscard]] ops::tensor const& token_ids() const noexcept { return token_ids_; }

 private:
  ops::context* context_;
  ops::tensor token_ids_;
  denoising_tensors data_;
  ops::tensor video_;
  std::optional<vae_weights> vae_;
};

}  // namespace perflane::models::wan
