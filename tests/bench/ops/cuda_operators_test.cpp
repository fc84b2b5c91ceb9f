// Each CUDA operator against its reference, at Wan's widths and at odd ones.

#include "bench/ops/cuda_operators.hpp"

#include <bit>

#include "fixtures/scratch_cache.hpp"

namespace perflane::ops {
namespace {

void round_to_bf16(context& memory, tensor const& x) {
  auto values = memory.values_of(x);
  for (float& value : values) {
    value = std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x8000U) & 0xffff0000U);
  }
  memory.ops.upload(x, host_view(values, x.shape));
}

/// At sizes that have no fused kernel, cuBLASLt stores the product and applies GELU in a second
/// pass.
scenario linear_layers(dims const& size, bool rounds_before_gelu) {
  return [=](operand_maker& make, backend& ops, context& memory) {
    auto const x = make.input({size[0], size[2] + 3}).slice(1, 1, size[2]);
    auto const dense = make.input(x.shape);
    linear_weights const weights{make.weights({size[1], size[2]}), make.input({size[1]})};
    auto const out = make.output({4, size[0], size[1]});
    auto const fused = rounds_before_gelu ? activation::none : activation::gelu;
    ops.linear(out[0], dense, weights, activation::none);
    ops.linear(out[1], x, {weights.matrix}, activation::none);
    ops.linear(out[2], dense, weights, fused);
    ops.linear(out[3], dense, {weights.matrix}, fused);
    if (auto const products = out.slice(0, 2, 2); rounds_before_gelu) {
      round_to_bf16(memory, products);
      ops.add_norm(products, {}, {.x = products}, {.after = activation::gelu});
    }
    return std::vector{out[0], out[1], out[2], out[3]};
  };
}

TEST_P(cuda_operators, linear) {
  for (auto const& size : {dims{1, 8, 8}, dims{37, 96, 64}, dims{5, 7, 13}, dims{129, 257, 65}}) {
    SCOPED_TRACE(size.text());
    expect_agreement(linear_layers(size, false), linear_layers(size, GetParam() == dtype::bf16));
  }
}

TEST_P(cuda_operators, attention) {
  // Queries, keys, heads and head_dim.
  for (auto const& size :
       {dims{131, 67, 3, 128}, dims{1, 1, 2, 16}, dims{9, 301, 2, 5}, dims{33, 35, 1, 384}}) {
    SCOPED_TRACE(size.text());
    expect_agreement([&](auto& make, auto& ops, auto& /*memory*/) {
      auto const pairs = make.input({size[1], 2, size[2], size[3]});
      attention_inputs in{make.input({size[0], size[2], size[3]}), pairs.at(1, 0), pairs.at(1, 1),
                          0.1F};
      std::vector out{make.output(in.query.shape), make.output(in.query.shape),
                      make.output(in.query.shape)};
      ops.attention(out[0], in);
      auto with_sinks = in;
      with_sinks.sinks = make.table({size[2]});
      ops.attention(out[2], with_sinks);
      in.bias = make.table({size[1], size[0], size[2]}).permute({2, 1, 0});
      ops.attention(out[1], in);
      return out;
    });
  }
}

TEST_P(cuda_operators, conv3d) {
  for (auto const& taps : {dims{16, 3, 3, 3, 8}, dims{3, 3, 3, 3, 5}, dims{24, 3, 1, 1, 12},
                           dims{6, 1, 3, 3, 16}, dims{32, 1, 2, 2, 16}}) {
    SCOPED_TRACE(taps.text());
    expect_agreement([&](auto& make, auto& ops, auto& /*memory*/) {
      auto const out = make.output({3, 8 - taps[2] % 2, 12 - taps[3] % 2, taps[0]});
      auto const x = make.input({2 + taps[1], 7, 11, taps[4]});
      ops.conv3d(out, x, make.weights(taps));
      return std::vector{out};
    });
  }
}

TEST_P(cuda_operators, add_norm) {
  for (std::int64_t const width : {3, 8, 40, 96, 192, 384, 1001, 1536, 2560, 4096, 5120}) {
    SCOPED_TRACE(width);
    expect_agreement([&](auto& make, auto& ops, auto& /*memory*/) {
      std::vector<tensor> outputs;
      for (auto const& [kind, after] : {std::pair{norm_kind::none, activation::hardtanh},
                                        {norm_kind::layer, activation::none},
                                        {norm_kind::rms, activation::gelu},
                                        {norm_kind::l2, activation::silu}}) {
        auto const x = make.input({37, 2, width}).at(1, 1);
        residual const in{x, make.input(x.shape), make.table({width}), make.table({width})};
        auto const bare = make.output(x.shape);
        auto const out = make.output(x.shape);
        ops.add_norm(bare, {}, {.x = x}, {.kind = kind, .epsilon = 0.01F});
        ops.add_norm(out, x, in,
                     {kind, 0.01F, make.table({width}), make.table({width}), 1.0F, after});
        outputs.insert(outputs.end(), {bare, out, x});
      }
      return outputs;
    });
  }
}

TEST_P(cuda_operators, norm_rope) {
  for (auto const& heads : {dims{12, 128}, dims{2, 64}, dims{3, 10}}) {
    SCOPED_TRACE(heads.text());
    expect_agreement([&](auto& make, auto& ops, auto& /*memory*/) {
      auto const qkv = make.input({19, 3, heads.product()});
      norm const how{
          .kind = norm_kind::rms, .epsilon = 1e-6F, .scale = make.table({heads.product()})};
      ops.norm_rope(qkv.at(1, 1), qkv.at(1, 1), how, make.table({19, heads[1] / 2, 2}));
      return std::vector{qkv};
    });
  }
}

