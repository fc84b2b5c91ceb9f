// The operator interface without a GPU: views, arenas, the dry pass and the output checks.

#include <cmath>

#include "fixtures/check_matchers.hpp"
#include "ops/agreement.hpp"
#include "ops/dry/dry_backend.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::ops {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class on_reference : public testing::Test {
 protected:
  [[nodiscard]] tensor holding(std::vector<float> const& values, dims const& shape) {
    return memory.constant(host_view(values, shape));
  }

  reference_backend device;
  context memory{device, {.device_bytes = 1 << 16}};
};

TEST_F(on_reference, views_share_memory) {
  auto const x = holding({0, 1, 2, 3, 4, 5, 6, 7}, {2, 4});
  EXPECT_THAT(memory.values_of(x.slice(1, 1, 2)), ElementsAre(1, 2, 5, 6));
  EXPECT_THAT(memory.values_of(x.permute({1, 0})[3]), ElementsAre(3, 7));
  EXPECT_THAT(memory.values_of(x.split_width(2).at(1, 1)), ElementsAre(2, 3, 6, 7));
  EXPECT_THROW(std::ignore = x.slice(0, 1, 2), std::invalid_argument);
  EXPECT_THROW(std::ignore = x.permute({1, 0}).reshape({8}), std::invalid_argument);
}

TEST_F(on_reference, an_arena_reuses_what_a_scope_gave_back_and_knows_its_peak) {
  auto const first = memory.device.unused().address;
  {
    arena::scope const temporaries{memory.device};
    EXPECT_EQ(memory.device.take(dtype::bf16, {3}).address, first);
    EXPECT_EQ(memory.device.take(dtype::fp32, {65}).address, first + 256);
  }
  EXPECT_EQ(memory.device.take(dtype::fp32, {1}).address, first);
  EXPECT_EQ(memory.device.peak_bytes(), 768);
  EXPECT_THROW(std::ignore = memory.device.take(dtype::fp32, {1 << 14}), std::length_error);
}

TEST_F(on_reference, uploads_convert_16_bit_types_exactly) {
  auto const out = memory.device.take(dtype::fp32, {4});
  auto const uploaded = [&](dtype type, std::array<std::uint16_t, 4> const& bits) {
    device.upload(out, tensor::dense(reinterpret_cast<std::uintptr_t>(bits.data()), type, {4}));
    return memory.values_of(out);
  };
  EXPECT_THAT(uploaded(dtype::fp16, {0x3c00, 0xc100, 0x0001, 0x7c00}),
              ElementsAre(1, -2.5, 0x1p-24F, INFINITY));
  EXPECT_THAT(uploaded(dtype::bf16, {0x3f80, 0xc020, 0, 0x3e20}), ElementsAre(1, -2.5, 0, 0.15625));
}

TEST_F(on_reference, a_group_norm_spans_an_image_and_a_group_after_both_biases) {
  // With the biases, the groups hold 1 and 3, 0 and 8; then 5 and 1, 2 and 0.
  auto const x = holding({0, 0, 2, 8, 4, -8, 0, -10}, {2, 1, 2, 2});
  device.group_norm(x, {x, 2, holding({1, 0}, {2}), holding({0, 0, 0, 10}, {2, 2})},
                    {norm_kind::layer, 0, holding({2, 3}, {2}), holding({0, 1}, {2})});
  EXPECT_THAT(memory.values_of(x), ElementsAre(-2, -2, 2, 4, 2, 4, -2, -2));
}

TEST_F(on_reference, a_convolution_to_half_the_size_is_centred_on_every_other_place) {
  auto const out = memory.device.take(dtype::fp32, {1, 1, 3, 1});
  device.conv3d(out, holding({1, 2, 3, 4, 5}, {1, 1, 5, 1}),
                holding({100, 10, 1}, {1, 1, 1, 3, 1}));
  EXPECT_THAT(memory.values_of(out), ElementsAre(12, 234, 450));
}

TEST_F(on_reference, a_digest_fails_on_nan_on_a_flat_output_and_on_other_bits) {
  auto const digest = [&](std::vector<float> const& values) {
    return output_digest{memory, holding(values, {2, 2})};
  };
  EXPECT_THAT(digest({1, 2, 3, 4}).check_repeats(digest({1, 2, 3, 4})), passes());
  EXPECT_THAT(digest({1, 2, NAN, 4}).check_varied(), fails_with("1 of 4 values are not finite"));
  EXPECT_THAT(digest({1, 1, 1, 1}).check_varied(), fails_with("25% unlike"));
  EXPECT_THAT(digest({1, 2, 4, 3}).check_repeats(digest({1, 2, 3, 4})), fails_with("other bits"));
  EXPECT_THAT(digest({1, 2, 3, -4}).check_repeats(digest({1, 2, 3, 4})), fails_with("other bits"));
}

TEST(agreement, nothing_that_is_not_finite_passes) {
  auto const check = [](std::vector<float> const& values, std::vector<float> const& reference) {
    return check_against_reference(values, reference, 0.1);
  };
  EXPECT_THAT(check({3, 4.4F}, {3, 4}), passes());
  EXPECT_THAT(check({3, 4.6F}, {3, 4}), fails_with("0.12"));
  EXPECT_THAT(check({3, NAN}, {3, 4}), fails_with("nan"));
  EXPECT_THAT(check({3, 4}, {3, INFINITY}), fails_with("nan"));
  EXPECT_THAT(check({0, 0}, {0, 0}), fails_with("nan"));
}

TEST(dry_backend, counts_flops_and_names_a_wrong_operand) {
  dry_backend counter;
  auto const of = [](dims const& shape) { return tensor::dense(0, dtype::bf16, shape); };
  counter.linear(of({5, 7}), of({5, 3}), {of({7, 3})}, activation::none);
  EXPECT_EQ(counter.take_flops(), 2 * 5 * 7 * 3);
  EXPECT_THAT(
      [&] {
        counter.linear(of({5, 7}), of({5, 3}), {of({3, 7})}, activation::none);
      },
      ThrowsMessage<std::invalid_argument>(HasSubstr("matrix is bf16[3, 7], where bf16[7, 3]")));
}

TEST(dry_backend, takes_a_convolution_that_halves_both_sides_and_no_other_size) {
  dry_backend counter;
  auto const of = [](dims const& shape) { return tensor::dense(0, dtype::bf16, shape); };
  auto const convolve_to = [&](dims const& out) {
    counter.conv3d(of(out), of({1, 7, 8, 2}), of({5, 1, 3, 3, 2}));
  };
  convolve_to({1, 4, 4, 5});
  EXPECT_EQ(counter.take_flops(), 2 * 4 * 4 * 5 * 3 * 3 * 2);
  EXPECT_THROW(convolve_to({1, 3, 4, 5}), std::invalid_argument);
  EXPECT_THROW(convolve_to({1, 7, 4, 5}), std::invalid_argument);
}

}  // namespace
}  // namespace perflane::ops
