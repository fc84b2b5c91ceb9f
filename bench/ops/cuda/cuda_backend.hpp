#pragma once

#include <map>
#include <string>
#include <vector>

#include "ops/backend.hpp"
#include "ops/cuda/library_plans.hpp"
#include "ops/cuda/training.hpp"

namespace perflane::ops {

/// The operators on one stream of the current GPU, in BF16 or FP32: cuBLASLt, cuDNN and our
/// kernels. Those that training calls also take FP16.
class cuda_backend final : public backend {
 public:
  /// The scratch memory for cuDNN, attention's partial results, expanded weights, the experts'
  /// packed inputs and uploads.
  static constexpr std::size_t scratch_bytes = std::size_t{256} << 20U;

  /// The readable memory that follows every arena and the scratch memory. On compute capability 12,
  /// cuBLASLt reads up to about 16 KB past an operand whose batches interleave.
  static constexpr std::size_t over_read_bytes = std::size_t{64} << 10U;

  /// The libraries' names and versions, for a workload's description. Needs no GPU.
  [[nodiscard]] static std::map<std::string, std::string> libraries();

  explicit cuda_backend(tuning mode);

  [[nodiscard]] gpu_timer& timer() noexcept { return timer_; }
  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }

  /// Captures a CUDA graph.
  [[nodiscard]] work capture(work planned) override;
  [[nodiscard]] double time(work const& queue) override { return timer_.elapsed(queue); }
  [[nodiscard]] std::vector<double> time_laps(
      std::size_t count, std::function<void(std::size_t)> const& queue) override;
  [[nodiscard]] std::size_t workspace_bytes() const override;
  [[nodiscard]] std::string plans() const override;

  [[nodiscard]] training_ops& training() override { return training_; }
  [[nodiscard]] std::uintptr_t allocate(placement where, std::size_t bytes) override;
  void fill_bytes(tensor const& out, unsigned char byte) override;
  void fill_seeded(tensor const& out, seeded_fill values) override;
  void fetch(tensor const& out, tensor const& offloaded) override;
  void upload(tensor const& out, tensor const& host) override;
  void download(std::span<float> out, tensor const& x) override;
  void download_integers(std::span<std::int32_t> out, tensor const& x) override;
  [[nodiscard]] value_summary summarise(tensor const& x) override;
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
  [[nodiscard]] tensor scratch(dtype type, dims const& shape) const;
  void linear_by_expanding(tensor const& out, tensor const& x, linear_weights const& weights);
  void attend_by_matmuls(tensor const& out, attention_inputs const& in);

  cuda_stream stream_;
  gpu_timer timer_{stream_};
  buffer padded_scratch_{memory_kind::device, scratch_bytes + over_read_bytes};
  std::span<std::byte> scratch_{padded_scratch_.bytes().first(scratch_bytes)};
  library_plans plans_;
  bool has_run_flash_attention_ = false;
  cuda_training training_{stream_, plans_, scratch_};
  std::vector<buffer> allocations_;
  std::vector<cuda_event> lap_marks_;
};

}  // namespace perflane::ops
