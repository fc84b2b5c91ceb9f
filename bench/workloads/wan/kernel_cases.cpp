#include "workloads/wan/kernel_cases.hpp"

#include <cmath>

#include "models/upsampling.hpp"
#include "models/wan/shapes.hpp"

namespace perflane::bench {
namespace {

using ops::activation;
using ops::norm_kind;

constexpr models::wan::dit_shape transformer;
constexpr std::int64_t dit_hidden_size = transformer.num_heads * transformer.head_dim;
constexpr std::int64_t dit_tokens = 12 * 30 * 52;
constexpr std::int64_t dit_prompt_rows = 64;

/// What one of the VAE's stages sees of a chunk.
struct vae_level {
  std::int64_t frames, height, width;
};
constexpr vae_level eighth{1, 60, 104};
constexpr vae_level quarter{2, 120, 208};
constexpr vae_level half_size{4, 240, 416};
constexpr vae_level full_size{4, 480, 832};

ops::dims video_dims(operand_maker const& make, vae_level level, std::int64_t channels) {
  return {make.extent(level.frames, 2), make.extent(level.height, 5), make.extent(level.width, 7),
          channels};
}

ops::dims token_dims(operand_maker const& make, std::int64_t width) {
  return {make.extent(dit_tokens, 37), width};
}

auto attention_case(std::int64_t queries, std::int64_t keys, std::int64_t heads,
                    std::int64_t head_dim, bool has_sinks = false) {
  return [=](operand_maker& make) {
    auto const out = make.output({make.extent(queries, 67), make.extent(heads, 2), head_dim});
    auto const few_keys = keys == dit_tokens ? ops::long_sequence_keys + 3 : 131;
    ops::dims const of_keys{make.extent(keys, few_keys), out.shape[1], head_dim};
    ops::attention_inputs const in{.query = make.input(out.shape),
                                   .key = make.input(of_keys),
                                   .value = make.input(of_keys),
                                   .scale = 1 / std::sqrt(static_cast<float>(head_dim)),
                                   .sinks = has_sinks ? make.table({out.shape[1]}) : ops::tensor{}};
    return kernel_call{out, [=, ops = make.ops()] { ops->attention(out, in); }};
  };
}

auto linear_case(std::int64_t inputs, std::int64_t outputs, activation after = activation::none) {
  return [=](operand_maker& make) {
    auto const out = make.output(token_dims(make, outputs));
    auto const x = make.input(token_dims(make, inputs));
    ops::linear_weights const weights{make.weights({outputs, inputs}), make.input({outputs})};
    return kernel_call{out, [=, ops = make.ops()] { ops->linear(out, x, weights, after); }};
  };
}

auto modulation_case(bool after_branch) {
  return [=](operand_maker& make) {
    auto const out = make.output(token_dims(make, dit_hidden_size));
    ops::residual in{.x = make.input(out.shape)};
    ops::tensor sum;
    if (after_branch) {
      in.branch = make.input(out.shape);
      in.adaln_gate = make.table({dit_hidden_size});
      sum = make.output(out.shape);
    }
    ops::norm const how{.kind = norm_kind::layer,
                        .epsilon = transformer.epsilon,
                        .scale = make.table({dit_hidden_size}),
                        .shift = make.table({dit_hidden_size}),
                        .scale_offset = 1.0F};
    return kernel_call{out, [=, ops = make.ops()] { ops->add_norm(out, sum, in, how); }};
  };
}

kernel_call rope_case(operand_maker& make) {
  auto const out = make.output(token_dims(make, dit_hidden_size));
  auto const x = make.input(out.shape);
  auto const cos_sin = make.table({out.shape[0], transformer.head_dim / 2, 2});
  ops::norm const how{.kind = norm_kind::rms,
                      .epsilon = transformer.epsilon,
                      .scale = make.table({dit_hidden_size})};
  return {out, [=, ops = make.ops()] { ops->norm_rope(out, x, how, cos_sin); }};
}

auto vae_norm_case(vae_level level, std::int64_t channels) {
  return [=](operand_maker& make) {
    auto const out = make.output(video_dims(make, level, channels));
    auto const sum = make.output(out.shape);
    ops::residual const in{.x = make.input(out.shape),
                           .branch = make.input(out.shape),
                           .bias = make.table({channels})};
    ops::norm const how{.kind = norm_kind::l2,
                        .epsilon = 1e-12F,
                        .scale = make.table({channels}),
                        .after = activation::silu};
    return kernel_call{out, [=, ops = make.ops()] { ops->add_norm(out, sum, in, how); }};
  };
}

kernel_call upsample_case(operand_maker& make) {
  auto const from = video_dims(make, half_size, 96);
  auto const out = make.output({from[0], 2 * from[1], 2 * from[2], from[3]});
  auto const phases = make.input({from[0], from[1] + 1, from[2] + 1, 4 * from[3]});
  return {out, [=, ops = make.ops()] { models::interleave_phases(*ops, out, phases); }};
}

auto convolution_case(vae_level level, std::int64_t inputs, std::int64_t outputs,
                      std::int64_t depth = 3, std::int64_t side = 3) {
  return [=](operand_maker& make) {
    auto const size = video_dims(make, level, inputs);
    auto const more = 1 - side % 2;
    auto const out = make.output({size[0], size[1] + more, size[2] + more, outputs});
    auto const x = make.input({size[0] + depth - 1, size[1], size[2], inputs});
    auto const filter = make.weights({outputs, depth, side, side, inputs});
    return kernel_call{out, [=, ops = make.ops()] { ops->conv3d(out, x, filter); }};
  };
}

}  // namespace

std::vector<kernel_case> wan_kernel_cases() {
  auto const positions = eighth.height * eighth.width;
  return {{"self-attention",
           attention_case(dit_tokens, dit_tokens, transformer.num_heads, transformer.head_dim)},
          {"cross-attention", attention_case(dit_tokens, dit_prompt_rows, transformer.num_heads,
                                             transformer.head_dim, true)},
          {"linear-qkv", linear_case(dit_hidden_size, 3 * dit_hidden_size)},
          {"linear-square", linear_case(dit_hidden_size, dit_hidden_size)},
          {"linear-up-gelu",
           linear_case(dit_hidden_size, transformer.intermediate_size, activation::gelu)},
          {"linear-down", linear_case(transformer.intermediate_size, dit_hidden_size)},
          {"norm-modulate", modulation_case(false)},
          {"gated-residual-norm", modulation_case(true)},
          {"qk-norm-rope", rope_case},
          {"vae-attention", attention_case(positions, positions, 1, 384)},
          {"vae-norm-384", vae_norm_case(quarter, 384)},
          {"vae-norm-192", vae_norm_case(half_size, 192)},
          {"vae-norm-96", vae_norm_case(full_size, 96)},
          {"vae-upsample", upsample_case},
          {"conv-16-384-60p", convolution_case(eighth, 16, 384)},
          {"conv-384-384-60p", convolution_case(eighth, 384, 384)},
          {"conv-192-384-120p", convolution_case(quarter, 192, 384)},
          {"conv-384-384-120p", convolution_case(quarter, 384, 384)},
          {"conv-192-192-240p", convolution_case(half_size, 192, 192)},
          {"conv-96-96-480p", convolution_case(full_size, 96, 96)},
          {"conv-96-8-480p", convolution_case(full_size, 96, 8)},
          {"conv-time-60p", convolution_case(eighth, 384, 768, 3, 1)},
          {"conv-time-120p", convolution_case(quarter, 384, 768, 3, 1)},
          {"conv-space-120p", convolution_case({2, 60, 104}, 384, 4 * 192, 1, 2)},
          {"conv-space-240p", convolution_case({4, 120, 208}, 384, 4 * 192, 1, 2)},
          {"conv-space-480p", convolution_case(half_size, 192, 4 * 96, 1, 2)}};
}

}  // namespace perflane::bench
