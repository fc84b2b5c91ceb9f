#pragma once

#include <span>

#include <perflane/workload.hpp>

#include "models/decoder/generator.hpp"
#include "models/tokens.hpp"

namespace perflane::bench {

/// Decodes a few prompts with a miniature of the model on `device`, and compares the logits of
/// every step with the reference back end's for the same tokens. It takes the kernels that a model
/// with the `real` cache does.
[[nodiscard]] output_check check_miniature(ops::backend& device, models::decoder_shape const& shape,
                                           models::weight_types types,
                                           models::cache_size real = {});

/// Checks the KV cache. `logits` are those from which each prompt's last token was sampled. For the
/// first and the last prompt, a prefill of the whole text must give them again. It overwrites the
/// cache.
[[nodiscard]] output_check check_recomputation(
    ops::context& context, models::decoder const& model,
    std::span<models::token_list const> prompts, std::span<models::token_list const> generated,
    ops::tensor const& logits, std::int64_t prefill_rows = models::default_prefill_rows);

/// Takes as much memory as check_recomputation can, for a dry pass.
void plan_recomputation(ops::context& context, models::decoder const& model);

}  // namespace perflane::bench