TEST_P(cuda_operators, pointwise) {
  expect_agreement([&](auto& make, auto& ops, auto& memory) {
    auto const x = make.input({5, 2, 21});
    auto const gated = make.output({5, 21});
    ops.glu(gated, x, activation::gelu);
    auto const gathered = make.output({3, 21});
    ops.gather(gathered, x.rows(), memory.constant(host_view(std::vector<std::int32_t>{9, 0, 9})));
    auto const sum = make.table({7, 43});
    ops.weighted_sum(sum, std::vector<weighted>{
                              {0.5, sum}, {-2, make.table(sum.shape)}, {3, make.table(sum.shape)}});
    return std::vector{gated, gathered, sum};
  });
}

TEST_P(cuda_operators, movement) {
  expect_agreement([&](auto& make, auto& ops, auto& /*memory*/) {
    auto const table = make.table({2, 3, 4, 2, 5, 2}).permute({1, 2, 4, 0, 3, 5});
    auto const converted = make.output(table.shape);
    ops.copy(converted, table);
    auto const same = make.output(table.shape);
    ops.copy(same, converted);
    auto const uploaded = make.output({3, 2});
    ops.upload(uploaded.permute({1, 0}), host_view(std::vector<float>{1, 2, 3, 4, 5, 6}, {2, 3}));
    auto const offloaded = tensor::dense(ops.allocate(placement::host, 1024), same.type, {7, 9});
    ops.fill_seeded(offloaded.permute({1, 0}), {.seed = 5, .centre = 1.0F, .half_width = 0.1F});
    auto const fetched = make.output(offloaded.shape);
    ops.fetch(fetched, offloaded);
    return std::vector{converted, same, uploaded, fetched};
  });
}

TEST_P(cuda_operators, copy_of_some_heads) {
  // Heads of 16 move in packs. Those of 12 cannot, nor can rows that start between two packs.
  for (auto const& [first, width] : {std::pair{0, 16}, {8, 16}, {0, 12}, {4, 16}}) {
    SCOPED_TRACE(testing::Message() << width << " from " << first);
    expect_agreement([first = first, width = width](auto& make, auto& ops, auto& /*memory*/) {
      auto const heads = make.input({37, 3, 5, 24}).slice(2, 1, 3).slice(3, first, width);
      auto const dense = make.output(heads.shape);
      ops.copy(dense, heads);
      auto const around = make.input({37, 3, 4, width});
      ops.copy(around.slice(2, 1, 3), dense);
      return std::vector{dense, around};
    });
  }
}

INSTANTIATE_TEST_SUITE_P(in, cuda_operators, testing::Values(dtype::bf16, dtype::fp32),
                         [](auto const& tested) { return std::string{name_of(tested.param)}; });

using cuda_backend_test = gpu_test;

TEST_F(cuda_backend_test, works_in_parts_on_what_its_scratch_cannot_hold) {
  // 8192 x 8192 scores take 512 MiB, and so do 2^27 FP32 values on their way to the host.
  cuda_backend gpu{tuning::first_plan};
  context memory{gpu, {.device_bytes = std::size_t{600} << 20U}};
  operand_maker make{memory, dtype::fp32, bench::kernel_size::full};
  attention_inputs in{make.input({8192, 1, 8}), make.input({8192, 1, 8}), make.input({8192, 1, 8})};
  auto const all = make.output(in.query.shape);
  gpu.attention(all, in);
  in.query = in.query.slice(0, 8000, 192);
  auto const last = make.output(in.query.shape);
  gpu.attention(last, in);
  EXPECT_THAT(check_against_reference(memory.values_of(all.slice(0, 8000, 192)),
                                      memory.values_of(last), 1e-5),
              passes());

  auto const large = make.output({1, 1 << 27});
  gpu.fill_seeded(large, {});
  auto const values = memory.values_of(large);
  EXPECT_EQ(values.back(), seeded_fill{}(values.size() - 1));
}

TEST_F(cuda_backend_test, an_arena_can_be_read_past_its_end) {
  cuda_backend gpu{tuning::first_plan};
  context memory{gpu, {.device_bytes = std::size_t{2} << 20U}};
  auto const all = memory.device.unused();
  gpu.fill_bytes(all, 7);
  // CUDA refuses a copy that leaves its allocation.
  auto const across_the_end =
      tensor::dense(all.address + all.bytes() - 4, dtype::int32, {1 + (16 << 10) / 4});
  EXPECT_EQ(memory.integers_of(across_the_end).front(), 0x07070707);
}

TEST_F(cuda_backend_test, a_second_process_would_choose_the_same_plans_and_can_capture_them) {
  scratch_cache const cache;
  auto const plans_of_a_run = [] {
    cuda_backend gpu{tuning::timed};
    context memory{gpu, {.device_bytes = std::size_t{16} << 20U}};
    operand_maker make{memory, dtype::bf16, bench::kernel_size::small};
    auto const out = make.output({2, 9, 9, 32});
    auto const x = make.input({4, 9, 9, 32});
    auto const filter = make.weights({32, 3, 3, 3, 32});
    work const conv3d = [&] { gpu.conv3d(out, x, filter); };
    EXPECT_THROW(std::ignore = gpu.capture(conv3d), std::logic_error);
    conv3d();
    output_digest const eager{memory, out};
    auto const captured = gpu.capture(conv3d);
    gpu.fill_bytes(out, poison_byte);
    captured();
    EXPECT_THAT(output_digest(memory, out).check_repeats(eager), passes());
    return gpu.plans();
  };
  auto const first = plans_of_a_run();
  EXPECT_THAT(first, testing::HasSubstr("convolution"));
  EXPECT_FALSE(std::filesystem::is_empty(cache.folder()));
  EXPECT_EQ(plans_of_a_run(), first);
}

}  // namespace
}  // namespace perflane::ops
