#pragma once

// One test of sequence parallelism for every kind of rank.

#include <perflane/checks.hpp>

#include "fixtures/check_matchers.hpp"
#include "ops/agreement.hpp"
#include "workloads/wan/split_denoising.hpp"

namespace perflane::bench {

/// Denoises on one rank and on two, with tokens and heads that split evenly and that do not.
inline void expect_two_ranks_to_equal_one(rank_backends const& ranks, dtype type, double limit) {
  namespace wan = models::wan;
  struct sizes {
    std::int64_t heads;
    std::int64_t tokens;
  };
  for (auto const [heads, tokens] : {sizes{2, 2}, sizes{2, 7}, sizes{3, 5}, sizes{4, 6}}) {
    SCOPED_TRACE(std::to_string(heads) + " heads, " + std::to_string(tokens) + " tokens");
    auto shape = wan::tiny_shape();
    shape.dit.num_heads = heads;
    auto const model = wan::checkpoint::seeded(shape);
    wan::generation const request{.height = 16,
                                  .width = 16 * tokens,
                                  .frames = 1,
                                  .steps = 2,
                                  .prompt = {5, 6, 7},
                                  .negative_prompt = {8},
                                  .text_rows = 8,
                                  .type = type,
                                  .text_type = type};
    auto const memory = wan::memory_of_two_ranks(model, request);
    ops::context first{*ranks.of_rank[0], memory[0]};
    wan::pipeline const alone{first, model, request};
    split_denoising const split{ranks, first, alone, memory[1], model, request};
    alone.encode_text();
    alone.denoise();
    auto const expected = first.values_of(alone.latent());

    first.ops.fill_bytes(alone.latent(), poison_byte);
    first.ops.fill_bytes(first.device.unused(), poison_byte);
    split.denoise();
    EXPECT_THAT(ops::check_against_reference(first.values_of(alone.latent()), expected, limit),
                passes());
    EXPECT_THAT(split.check_ranks_agree(), passes());
    EXPECT_THAT(split.check_first_pass(limit), passes());
  }
}

}  // namespace perflane::bench
