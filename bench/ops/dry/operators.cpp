#include <stdexcept>
#include <utility>

#include "ops/dry/dry_backend.hpp"
#include "ops/dry/expect.hpp"

namespace perflane::ops {

using dry::expect;
using dry::expect_if_present;
using dry::packing;

double dry_backend::take_flops() noexcept { return std::exchange(flops_, 0.0); }

std::uintptr_t dry_backend::allocate(placement /*where*/, std::size_t /*bytes*/) { return 0; }

void dry_backend::fill_bytes(tensor const& out, unsigned char /*byte*/) {
  expect("a filled tensor", out, out.type, out.shape, packing::dense);
}

void dry_backend::fill_seeded(tensor const& out, seeded_fill /*values*/) {
  require(static_cast<bool>(out), "an absent tensor cannot be filled");
}

void dry_backend::fetch(tensor const& out, tensor const& offloaded) {
  expect("a fetch's output", out, offloaded.type, offloaded.shape, packing::dense);
  expect("a fetch's input", offloaded, out.type, out.shape, packing::dense);
}

void dry_backend::upload(tensor const& out, tensor const& host) {
  expect("an upload", host, host.type, out.shape, packing::dense);
}

void dry_backend::download(std::span<float> /*out*/, tensor const& /*x*/) {
  throw std::logic_error{"a dry pass has no values to download"};
}

void dry_backend::download_integers(std::span<std::int32_t> /*out*/, tensor const& x) {
  download({}, x);
}

void dry_backend::linear(tensor const& out, tensor const& x, linear_weights const& weights,
                         activation after) {
  bool const is_fused = after == activation::gelu && !weights.is_quantised();
  require(after == activation::none || is_fused || out.is_dense(),
          "an activation that linear cannot fuse needs a dense output");
  auto const rows = x.shape[0];
  expect("linear's input", x, x.type, {rows, x.width()});
  expect("linear's output", out, x.type, {rows, out.width()});
  if (weights.is_quantised()) {
    dry::expect_weights(weights, x.type, {out.width(), x.width()});
  } else {
    expect("linear's matrix", weights.matrix, x.type, {out.width(), x.width()});
    expect_if_present("linear's bias", weights.bias, x.type, {out.width()});
  }
  flops_ += 2.0 * static_cast<double>(out.size()) * static_cast<double>(x.width());
}

// The separate operators then check the operands, and need the more memory.
bool dry_backend::try_fused_linear(tensor const& /*out*/, tensor const& /*x*/,
                                   linear_weights const& /*weights*/,
                                   linear_fusion const& /*fusion*/) {
  return false;
}

void dry_backend::quantise(linear_weights const& out, tensor const& x) {
  require(out.is_quantised(), "there is no format to quantise to");
  dry::expect_dense("the matrix to quantise", x, x.type, {x.shape[0], x.width()});
  dry::expect_weights(out, x.type, x.shape);
}

void dry_backend::attention(tensor const& out, attention_inputs const& in) {
  if (out.shape.rank() == 4) {
    for (auto const& operand : {in.query, in.key, in.value}) {
      require(operand.shape[0] == out.shape[0], "attention's operands differ in their batch");
    }
    for (std::int64_t i = 0; i < out.shape[0]; ++i) {
      attention(out[i], in.of_batch(i));
    }
    return;
  }
  auto const queries = out.shape[0];
  auto const heads = out.shape[1];
  auto const keys = in.key.shape[0];
  expect("attention's output", out, out.type, {queries, heads, out.width()});
  expect("attention's query", in.query, out.type, out.shape);
  expect("attention's key", in.key, out.type, {keys, heads, out.width()});
  expect("attention's value", in.value, out.type, in.key.shape);
  expect_if_present("attention's bias", in.bias, dtype::fp32, {heads, queries, keys}, packing::any);
  expect_if_present("attention's sinks", in.sinks, dtype::fp32, {heads});
  flops_ += 4.0 * static_cast<double>(keys) * static_cast<double>(out.size());
}

void dry_backend::conv3d(tensor const& out, tensor const& x, tensor const& filter) {
  auto const& taps = filter.shape;
  expect("a filter", filter, x.type, {out.width(), taps[1], taps[2], taps[3], x.width()},
         packing::dense);
  expect("a convolution's input", x, out.type,
         {out.shape[0] + taps[1] - 1, x.shape[1], x.shape[2], x.width()}, packing::dense);
  auto const side = [&](int axis) {
    return (x.shape[axis] - taps[axis + 1] % 2) / convolution_stride(out, x) + 1;
  };
  expect("a convolution's output", out, x.type, {out.shape[0], side(1), side(2), out.width()},
         packing::dense);
  flops_ += 2.0 * static_cast<double>(out.rows().shape[0]) * static_cast<double>(filter.size());
}

void dry_backend::add_norm(tensor const& out, tensor const& sum, residual const& in,
                           norm const& how) {
  for (auto const& operand : {out, sum, in.x, in.branch}) {
    expect_if_present("a norm's rows", operand.rows(), out.type, in.x.rows().shape);
  }
  for (auto const& vector : {in.adaln_gate, in.bias, how.scale, how.shift}) {
    expect_if_present("a norm's vector", vector, dtype::fp32, {out.width()});
  }
  require(in.branch || !in.adaln_gate, "a gate needs a branch");
  require(how.after != activation::exact_gelu && how.after != activation::relu,
          "a norm does not fuse this activation");
}

void dry_backend::norm_rope(tensor const& out, tensor const& x, norm const& how,
                            tensor const& cos_sin) {
  add_norm(out, {}, {.x = x}, how);
  auto const pairs = cos_sin.shape[1];
  expect("the rotations", cos_sin, dtype::fp32, {x.rows().shape[0], pairs, 2}, packing::dense);
  require(x.width() % (2 * pairs) == 0, "a row must hold whole heads");
}

void dry_backend::group_norm(tensor const& out, grouped_images const& in, norm const& how) {
  add_norm(out, {}, {.x = in.x, .bias = in.bias}, how);
  dims const shape{out.shape[0], out.shape[1], out.shape[2], out.width()};
  for (auto const& operand : {out, in.x}) {
    expect("a GroupNorm's images", operand, out.type, shape, packing::dense);
  }
  require(how.kind == norm_kind::layer && how.scale && how.shift && how.scale_offset == 0,
          "a GroupNorm is a layer norm with a plain scale and a shift");
  require(in.groups > 0 && out.width() % in.groups == 0, "the channels must make whole groups");
  if (in.image_bias) {
    expect("the images' bias", in.image_bias, out.type, {in.image_bias.shape[0], out.width()});
    require(shape[0] % in.image_bias.shape[0] == 0, "each bias must serve as many images");
  }
}

void dry_backend::copy(tensor const& out, tensor const& x) {
  expect("a copy's output", out, out.type, x.shape, packing::any);
}

void dry_backend::weighted_sum(tensor const& out, std::span<weighted const> terms) {
  require(terms.size() <= max_weighted_terms, "too many terms to combine");
  expect("a combination", out, dtype::fp32, out.shape, packing::dense);
  for (auto const& term : terms) {
    expect("a term", term.values, dtype::fp32, out.shape, packing::dense);
  }
}

void dry_backend::gather(tensor const& out, tensor const& table, tensor const& ids) {
  expect("the ids", ids, dtype::int32, {out.shape[0]});
  expect("a gathered table", table, out.type, {table.shape[0], out.width()}, packing::dense);
  expect("gathered rows", out, table.type, {ids.size(), table.width()}, packing::dense);
}

void dry_backend::glu(tensor const& out, tensor const& x, activation /*kind*/) {
  expect("a GLU's input", x, out.type, {out.shape[0], 2, out.width()}, packing::dense);
  expect("a GLU's output", out, x.type, {x.shape[0], x.width()}, packing::dense);
}

}  // namespace perflane::ops
