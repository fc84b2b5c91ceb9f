#pragma once

// The sizes of Wan's three networks. The defaults are Wan2.1-T2V-1.3B's.

#include <cstdint>
#include <filesystem>
#include <vector>

#include "models/t5/encoder.hpp"

namespace perflane::models::wan {

struct dit_shape {
  std::int64_t channels = 16;  ///< The latent's channels.
  std::int64_t num_layers = 30;
  std::int64_t num_heads = 12;
  std::int64_t head_dim = 128;
  std::int64_t intermediate_size = 8960;
  std::int64_t text_dim = 4096;
  std::int64_t freq_dim = 256;
  float epsilon = 1e-6F;

  [[nodiscard]] std::int64_t hidden_size() const noexcept { return num_heads * head_dim; }
};

struct vae_shape {
  /// Each stage's channels, from the latent's resolution to the video's. Each stage but the last
  /// ends by doubling the height and width, and halving the channels.
  std::vector<std::int64_t> stage_widths{384, 384, 192, 96};
  std::vector<bool> doubles_time{true, true, false};
  std::int64_t blocks_per_stage = 3;
  /// The mean and the deviation of each channel of the latent.
  std::vector<float> latent_mean{-0.7571F, -0.7089F, -0.9113F, 0.1075F,  -0.1745F, 0.9653F,
                                 -0.1517F, 1.5508F,  0.4134F,  -0.0715F, 0.5517F,  -0.3632F,
                                 -0.1922F, -0.9497F, 0.2503F,  -0.2921F};
  std::vector<float> latent_std{2.8184F, 1.4541F, 2.3275F, 2.6558F, 1.2196F, 1.7708F,
                                2.6052F, 2.0743F, 3.2687F, 2.1526F, 2.8652F, 1.5579F,
                                1.6382F, 1.1253F, 2.8251F, 1.9160F};
};

/// Pixels for each latent position along a side, and frames for each latent frame after the first.
inline constexpr std::int64_t vae_space_ratio = 8;
inline constexpr std::int64_t vae_time_ratio = 4;
/// The DiT's tokens are squares of this many latent positions a side.
inline constexpr std::int64_t patch_side = 2;

struct model_shape {
  t5_shape text;
  dit_shape dit;
  vae_shape vae;
};

/// Wan's layers at a size that the reference back end runs in a fraction of a second.
[[nodiscard]] model_shape tiny_shape();

// Each reads the config.json of a diffusers folder's parts, and throws std::runtime_error for what
// is missing or is not implemented.
[[nodiscard]] dit_shape read_dit_shape(std::filesystem::path const& folder);
[[nodiscard]] vae_shape read_vae_shape(std::filesystem::path const& folder);
[[nodiscard]] model_shape read_model_shape(std::filesystem::path const& folder);

}  // namespace perflane::models::wan
