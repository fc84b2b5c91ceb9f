#pragma once

// Launchers of our own kernels. They take operands as the operators of the same name do, in FP32 or
// BF16, and use no dynamic shared memory, so they run on every supported GPU.

#include <span>

#include <cuda_runtime_api.h>

#include "ops/backend.hpp"

namespace perflane::ops::kernels {

/// add_norm, and then norm_rope's turn if there are `rotations`.
void normalise_rows(tensor const& out, tensor const& sum, residual const& in, norm const& how,
                    tensor const& rotations, cudaStream_t stream);

/// out = softmax(scale * scores + bias) over the last axis of [heads, queries, keys]. The scores
/// are FP32.
void softmax(tensor const& out, tensor const& scores, float scale, tensor const& bias,
             cudaStream_t stream);

// These three, like normalise_rows, also take FP16.
void copy(tensor const& out, tensor const& x, cudaStream_t stream);
void fill_seeded(tensor const& out, seeded_fill values, cudaStream_t stream);
void gather(tensor const& out, tensor const& table, tensor const& ids, cudaStream_t stream);

void combine(tensor const& out, std::span<weighted const> terms, cudaStream_t stream);
void activate_in_place(tensor const& x, activation kind, cudaStream_t stream);
void gate(tensor const& out, tensor const& x, activation kind, cudaStream_t stream);
void upsample(tensor const& out, residual const& in, cudaStream_t stream);

void append_to_cache(kv_cache const& cache, tensor const& qkv, token_places const& places,
                     tensor const& rotations, cudaStream_t stream);
void attend_to_cache(tensor const& out, cached_attention const& in, cudaStream_t stream);
/// The same on the tensor cores. It launches nothing, and gives false, unless the operands suit it.
[[nodiscard]] bool try_tiled_attention(tensor const& out, cached_attention const& in,
                                       cudaStream_t stream);
void choose_tokens(tensor const& tokens, tensor const& transcript, token_places const& places,
                   tensor const& logits, cudaStream_t stream);

void route(routing const& out, tensor const& visits, tensor const& logits, cudaStream_t stream);
void expert_linear(tensor const& out, tensor const& x, expert_weights const& weights,
                   routing const& chosen, cudaStream_t stream);
void mix_experts(tensor const& out, tensor const& x, tensor const& shares, cudaStream_t stream);
void quantise_rows(tensor const& out, tensor const& scales, tensor const& x, cudaStream_t stream);

}  // namespace perflane::ops::kernels
