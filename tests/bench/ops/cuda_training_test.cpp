// Each CUDA operator of training against its reference, at the models' widths and at odd ones.

#include "bench/ops/cuda_operators.hpp"
#include "fixtures/scratch_cache.hpp"
#include "ops/nf4.hpp"

namespace perflane::ops {
namespace {

using cuda_training_operators = cuda_operators;

tensor ids_of(context& memory, std::vector<std::int32_t> const& values) {
  return memory.constant(host_view(values));
}

/// A matrix, or a batch of them, that lies in memory as it is or transposed.
tensor lying(operand_maker& make, dims const& shape, bool turned) {
  return turned ? transposed(make.input(transposed(tensor::dense(0, dtype::fp32, shape)).shape))
                : make.input(shape);
}

TEST_P(cuda_training_operators, gemm_in_every_layout) {
  for (auto const& [m, n, k] : {std::array{40, 136, 72}, {7, 61, 19}, {24, 16, 1}, {1, 8, 24}}) {
    for (int layout = 0; layout < 4; ++layout) {
      SCOPED_TRACE(testing::Message{} << m << 'x' << n << 'x' << k << " layout " << layout);
      dims const size{m, n, k};
      expect_agreement([&](operand_maker& make, backend& ops, context&) {
        auto const left = lying(make, {size[0], size[2]}, layout % 2 == 1);
        auto const right = lying(make, {size[2], size[1]}, layout / 2 == 1);
        std::vector outputs{make.output({size[0], size[1]}), make.input({size[0], size[1]}),
                            make.table({size[0], size[1]})};
        ops.training().gemm(outputs[0], {left, right});
        ops.training().gemm(outputs[1], {left, right, make.input({size[1]}), 0.5F, true});
        ops.training().gemm(outputs[2], {.left = left, .right = right, .accumulate = true});
        return outputs;
      });
    }
  }
}

TEST_P(cuda_training_operators, gemm_adds_interleaved_batches_once_although_plans_are_timed) {
  scratch_cache const cache;
  gpu.emplace(tuning::timed);
  expect_agreement([&](operand_maker& make, backend& ops, context&) {
    auto const by_part = [](tensor const& x) { return x.split_width(3).permute({1, 0, 2}); };
    auto const wide = make.input({56, 3 * 160});
    auto const narrow = make.input({56, 3 * 16});
    auto const sums = make.table({3, 160, 16});
    ops.training().gemm(sums, {transposed(by_part(wide)), by_part(narrow), {}, 2.0F, true});
    ops.training().gemm(by_part(wide),
                        {by_part(narrow), lying(make, {3, 16, 160}, true), {}, 2.0F, true});
    return std::vector{sums, wide};
  });
}

TEST_P(cuda_training_operators, sum_rows) {
  for (auto const& shape : {dims{300, 2048}, dims{130, 24}, dims{5, 61}, dims{1024, 1}}) {
    SCOPED_TRACE(shape.text());
    expect_agreement([&](operand_maker& make, backend& ops, context&) {
      auto const sums = make.table({shape[1]});
      ops.training().sum_rows(sums, make.input(shape));
      return std::vector{sums};
    });
  }
}

TEST_P(cuda_training_operators, scatter_add_with_repeated_ids) {
  std::vector<std::int32_t> ids(300);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    ids[i] = static_cast<std::int32_t>(i < 280 ? seeded_bits(1, i) % 9 : 12);
  }
  for (std::int64_t const width : {2560, 37}) {
    expect_agreement([&](operand_maker& make, backend& ops, context& memory) {
      auto const table = make.table({14, width});
      ops.training().scatter_add(table, make.input({300, width}), ids_of(memory, ids));
      return std::vector{table};
    });
  }
}

TEST_P(cuda_training_operators, layer_norm_in_both_directions) {
  for (auto const& shape : {dims{133, 2048}, dims{3, 2560}, dims{5, 37}}) {
    SCOPED_TRACE(shape.text());
    expect_agreement([&](operand_maker& make, backend& ops, context&) {
      auto const vector = [&] { return make.table({shape[1]}); };
      norm const how{
          .kind = norm_kind::layer, .epsilon = 1e-5F, .scale = vector(), .shift = vector()};
      auto const x = make.output(shape);
      ops.fill_seeded(x, {.seed = 99, .centre = 2.0F});
      auto const normed = make.output(shape);
      norm_gradients const trained{make.input(shape), vector(), vector()};
      norm_gradients const frozen{make.input(shape)};
      ops.add_norm(normed, {}, {x, make.input(shape)}, how);
      ops.training().norm_backward(trained, x, how, make.input(shape));
      ops.training().norm_backward(frozen, x, how, make.input(shape));
      return std::vector{normed, trained.input, trained.scale, trained.shift, frozen.input};
    });
  }
}

TEST_P(cuda_training_operators, activations_in_both_directions) {
  for (auto const kind : {activation::gelu, activation::relu}) {
    for (auto const& shape : {dims{3, 10240}, dims{5, 37}}) {
      expect_agreement([&](operand_maker& make, backend& ops, context&) {
        auto const x = make.input(shape);
        std::vector outputs{make.output(shape), make.input(shape)};
        ops.training().activate(outputs[0], x, kind);
        ops.training().activate_backward(outputs[1], x, kind);
        return outputs;
      });
    }
  }
}

TEST_P(cuda_training_operators, rope_in_both_directions) {
  for (auto const pass : {&training_ops::rope, &training_ops::rope_backward}) {
    for (auto const& heads : {dims{32, 80, 16}, dims{2, 16, 3}, dims{3, 8, 4}}) {
      expect_agreement([&](operand_maker& make, backend& ops, context&) {
        auto const qkv = make.input({2, 5, 3, heads[0], heads[1]});
        (ops.training().*pass)(qkv, make.table({5, heads[2], 2}));
        return std::vector{qkv};
      });
    }
  }
}

TEST_P(cuda_training_operators, cross_entropy) {
  for (std::int32_t const vocab_size : {8200, 61}) {
    expect_agreement([&](operand_maker& make, backend& ops, context& memory) {
      auto const logits = make.output({4, vocab_size});
      ops.fill_seeded(logits,
                      {.seed = 99, .centre = 90.0F, .half_width = 4.0F});  // e^90 overflows.
      auto const losses = make.table({4});
      ops.training().cross_entropy(
          losses, logits,
          {ids_of(memory, {0, no_target, vocab_size - 1, 13}), ids_of(memory, {7}),
           memory.constant(host_view(std::array{1024.0F}, {1}))});
      return std::vector{losses, logits};
    });
  }
}

TEST_P(cuda_training_operators, adamw_step_with_a_skipped_step_and_a_doubled_scale) {
  expect_agreement([&](operand_maker& make, backend& ops, context& memory) {
    dims const count{5004};
    auto const copies = make.input(count);  // Past the rounded ones, nothing may change.
    optimizer_state const state{
        make.table(count),
        make.table(count),
        make.table(count),
        make.table(count),
        copies.slice(0, 0, 3000),
        memory.constant(host_view(std::array{8.0F, 0.0F, 0.0F, 0.0F}, {4}))};
    ops.fill_bytes(state.exp_avg_sq, 0);
    ops.fill_bytes(state.exp_avg, 0);
    for (std::uint64_t step = 0; step < 4; ++step) {
      ops.fill_seeded(state.gradients, {.seed = 100 + step});
      if (step == 1) {
        ops.fill_bytes(state.gradients.slice(0, 5003, 1), poison_byte);
      }
      ops.training().adamw_step(
          state, {.learning_rate = 0.05F, .scales_loss = true, .growth_interval = 2});
    }
    ops.fill_seeded(state.gradients.slice(0, 0, 1), {});  // All zeros have no relative error.
    return std::vector{state.weights,    state.gradients, state.exp_avg,
                       state.exp_avg_sq, copies,          state.progress};
  });
}

TEST_P(cuda_training_operators, cast_and_gather) {
  for (auto const& shape : {dims{9, 2048}, dims{5, 37}}) {
    expect_agreement([&](operand_maker& make, backend& ops, context& memory) {
      std::vector outputs{make.output(shape), make.output({3, shape[1]})};
      ops.training().cast(outputs[0], make.table(shape));
      ops.gather(outputs[1], outputs[0], ids_of(memory, {4, 0, 4}));
      return outputs;
    });
  }
}

TEST_P(cuda_training_operators, nf4_in_both_directions) {
  expect_agreement([&](operand_maker& make, backend& ops, context& memory) {
    auto const out = make.output({264, 72});
    auto const blocks = memory.device.take(dtype::int8, nf4_shape(out.size()));
    ops.training().quantise_nf4(blocks, make.input(out.shape));
    ops.training().dequantise_nf4(out, blocks);
    return std::vector{out};
  });
}

class cuda_training_attention : public cuda_operators {
 protected:
  /// The backward pass also rounds the forward output, and the gradient of the scores.
  [[nodiscard]] double error_limit() const override { return 2 * cuda_operators::error_limit(); }
};

TEST_P(cuda_training_attention, in_both_directions) {
  for (std::int64_t const width : {64, 80}) {
    SCOPED_TRACE(width);
    expect_agreement([&](operand_maker& make, backend& ops, context&) {
      causal_attention const pass{make.output({2, 256, 3, width}), make.table({2, 3, 256}),
                                  make.input({2, 256, 3, 3, width}), 0.11F};
      auto const gradient = make.output(pass.qkv.shape);
      ops.training().attend(pass);
      ops.training().attend_backward(gradient, pass, make.input(pass.attended.shape));
      return std::vector{pass.attended, pass.logsumexp, gradient.at(2, 0), gradient.at(2, 1),
                         gradient.at(2, 2)};
    });
  }
}

// The scores of eight such sequences fill the workspace, so the ninth has a call of its own.
TEST_P(cuda_training_attention, backward_over_a_batch_too_large_for_one_call_equals_each_sequence) {
  context memory{*gpu, {.device_bytes = std::size_t{192} << 20U}};
  gpu->fill_bytes(memory.device.unused(), poison_byte);
  operand_maker make{memory, GetParam(), bench::kernel_size::small};
  causal_attention const pass{make.output({9, 512, 32, 64}), make.table({9, 32, 512}),
                              make.input({9, 512, 3, 32, 64}), 0.11F};
  auto const upstream = make.input(pass.attended.shape);
  auto const together = make.output(pass.qkv.shape);
  auto const alone = make.output({1, 512, 3, 32, 64});
  gpu->training().attend(pass);
  gpu->training().attend_backward(together, pass, upstream);
  for (std::int64_t const sequence : {0, 7, 8}) {
    auto const one = [&](tensor const& x) { return x.slice(0, sequence, 1); };
    gpu->training().attend_backward(
        alone, {one(pass.attended), one(pass.logsumexp), one(pass.qkv), pass.scale}, one(upstream));
    EXPECT_THAT(check_against_reference(memory.values_of(one(together)), memory.values_of(alone),
                                        error_limit()),
                passes())
        << "sequence " << sequence;
  }
}

std::string type_name(testing::TestParamInfo<dtype> const& test) {
  return std::string{name_of(test.param)};
}

INSTANTIATE_TEST_SUITE_P(in, cuda_training_operators,
                         testing::Values(dtype::fp32, dtype::bf16, dtype::fp16), type_name);
INSTANTIATE_TEST_SUITE_P(in, cuda_training_attention, testing::Values(dtype::bf16, dtype::fp16),
                         type_name);

}  // namespace
}  // namespace perflane::ops
