// Attention to the many keys of a video, for which Hopper has a kernel of its own.

#include "bench/ops/cuda_operators.hpp"

namespace perflane::ops {
namespace {

class cuda_long_attention : public cuda_operators {};

TEST_P(cuda_long_attention, takes_strided_operands_of_any_length) {
  // Queries and keys: whole tiles, and one more or one less.
  for (auto const& size : {dims{128, long_sequence_keys}, dims{129, long_sequence_keys + 1},
                           dims{1, long_sequence_keys + 127}}) {
    SCOPED_TRACE(size.text());
    expect_agreement([&](auto& make, auto& ops, auto& /*memory*/) {
      auto const pairs = make.input({size[1], 2, 2, 128});
      auto const out = make.output({size[0] + 1, 3, 128});
      ops.fill_bytes(out, 0);
      ops.attention(
          out.slice(0, 0, size[0]).slice(1, 1, 2),
          {make.input({size[0], 3, 2, 128}).at(1, 2), pairs.at(1, 0), pairs.at(1, 1), 0.1F});
      return std::vector{out};
    });
  }
}

TEST_P(cuda_long_attention, takes_keys_that_outscore_the_first_ones_by_any_amount) {
  constexpr std::int64_t keys = long_sequence_keys + 70;
  // From each of these keys on, every fifth query's scores rise by 32. Three rises overflow FP32.
  for (auto const& rises : {integers{300}, integers{300, 1000, 1001, 2000, 2100, 3000},
                            integers{keys - 9, keys - 9, keys - 9, keys - 9}}) {
    expect_agreement([&](auto& make, auto& ops, auto& /*memory*/) {
      attention_inputs const in{make.input({130, 1, 128}), make.input({keys, 1, 128}),
                                make.input({keys, 1, 128}), 0.125F};
      std::vector<float> of_queries(130);
      for (std::size_t i = 4; i < of_queries.size(); i += 5) {
        of_queries[i] = 8;
      }
      std::vector<float> of_keys(keys);
      for (int const first : rises) {
        std::for_each(of_keys.begin() + first, of_keys.end(), [](float& value) { value += 32; });
      }
      ops.upload(in.query.slice(2, 0, 1), host_view(of_queries, {130, 1, 1}));
      ops.upload(in.key.slice(2, 0, 1), host_view(of_keys, {keys, 1, 1}));
      auto const out = make.output(in.query.shape);
      ops.attention(out, in);
      return std::vector{out};
    });
  }
}

INSTANTIATE_TEST_SUITE_P(bf16, cuda_long_attention, testing::Values(dtype::bf16));

}  // namespace
}  // namespace perflane::ops
