#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "ops/backend.hpp"
#include "ops/reference/training.hpp"

namespace perflane::ops {

/// Every operator as a plain loop over FP32 host memory: the meaning that other back ends must
/// match.
class reference_backend : public backend {
 public:
  [[nodiscard]] training_ops& training() override { return training_; }
  [[nodiscard]] std::uintptr_t allocate(placement where, std::size_t bytes) override;
  void fill_bytes(tensor const& out, unsigned char byte) override;
  void fill_seeded(tensor const& out, seeded_fill values) override;
  void fetch(tensor const& out, tensor const& offloaded) override;
  void upload(tensor const& out, tensor const& host) override;
  void download(std::span<float> out, tensor const& x) override;
  void download_integers(std::span<std::int32_t> out, tensor const& x) override;
  void linear(tensor const& out, tensor const& x, linear_weights const& weights,
              activation after) override;
  [[nodiscard]] bool try_fused_linear(tensor const& out, tensor const& x,
                                      linear_weights const& weights,
                                      linear_fusion const& fusion) override;
  void quantise(linear_weights const& out, tensor const& x) override;
  void attention(tensor const& out, attention_inputs const& in) override;
  void conv3d(tensor const& out, tensor const& x, tensor const& filter) override;
  void add_norm(tensor const& out, tensor const& sum, residual const& in, norm const& how) override;
  void norm_rope(tensor const& out, tensor const& x, norm const& how,
                 tensor const& cos_sin) override;
  void group_norm(tensor const& out, grouped_images const& in, norm const& how) override;
  void copy(tensor const& out, tensor const& x) override;
  void weighted_sum(tensor const& out, std::span<weighted const> terms) override;
  void gather(tensor const& out, tensor const& table, tensor const& ids) override;
  void glu(tensor const& out, tensor const& x, activation kind) override;
  void append_to_cache(kv_cache const& cache, tensor const& qkv, token_places const& places,
                       qk_transform const& how) override;
  void attend_to_cache(tensor const& out, cached_attention const& in) override;
  void argmax_sample(tensor const& tokens, tensor const& output_ids, token_places const& places,
                     tensor const& logits) override;
  void route(routing const& out, tensor const& visits, tensor const& logits) override;
  void expert_linear(tensor const& out, tensor const& x, linear_weights const& weights,
                     routing const& chosen, epilogue then) override;
  void mix_experts(tensor const& out, tensor const& x, tensor const& probs) override;

 private:
  void fused_row(std::span<float> out, tensor const& x, linear_weights const& weights,
                 linear_fusion const& fusion);

  struct alignas(256) block {
    std::array<std::byte, 256> bytes;
  };
  // NOLINTNEXTLINE(*-avoid-c-arrays): a vector would write to each page, used or not.
  std::vector<std::unique_ptr<block[]>> allocations_;
  reference_training training_;
};

}  // namespace perflane::ops
