#pragma once

#include <span>
#include <vector>

#include <perflane/workload.hpp>

#include "models/blip2/captioner.hpp"
#include "ops/agreement.hpp"

namespace perflane::bench {

inline constexpr models::blip2::by_stage<char const*> caption_stages{
    "vision_encoder", "qformer", "text_encoder", "text_decoder"};

/// The memory for captioning a batch and for check_recomputed_captions, from a dry pass.
[[nodiscard]] ops::memory_plan plan_checked_captions(models::blip2::model_shape const& shape,
                                                     models::weight_source const& weights,
                                                     dtype type,
                                                     models::blip2::caption_request const& request);

/// Captions a batch with a miniature of the model on `device`. The output of every stage and the
/// logits of every step must match the reference back end's, for each image alone and in one pass.
[[nodiscard]] output_check check_miniature_captions(ops::backend& device,
                                                    models::blip2::model_shape const& shape,
                                                    dtype type);

/// Checks the KV cache. For the first and the last of `captions`, which the model has just written,
/// one pass over the whole caption must give the logits of its last token again.
[[nodiscard]] output_check check_recomputed_captions(ops::context& context,
                                                     models::blip2::captioner const& model,
                                                     std::span<models::token_list const> captions);

/// A digest of each stage's output for a batch.
class stage_digests {
 public:
  stage_digests(ops::context const& context, models::blip2::by_stage<ops::tensor> const& outputs);

  /// Passes when all are finite and varied, and every bit is as in `earlier`.
  [[nodiscard]] output_check check_repeats(stage_digests const& earlier) const;
  [[nodiscard]] std::uint64_t hash() const;

 private:
  std::vector<ops::output_digest> digests_;
};

}  // namespace perflane::bench
