#include "models/decoder/shape.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace perflane::models {
namespace {

std::string_view name_of(ops::activation kind) {
  switch (kind) {
    case ops::activation::silu:
      return "SiLU";
    case ops::activation::relu:
      return "ReLU";
    case ops::activation::gelu:
      return "tanh GELU";
    default:
      return "erf GELU";
  }
}

}  // namespace

double rope_config::plain_frequency(std::int64_t pair) const {
  return std::pow(theta, -static_cast<double>(pair) / static_cast<double>(pairs));
}

ops::epilogue decoder_shape::mlp_epilogue() const noexcept {
  if (clamped_swiglu) {
    return {.gate = ops::gating::clamped_swiglu};
  }
  return {activation, gated_mlp ? ops::gating::glu : ops::gating::none};
}

float decoder_shape::attention_scale() const { return 1 / std::sqrt(static_cast<float>(head_dim)); }

void decoder_shape::drop_windows_past(std::int64_t length) {
  if (std::ranges::all_of(windows, [&](auto window) { return window == 0 || window >= length; })) {
    windows.clear();
  }
}

std::string decoder_shape::text() const {
  auto words = fmt::format(
      "{} layers of width {}, {} heads and {} KV heads of {}, {} channels turning, {}{} network of "
      "{}, {} norms, vocabulary {}",
      num_layers, hidden_size, num_heads, num_kv_heads, head_dim, 2 * rope.pairs,
      gated_mlp ? "gated " : "", name_of(activation), intermediate_size,
      norm == ops::norm_kind::rms ? "RMS" : "layer", vocab_size);
  if (num_experts > 0) {
    words += fmt::format(", {} of {} experts", experts_per_token, num_experts);
  }
  if (!windows.empty()) {
    words += fmt::format(", a window of {} in {} layers", std::ranges::max(windows),
                         num_layers - std::ranges::count(windows, 0));
  }
  for (auto const& [applies, feature] :
       {std::pair{parallel_residual, ", parallel branches"},
        {qk_norm, ", norms on Q and K"},
        {attention_sinks, ", attention sinks"},
        {clamped_swiglu, ", clamped gates"},
        {mxfp4_experts, ", MXFP4 experts"},
        {qkv_bias, out_proj_bias ? ", biases in attention" : ", biases on Q, K and V"},
        {mlp_bias, ", biases in the network"},
        {head_bias, ", a bias in the head"},
        {tied_embeddings, ", tied head"}}) {
    words += applies ? feature : "";
  }
  return words;
}

decoder_shape miniature_of(decoder_shape shape) {
  auto const sharing = std::min<std::int64_t>(shape.num_heads / shape.num_kv_heads, 4);
  shape.vocab_size = 256;
  shape.hidden_size = 128;  // The least, here and below, that takes the kernels of the full size.
  shape.intermediate_size = 128;
  shape.num_layers = 2;
  shape.num_kv_heads = 2;
  shape.num_heads = sharing * shape.num_kv_heads;
  // With more experts, two nearly tie for most tokens, and rounding would change most routes.
  shape.num_experts = std::min<std::int64_t>(shape.num_experts, 8);
  shape.experts_per_token = std::min<std::int64_t>(shape.experts_per_token, 2);
  if (!shape.windows.empty()) {
    shape.windows = {std::ranges::max(shape.windows), 0};
  }
  return shape;
}

std::vector<float> rope_table(rope_config const& rope, std::int64_t positions) {
  std::vector<float> table(2 * positions * rope.pairs);
  for (std::int64_t pair = 0; pair < rope.pairs; ++pair) {
    double const frequency =
        rope.plain_frequency(pair) / (rope.divisors.empty() ? 1.0 : rope.divisors[pair]);
    for (std::int64_t position = 0; position < positions; ++position) {
      double const angle = frequency * static_cast<double>(position);
      auto const cosine = 2 * (position * rope.pairs + pair);
      table[cosine] = static_cast<float>(rope.attention_factor * std::cos(angle));
      table[cosine + 1] = static_cast<float>(rope.attention_factor * std::sin(angle));
    }
  }
  return table;
}

}  // namespace perflane::models
