#pragma once

// Launchers of our own kernels, which take operands as the operators of the same name do. Every
// floating-point sum has a fixed order, so each kernel gives the same bits every time.

#include <span>

#include <cuda_runtime_api.h>

#include "ops/decoding.hpp"
#include "ops/experts.hpp"
#include "ops/training.hpp"
#include "ops/value_summary.hpp"

namespace perflane::ops::kernels {

// These launchers take FP32 and BF16.

void glu(tensor const& out, tensor const& x, activation kind, cudaStream_t stream);
void group_norm(tensor const& out, grouped_images const& in, norm const& how,
                std::span<std::byte> scratch, cudaStream_t stream);
void weighted_sum(tensor const& out, std::span<weighted const> terms, cudaStream_t stream);
/// out = softmax(scale * scores + bias) over the last axis of [heads, queries, keys]. The scores
/// are FP32, and any sinks are as in attention_inputs.
void softmax(tensor const& out, tensor const& scores, float scale, tensor const& bias,
             tensor const& sinks, cudaStream_t stream);
/// Attention to a long sequence, with heads of 128, on Hopper. Returns false, and launches nothing,
/// for any other.
[[nodiscard]] bool try_flash_attention(tensor const& out, attention_inputs const& in,
                                       cudaStream_t stream);

void append_to_cache(kv_cache const& cache, tensor const& qkv, token_places const& places,
                     qk_transform const& how, cudaStream_t stream);
void attend_to_cache(tensor const& out, cached_attention const& in, cudaStream_t stream);
/// attend_to_cache on the tensor cores. Returns false, and launches nothing, for operands that do
/// not suit them.
[[nodiscard]] bool try_tiled_attention(tensor const& out, cached_attention const& in,
                                       std::span<std::byte> scratch, cudaStream_t stream);
void argmax_sample(tensor const& tokens, tensor const& output_ids, token_places const& places,
                   tensor const& logits, cudaStream_t stream);

void route(routing const& out, tensor const& visits, tensor const& logits, cudaStream_t stream);
void expert_linear(tensor const& out, tensor const& x, linear_weights const& weights,
                   routing const& chosen, epilogue then, cudaStream_t stream);
/// expert_linear in large tiles. Returns false, and launches nothing, for a few rows or for
/// operands that do not suit the tensor cores.
[[nodiscard]] bool try_grouped_gemm(tensor const& out, tensor const& x,
                                    linear_weights const& weights, routing const& chosen,
                                    epilogue then, std::span<std::byte> scratch,
                                    cudaStream_t stream);
void mix_experts(tensor const& out, tensor const& x, tensor const& probs, cudaStream_t stream);

void quantise(linear_weights const& out, tensor const& x, cudaStream_t stream);
/// Writes the values that a quantised matrix stands for to the dense `out`.
void dequantise(tensor const& out, linear_weights const& weights, cudaStream_t stream);
[[nodiscard]] bool try_fused_linear(tensor const& out, tensor const& x,
                                    linear_weights const& weights, linear_fusion const& fusion,
                                    cudaStream_t stream);

// Training calls the launchers from here on, so they take FP16 too.

void copy(tensor const& out, tensor const& x, cudaStream_t stream);
void fill_seeded(tensor const& out, seeded_fill values, cudaStream_t stream);
void summarise(value_summary* total, tensor const& x, cudaStream_t stream);
void cast(tensor const& out, tensor const& x, cudaStream_t stream);
void gather(tensor const& out, tensor const& table, tensor const& ids, cudaStream_t stream);
void scatter_add(tensor const& table, tensor const& x, tensor const& ids, cudaStream_t stream);

/// Serves add_norm, and with `cos_sin` norm_rope.
void normalise_rows(tensor const& out, tensor const& sum, residual const& in, norm const& how,
                    tensor const& cos_sin, cudaStream_t stream);
/// The backward pass of a layer norm. `moments` is scratch memory, FP32 [rows, 2].
void norm_backward(norm_gradients const& out, tensor const& x, norm const& how,
                   tensor const& gradient, tensor const& moments, cudaStream_t stream);
void sum_rows(tensor const& sums, tensor const& x, cudaStream_t stream);
/// Adds to `sums` each row of `gradient` times that row of `x`, normalised by its mean and inverse
/// deviation in `moments`. With both of those absent, it is sum_rows.
void sum_normalised_rows(tensor const& sums, tensor const& gradient, tensor const& x,
                         tensor const& moments, cudaStream_t stream);

void activate_forward(tensor const& out, tensor const& x, activation kind, cudaStream_t stream);
void activate_backward(tensor const& gradient, tensor const& x, activation kind,
                       cudaStream_t stream);
void rope(tensor const& qkv, tensor const& cos_sin, cudaStream_t stream);
void rope_backward(tensor const& qkv_gradient, tensor const& cos_sin, cudaStream_t stream);
void cross_entropy(tensor const& losses, tensor const& logits, loss_targets const& targets,
                   cudaStream_t stream);
void adamw_step(optimizer_state const& state, adamw const& how, cudaStream_t stream);
void quantise_nf4(tensor const& blocks, tensor const& x, cudaStream_t stream);
void dequantise_nf4(tensor const& out, tensor const& blocks, cudaStream_t stream);

}  // namespace perflane::ops::kernels
