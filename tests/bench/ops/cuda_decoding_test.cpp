// The CUDA operators of the KV cache and of sampling against their reference, at the models' widths
// and at odd ones.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bench/ops/cuda_operators.hpp"

namespace perflane::ops {
namespace {

/// Heads, KV heads and the width of a head: OPT's, Phi-2's, Llama's, the least and the greatest.
std::vector<dims> head_layouts() {
  return {{3, 3, 64}, {2, 2, 80}, {8, 2, 128}, {3, 1, 8}, {2, 1, 256}};
}

TEST_P(cuda_operators, append_to_cache) {
  for (auto const& heads : head_layouts()) {
    for (auto const pairs : {std::int64_t{0}, heads[2] / 5, heads[2] / 2}) {
      SCOPED_TRACE(heads.text() + " turning " + std::to_string(pairs));
      expect_agreement([&](operand_maker& make, backend& ops, context& memory) {
        kv_cache const cache{make.input({3, heads[1], 5, heads[2]}),
                             make.input({3, heads[1], 5, heads[2]})};
        std::vector out{cache.keys, cache.values};
        qk_transform how{pairs == 0 ? tensor{} : make.table({5, pairs, 2})};
        for (auto const& positions : {integers{3, 0, 0, 4, 2}, integers{0, 1, 0, 1, 4}}) {
          out.push_back(make.input({5, heads[0] + 2 * heads[1], heads[2]}));
          ops.append_to_cache(
              cache, out.back(),
              {placed(memory, {2, 0, padding_slot, 2, 1}), placed(memory, positions)}, how);
          how.q_norm = {norm_kind::rms, 0.1F, make.table({heads[2]})};
          how.k_norm = {norm_kind::rms, 0.5F, make.table({heads[2]})};
        }
        return out;
      });
    }
  }
}

TEST_P(cuda_operators, attend_to_cache_in_a_step) {
  for (auto const& heads : head_layouts()) {
    SCOPED_TRACE(heads.text());
    expect_agreement([&](operand_maker& make, backend& ops, context& memory) {
      constexpr std::int64_t capacity = 301;
      kv_cache const cache{make.input({3, heads[1], capacity, heads[2]}),
                           make.input({3, heads[1], capacity, heads[2]})};
      for (std::int64_t head = 0; head < heads[1]; ++head) {  // Past its position, nothing is read.
        ops.fill_bytes(cache.keys[1][head].slice(0, 130, capacity - 130), poison_byte);
        ops.fill_bytes(cache.values[1][head].slice(0, 130, capacity - 130), poison_byte);
      }
      cached_attention in{
          make.input({4, heads[0] + 1, heads[2]}).slice(1, 1, heads[0]),
          cache,
          {placed(memory, {2, padding_slot, 0, 1}), placed(memory, {300, 0, 0, 129})},
          0.2F};
      std::vector out{make.output(in.query.shape), make.output(in.query.shape)};
      ops.attend_to_cache(out[0], in);
      in.bias = make.table({capacity, heads[0]});
      ops.attend_to_cache(out[1], in);
      return out;
    });
  }
}

struct attention_options {
  bool is_prefill = false;
  std::int64_t window = 0;
  bool has_sinks = window > 0;
  std::vector<token_run> long_runs;
};

/// Attends from rows at these places, in a cache that is poison past each slot's last row.
scenario attention_at(integers const& slots, integers const& positions, dims const& heads,
                      attention_options const& options) {
  return [=](operand_maker& make, backend& ops, context& memory) {
    dims const cached{std::ranges::max(slots) + 1, heads[1], std::ranges::max(positions) + 2,
                      heads[2]};
    kv_cache const cache{make.input(cached), make.input(cached)};
    integers lengths(cached[0]);
    for (std::size_t row = 0; row < slots.size(); ++row) {
      if (slots[row] != padding_slot) {
        lengths[slots[row]] = std::max(lengths[slots[row]], positions[row] + 1);
      }
    }
    for (std::int64_t i = 0; i < cached[0] * cached[1]; ++i) {
      auto const slot = i / cached[1];
      for (auto const& half : {cache.keys, cache.values}) {
        ops.fill_bytes(half[slot][i % cached[1]].slice(0, lengths[slot], cached[2] - lengths[slot]),
                       poison_byte);
      }
    }
    auto const out = make.output({std::ssize(slots), heads[0], heads[2]});
    ops.attend_to_cache(
        out,
        {make.input({out.shape[0], heads[0] + 1, heads[2]}).slice(1, 1, heads[0]),
         cache,
         {placed(memory, slots), placed(memory, positions), options.is_prefill, options.long_runs},
         0.2F,
         {},
         options.window,
         options.has_sinks ? make.table({heads[0]}) : tensor{}});
    return std::vector{out};
  };
}

/// The slots and the positions of these runs' rows, which must follow each other.
std::pair<integers, integers> places_of(std::vector<token_run> const& runs) {
  integers slots;
  integers positions;
  for (auto const& run : runs) {
    for (std::int64_t i = 0; i < run.count; ++i) {
      slots.push_back(static_cast<std::int32_t>(run.slot));
      positions.push_back(static_cast<std::int32_t>(run.first_position + i));
    }
  }
  return {slots, positions};
}

TEST_P(cuda_operators, attend_to_cache_over_long_prompts) {
  std::vector<token_run> const runs{{0, 3, 1, 0},      {3, 131, 2, 0},   {134, 2, 3, 5},
                                    {136, 70, 0, 201}, {206, 1, 4, 300}, {207, 5, padding_slot, 0}};
  auto const [slots, positions] = places_of(runs);
  for (auto const& heads : {dims{8, 2, 128}, dims{7, 1, 64}, dims{2, 1, 256}}) {
    SCOPED_TRACE(heads.text());
    for (auto const window : {0, 150}) {
      expect_agreement(attention_at(slots, positions, heads,
                                    {.is_prefill = true,
                                     .window = window,
                                     .has_sinks = heads[2] == 64,
                                     .long_runs = {runs[1], runs[3], runs[4]}}));
    }
  }
  if (GetParam() == dtype::bf16) {
    EXPECT_THAT(gpu->plans(), testing::AllOf(testing::HasSubstr("prefill attention"),
                                             testing::Not(testing::HasSubstr(": none"))));
  }
}

TEST_P(cuda_operators, attend_to_cache_with_split_keys) {
  for (auto const& heads : {dims{8, 2, 128}, dims{7, 1, 64}, dims{2, 2, 80}}) {
    SCOPED_TRACE(heads.text());
    for (auto const window : {0, 700}) {
      expect_agreement(attention_at({0}, {4998}, heads, {.window = window}));
      expect_agreement(
          attention_at({1, padding_slot, 0, 2}, {2100, 0, 0, 77}, heads, {.window = window}));
    }
  }
}

// The last slot's keys lie past 2^31 bytes. It is compared with itself as a cache of one slot.
TEST_P(cuda_operators, a_large_cache_equals_its_last_slot) {
  dims const cached{(std::int64_t{1} << 31U) / (2 * 2048 * 128 * 2) + 1, 2, 2048, 128};
  context memory{*gpu, {.device_bytes = std::size_t{9} << 30U}};
  operand_maker make{memory, GetParam(), bench::kernel_size::small};
  kv_cache const whole{make.input(cached), make.input(cached)};
  auto const last = static_cast<std::int32_t>(cached[0] - 1);
  auto const attend = [&](kv_cache const& cache, std::int32_t slot) {
    auto const qkv = make.output({1, 12, 128});
    auto const out = make.output({1, 8, 128});
    gpu->fill_seeded(qkv, {.half_width = 4.0F});
    token_places const places{placed(memory, {slot}), placed(memory, {2047})};
    gpu->append_to_cache(cache, qkv, places, {});
    gpu->attend_to_cache(out, {qkv.slice(1, 0, 8), cache, places, 0.2F});
    return memory.values_of(out);
  };
  auto const within = attend(whole, last);
  EXPECT_EQ(within, attend({whole.keys.slice(0, last, 1), whole.values.slice(0, last, 1)}, 0));
}

TEST_P(cuda_operators, attend_to_cache_over_prompts) {
  // One prompt goes on from an earlier pass, and one is split.
  auto const [slots, positions] = places_of({{0, 37, 2, 0},
                                             {37, 1, 0, 0},
                                             {38, 20, 3, 30},
                                             {58, 2, 1, 0},
                                             {60, 1, padding_slot, 0},
                                             {61, 3, 1, 2},
                                             {64, 19, padding_slot, 0}});
  for (auto const& heads : head_layouts()) {
    for (bool const is_prefill : {true, false}) {
      SCOPED_TRACE(heads.text() + (is_prefill ? " as prompts" : " as a step"));
      for (auto const window : {0, 1, 17}) {
        expect_agreement(attention_at(slots, positions, heads, {is_prefill, window}));
      }
    }
  }
}

TEST_P(cuda_operators, attend_to_cache_in_a_step_of_a_large_batch) {
  integers slots(33);
  std::iota(slots.rbegin(), slots.rend(), padding_slot);
  integers positions(slots.size());
  std::ranges::generate(positions, [row = 0]() mutable { return row++ * 37 % 150; });
  for (auto const& heads : {dims{8, 2, 128}, dims{6, 2, 64}, dims{32, 2, 24}, dims{34, 2, 8}}) {
    SCOPED_TRACE(heads.text());
    for (auto const window : {0, 71}) {
      expect_agreement(attention_at(slots, positions, heads, {.window = window}));
    }
  }
}

// Each kernel starts before the last has ended, and overwrites what the one before that reads.
TEST_P(cuda_operators, a_chain_of_short_kernels_equals_its_links_run_apart) {
  context memory{*gpu, {.device_bytes = bytes_for_operands}};
  operand_maker make{memory, GetParam(), bench::kernel_size::small};
  constexpr std::int64_t width = 1024;
  auto const start = make.input({3, width});
  auto const x = make.output(start.shape);
  auto const both = make.output({3, 2 * width});
  linear_weights const layer{make.weights({2 * width, width}), make.input({2 * width})};
  auto const run = [&](work const& between) {
    gpu->copy(x, start);
    for (int link = 0; link < 50; ++link) {
      gpu->linear(both, x, layer, activation::none);
      between();
      gpu->glu(x, both.split_width(2), activation::silu);
      between();
      gpu->add_norm(x, {}, {.x = x, .branch = start}, {.kind = norm_kind::layer, .epsilon = 1e-5F});
      between();
    }
  };
  expect_same_apart_and_captured(memory, x, run);
}

TEST_P(cuda_operators, a_summary_equals_the_hosts) {
  context memory{*gpu, {.device_bytes = bytes_for_operands}};
  auto const x = operand_maker{memory, GetParam(), bench::kernel_size::small}.input({3, 1'000'003});
  gpu->fill_bytes(x[1].slice(0, 5, 7), poison_byte);
  gpu->fill_bytes(x[2].slice(0, 0, 1000), 0);
  auto const on_host = gpu->backend::summarise(x);
  EXPECT_EQ(on_host.not_finite, 7);
  EXPECT_THAT(gpu->summarise(x), testing::FieldsAre(7, on_host.changes, on_host.hash));
}

// Seeded logits have 8 bits, so that many tie for the greatest.
TEST_P(cuda_operators, argmax_sample) {
  for (auto const vocab_size : {1, 61, 128'256}) {
    expect_equality([&](operand_maker& make, backend& ops, context& memory) {
      auto const logits = make.input({3, vocab_size});
      ops.fill_bytes(logits[2].slice(0, vocab_size / 2, 1), poison_byte);
      auto const tokens = placed(memory, {0, 0, 0});
      auto const output_ids = placed(memory, integers(12, 7)).reshape({3, 4});
      token_places const places{placed(memory, {2, 0, 1}), placed(memory, {0, 2, 1})};
      ops.argmax_sample(tokens, output_ids, places, logits);
      return std::vector{tokens.slice(0, 0, 2), output_ids, places.positions};
    });
  }
}

TEST_P(cuda_operators, activations_that_take_a_pass_of_their_own) {
  for (auto const kind : {activation::relu, activation::exact_gelu, activation::silu}) {
    for (auto const width : {7, 128}) {
      expect_agreement([&](operand_maker& make, backend& ops, context& /*memory*/) {
        std::vector out{make.output({5, width}), make.output({5, width})};
        ops.glu(out[0], make.input({5, 2, width}), kind);
        ops.linear(out[1], make.input({5, 16}), {make.weights({width, 16})}, kind);
        return out;
      });
    }
  }
}

}  // namespace
}  // namespace perflane::ops
