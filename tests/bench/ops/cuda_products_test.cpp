// The CUDA kernels of a decoder's linear layers and experts against their reference, in every
// format of weights.

#include <algorithm>
#include <cmath>

#include "bench/ops/cuda_operators.hpp"
#include "ops/quantisation.hpp"

namespace perflane::ops {
namespace {

routing routing_of(backend& ops, context& memory, tensor const& logits, std::int64_t top_k,
                   tensor const& visits) {
  auto const rows = logits.shape[0];
  routing const chosen{memory.device.take(dtype::int32, {rows, top_k}),
                       memory.device.take(dtype::fp32, {rows, top_k}),
                       memory.device.take(dtype::int32, {logits.width()}),
                       memory.device.take(dtype::int32, {logits.width(), rows})};
  ops.route(chosen, visits, logits);
  return chosen;
}

TEST_P(cuda_operators, route_and_mix) {
  // Rows, experts and top_k.
  for (auto const& size :
       {dims{1, 8, 2}, dims{1, 128, 8}, dims{1301, 7, 2}, dims{9, 128, 8}, dims{3, 1, 1}}) {
    SCOPED_TRACE(size.text());
    expect_equality([&](operand_maker& make, backend& ops, context& memory) {
      auto const visits = placed(memory, {10});
      auto const chosen = routing_of(ops, memory, make.input({size[0], size[1]}), size[2], visits);
      return std::vector{chosen.experts, chosen.counts, chosen.members, visits};
    });
    expect_agreement([&](operand_maker& make, backend& ops, context& memory) {
      auto const chosen =
          routing_of(ops, memory, make.input({size[0], size[1]}), size[2], placed(memory, {0}));
      std::vector out{chosen.probs};
      for (auto const width : {13, size[0] < 10 ? 2880 : 16}) {
        out.push_back(make.input({size[0], width}));
        ops.mix_experts(out.back(), make.input({size[0], size[2], width}), chosen.probs);
      }
      return out;
    });
  }
}

constexpr std::array all_formats{weight_format::plain, weight_format::int8, weight_format::int4,
                                 weight_format::mxfp4};

/// Seeded weights with a bias, of shape [out, in] or [experts, out, in]. The second row is zero.
linear_weights weights_in(weight_format format, dims const& shape, operand_maker& make,
                          context& memory) {
  auto const inputs = shape[shape.rank() - 1];
  auto const values = make.weights({shape.product() / inputs, inputs});
  memory.ops.fill_bytes(values[1], 0);
  auto const weights = take_weights(memory.device, shape, values.type, format, true);
  memory.ops.fill_seeded(weights.bias, {.seed = 77, .half_width = 0.5F});
  if (weights.is_quantised()) {
    memory.ops.quantise({weights.matrix.rows(), {}, format, weights.scales.rows()}, values);
  } else {
    memory.ops.copy(weights.matrix.rows(), values);
  }
  return weights;
}

constexpr std::array all_epilogues{epilogue{activation::gelu},
                                   epilogue{activation::silu, gating::glu},
                                   epilogue{.gate = gating::clamped_swiglu}};

/// Calls `test` for each format that can hold rows of this many inputs.
void for_formats_of(dims const& size, std::int64_t inputs,
                    std::function<void(weight_format)> const& test) {
  for (auto const format : all_formats) {
    if (!is_four_bit(format) || inputs % four_bit_block == 0) {
      SCOPED_TRACE(size.text() + " in format " + std::to_string(static_cast<int>(format)));
      test(format);
    }
  }
}

TEST_P(cuda_operators, expert_linear) {
  // Rows, experts, outputs and inputs. Past 32 rows the product is grouped, with one to four slabs
  // in a group and several groups for an expert. The last size does not suit the tensor cores.
  for (auto const& size :
       {dims{1, 8, 64, 4096}, dims{1, 3, 38, 2880}, dims{8, 3, 32, 128}, dims{9, 8, 96, 1152},
        dims{32, 2, 33, 128}, dims{2, 128, 32, 96}, dims{33, 128, 16, 32}, dims{150, 3, 134, 1056},
        dims{230, 2, 33, 160}, dims{900, 3, 32, 64}, dims{5, 4, 34, 37}}) {
    for_formats_of(size, size[3], [&](weight_format format) {
      expect_agreement([&](operand_maker& make, backend& ops, context& memory) {
        auto const chosen =
            routing_of(ops, memory, make.input({size[0], size[1]}), 2, placed(memory, {0}));
        auto const weights = weights_in(format, {size[1], size[2], size[3]}, make, memory);
        std::vector out{make.output({size[0], 2, size[2]})};
        ops.expert_linear(out.back(), make.input({size[0], 2, size[3]}), weights, chosen, {});
        for (auto const then : std::span{all_epilogues}.subspan(1, size[2] % 2 == 0 ? 2 : 0)) {
          out.push_back(make.output({size[0], 2, size[2] / 2}));
          ops.expert_linear(out.back(), make.input({size[0], 1, size[3]}), weights, chosen, then);
        }
        return out;
      });
    });
  }
}

// The last expert's weights lie past 2^31 bytes. They are compared with themselves as the only
// ones.
TEST_P(cuda_operators, many_large_experts_equal_their_last) {
  constexpr std::int64_t experts = 66;
  constexpr std::int64_t width = 4096;
  context memory{*gpu, {.device_bytes = std::size_t{5} << 30U}};
  operand_maker make{memory, GetParam(), bench::kernel_size::small};
  linear_weights const all{make.weights({experts * width, width}).reshape({experts, width, width})};
  for (auto const rows : {1, 5, 70}) {
    auto const x = make.input({rows, 1, width});
    auto const through_last = [&](linear_weights const& weights) {
      auto const count = weights.matrix.shape[0];
      auto const logits = make.output({rows, count});
      auto const out = make.output(x.shape);
      gpu->fill_bytes(logits, 0);
      gpu->fill_seeded(logits.slice(1, count - 1, 1), {.centre = 2.0F});
      gpu->expert_linear(out, x, weights, routing_of(*gpu, memory, logits, 1, placed(memory, {0})),
                         {});
      return memory.values_of(out);
    };
    EXPECT_EQ(through_last(all), through_last(all.slice(experts - 1, 1)));
  }
}

/// Only BF16 is fused. Its norm and a 4-bit weight are each rounded once more than a plain product.
class cuda_fused_linear : public cuda_operators {
  [[nodiscard]] double error_limit() const override { return 0x1p-7; }
};
INSTANTIATE_TEST_SUITE_P(bf16, cuda_fused_linear, testing::Values(dtype::bf16));

TEST_P(cuda_fused_linear, matches_the_reference) {
  // Rows, outputs and inputs.
  for (auto const& size :
       {dims{1, 64, 4096}, dims{1, 38, 2880}, dims{1, 34, 32}, dims{1, 14'002, 64},
        dims{1, 32, 14'336}, dims{8, 70, 160}, dims{3, 32, 4128}}) {
    for_formats_of(size, size[2], [&](weight_format format) {
      expect_agreement([&](operand_maker& make, backend& ops, context& memory) {
        auto const weights = weights_in(format, {size[1], size[2]}, make, memory);
        auto const x = make.input({size[0], size[2] + 8}).slice(1, 8, size[2]);
        std::vector out{make.input({size[0], size[1]})};
        EXPECT_TRUE(ops.try_fused_linear(out.back(), x, weights, {.accumulates = true}));
        auto const before =
            size[0] == 1 ? norm{norm_kind::rms, 3.0F, make.table({size[2]})} : norm{};
        for (auto const then : all_epilogues) {
          out.push_back(make.output({size[0], size[1] / then.outputs_for(1)}));
          EXPECT_TRUE(ops.try_fused_linear(out.back(), x, weights, {before, then}));
        }
        return out;
      });
    });
  }
}

// Each kernel starts before the last has ended, and reads what that one writes.
TEST_P(cuda_fused_linear, a_chain_equals_its_links_run_apart) {
  context memory{*gpu, {.device_bytes = bytes_for_operands}};
  operand_maker make{memory, GetParam(), bench::kernel_size::small};
  auto const start = make.input({1, 1024});
  auto const x = make.output(start.shape);
  auto const inner = make.output({1, 2048});
  linear_weights const up{make.weights({4096, 1024})};
  linear_weights const down{make.weights({1024, 2048})};
  linear_fusion const gated{{norm_kind::rms, 1e-5F, make.table({1024})},
                            {activation::silu, gating::glu}};
  auto const run = [&](work const& between) {
    gpu->copy(x, start);
    for (int link = 0; link < 50; ++link) {
      ASSERT_TRUE(gpu->try_fused_linear(inner, x, up, gated));
      between();
      ASSERT_TRUE(gpu->try_fused_linear(x, inner, down, {.accumulates = true}));
      between();
    }
  };
  expect_same_apart_and_captured(memory, x, run);
}

TEST_P(cuda_operators, a_weight_that_is_no_number_spoils_its_output_in_every_format) {
  context memory{*gpu, {.device_bytes = bytes_for_operands}};
  operand_maker make{memory, GetParam(), bench::kernel_size::small};
  auto const values = make.weights({2, 64});
  gpu->fill_bytes(values[1].slice(0, 37, 1), poison_byte);
  for (auto const format : std::span{all_formats}.subspan(1)) {
    auto const weights = take_weights(memory.device, values.shape, GetParam(), format, false);
    auto const out = make.output({1, 2});
    gpu->quantise(weights, values);
    gpu->linear(out, make.input({1, 64}), weights, activation::none);
    auto const results = memory.values_of(out);
    EXPECT_TRUE(std::isfinite(results[0]) && !std::isfinite(results[1]))
        << static_cast<int>(format);
  }
}

TEST_P(cuda_operators, quantised_linear) {
  // Rows, outputs and inputs. The last two are expanded for cuBLASLt.
  for (auto const& size : {dims{1, 64, 4128}, dims{8, 32, 32}, dims{9, 96, 2880}, dims{32, 32, 160},
                           dims{3, 33, 64}, dims{33, 64, 96}, dims{3, 32, 37}}) {
    for (auto const format : std::span{all_formats}.subspan(1)) {
      if (is_four_bit(format) && size[2] % four_bit_block != 0) {
        continue;
      }
      SCOPED_TRACE(size.text() + " in format " + std::to_string(static_cast<int>(format)));
      expect_agreement([&](operand_maker& make, backend& ops, context& memory) {
        auto const weights = weights_in(format, {size[1], size[2]}, make, memory);
        auto const out = make.output({size[0], size[1] + 8}).slice(1, 8, size[1]);
        ops.linear(out, make.input({size[0], size[2] + 8}).slice(1, 0, size[2]), weights,
                   activation::none);
        return std::vector{out};
      });
    }
  }
}

// The matrix is past 2^31 bytes, and takes several parts when it is expanded. Only its last rows
// are compared, as a layer of their own.
TEST_P(cuda_operators, a_large_quantised_layer_equals_its_last_rows) {
  constexpr std::int64_t inputs = 8192;
  constexpr std::int64_t outputs = (std::int64_t{1} << 32U) / inputs + 64;
  context memory{*gpu, {.device_bytes = std::size_t{3} << 30U}};
  operand_maker make{memory, GetParam(), bench::kernel_size::small};
  auto const whole =
      take_weights(memory.device, {outputs, inputs}, GetParam(), weight_format::int4, false);
  gpu->fill_bytes(whole.matrix, 0);
  gpu->fill_bytes(whole.scales, 0);
  auto const last = whole.slice(outputs - 64, 64);
  gpu->quantise(last, make.weights({64, inputs}));
  for (auto const rows : {1, 33}) {
    auto const x = make.input({rows, inputs});
    auto const all = make.output({rows, outputs});
    auto const alone = make.output({rows, 64});
    gpu->linear(all, x, whole, activation::none);
    gpu->linear(alone, x, last, activation::none);
    EXPECT_THAT(check_against_reference(memory.values_of(all.slice(1, outputs - 64, 64)),
                                        memory.values_of(alone), error_limit()),
                passes());
  }
}

}  // namespace
}  // namespace perflane::ops
