#pragma once

#include "ops/context.hpp"

namespace perflane::ops {

/// Computes nothing. A pass over it checks every operand, so that the other back ends need not, and
/// counts the FLOPs; its arenas then know the memory. It needs no GPU.
class dry_backend final : public backend {
 public:
  /// More than any machine has.
  static constexpr memory_plan unlimited{std::size_t{1} << 60U, std::size_t{1} << 60U};

  /// Of matrix products, attention and convolutions, since the last call.
  [[nodiscard]] double take_flops() noexcept;

  [[nodiscard]] std::uintptr_t allocate(placement where, std::size_t bytes) override;
  [[nodiscard]] bool holds_values() const override { return false; }
  void fill_bytes(tensor const& out, unsigned char byte) override;
  void fill_seeded(tensor const& out, seeded_fill values) override;
  void fetch(tensor const& out, tensor const& offloaded) override;
  void upload(tensor const& out, tensor const& host) override;
  void download(std::span<float> out, tensor const& x) override;
  void linear(tensor const& out, tensor const& x, linear_weights const& weights,
              activation after) override;
  void attention(tensor const& out, attention_inputs const& in) override;
  void convolve(tensor const& out, tensor const& x, tensor const& filter) override;
  void add_norm(tensor const& out, tensor const& sum, residual const& in, norm const& how) override;
  void norm_rope(tensor const& out, tensor const& x, norm const& how,
                 tensor const& rotations) override;
  void copy(tensor const& out, tensor const& x) override;
  void combine(tensor const& out, std::span<weighted const> terms) override;
  void gather(tensor const& out, tensor const& table, tensor const& ids) override;
  void gated_gelu(tensor const& out, tensor const& x) override;
  void upsample(tensor const& out, residual const& in) override;

 private:
  double flops_ = 0.0;
};

}  // namespace perflane::ops
