// Linear layers, attention and convolutions.

#include <vector>

#include "ops/quantisation.hpp"
#include "ops/reference/elements.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::ops {
namespace {

using reference::dot;
using reference::element;
using reference::row;

/// All output channels for a filter that is centred on one place of x.
void conv3d_at(std::span<float> out, tensor const& x, tensor const& filter, std::int64_t frame,
               std::int64_t y, std::int64_t column) {
  std::ranges::fill(out, 0.0F);
  auto const& taps = filter.shape;
  for (std::int64_t tap = 0; tap < taps[1] * taps[2] * taps[3]; ++tap) {
    auto const dt = tap / (taps[2] * taps[3]);
    auto const dy = tap / taps[3] % taps[2];
    auto const dx = tap % taps[3];
    auto const from_y = y + dy - taps[2] / 2;
    auto const from_x = column + dx - taps[3] / 2;
    if (from_y < 0 || from_y >= x.shape[1] || from_x < 0 || from_x >= x.shape[2]) {
      continue;
    }
    auto const input = row(x, frame + dt, from_y, from_x);
    auto const* weights = element(filter, 0, dt, dy, dx);
    for (std::size_t channel = 0; channel < out.size(); ++channel) {
      out[channel] += dot(input, {weights + channel * filter.strides[0], input.size()});
    }
  }
}

}  // namespace

void reference_backend::linear(tensor const& out, tensor const& x, linear_weights const& weights,
                               activation after) {
  std::vector<float> storage;
  auto const matrix = reference::expanded(weights, storage).matrix;
  for (std::int64_t n = 0; n < out.width(); ++n) {
    auto const factors = row(matrix, n);
    float const bias = weights.bias ? *element(weights.bias, n) : 0.0F;
    for (std::int64_t m = 0; m < out.shape[0]; ++m) {
      *element(out, m, n) = reference::activate(dot(row(x, m), factors) + bias, after);
    }
  }
}

// Like a GPU it fuses only a few rows, so that a model's tests take both of its paths.
bool reference_backend::try_fused_linear(tensor const& out, tensor const& x,
                                         linear_weights const& weights,
                                         linear_fusion const& fusion) {
  constexpr std::int64_t max_fused_rows = 32;
  if (x.shape[0] > (fusion.before.kind == norm_kind::none ? max_fused_rows : 1)) {
    return false;
  }
  std::vector<float> storage;
  auto const layer = reference::expanded(weights, storage);
  for (std::int64_t r = 0; r < x.shape[0]; ++r) {
    fused_row(row(out, r), x.slice(0, r, 1), layer, fusion);
  }
  return true;
}

/// A fused linear layer on `x` [1, in].
void reference_backend::fused_row(std::span<float> out, tensor const& x,
                                  linear_weights const& weights, linear_fusion const& fusion) {
  auto const [after, gate] = fusion.then;
  std::vector<float> normed(x.width());
  std::vector<float> sums(weights.matrix.shape[0]);
  add_norm(host_view(normed, x.shape), {}, {.x = x}, fusion.before);
  linear(host_view(sums, {1, std::ssize(sums)}), host_view(normed, x.shape), weights,
         activation::none);
  for (std::size_t i = 0; i < out.size(); ++i) {
    float const result = gate == gating::clamped_swiglu
                             ? clamped_swiglu_of(sums[2 * i], sums[2 * i + 1])
                             : reference::activate(sums[i], after) *
                                   (gate == gating::glu ? sums[out.size() + i] : 1.0F);
    out[i] = (fusion.accumulates ? out[i] : 0.0F) + result;
  }
}

void reference_backend::quantise(linear_weights const& out, tensor const& x) {
  stored_rows const stored{out};
  if (is_four_bit(out.format)) {
    for (std::int64_t i = 0; i < x.size() / four_bit_block; ++i) {
      stored.store_block(i, element(x));
    }
    return;
  }
  for (std::int64_t r = 0; r < x.shape[0]; ++r) {
    stored.row_scale(r) = magnitude_of(std::ranges::max(row(x, r), {}, magnitude_of)) / 127;
    for (std::int64_t k = 0; k < x.width(); ++k) {
      stored.store_int8(r, k, *element(x, r, k));
    }
  }
}

void reference_backend::attention(tensor const& out, attention_inputs const& in) {
  if (out.shape.rank() == 4) {
    for (std::int64_t i = 0; i < out.shape[0]; ++i) {
      reference_backend::attention(out[i], in.of_batch(i));
    }
    return;
  }
  auto const keys = in.key.shape[0];
  std::vector<float> scores(keys + (in.sinks ? 1 : 0));
  for (std::int64_t q = 0; q < out.shape[0]; ++q) {
    for (std::int64_t head = 0; head < out.shape[1]; ++head) {
      for (std::int64_t k = 0; k < keys; ++k) {
        scores[k] = in.scale * dot(row(in.query, q, head), row(in.key, k, head)) +
                    (in.bias ? *element(in.bias, head, q, k) : 0.0F);
      }
      if (in.sinks) {
        scores.back() = *element(in.sinks, head);
      }
      reference::softmax(scores);
      auto const attended = row(out, q, head);
      std::ranges::fill(attended, 0.0F);
      for (std::int64_t k = 0; k < keys; ++k) {
        std::ranges::transform(attended, row(in.value, k, head), attended.begin(),
                               [&](float sum, float value) { return sum + scores[k] * value; });
      }
    }
  }
}

void reference_backend::conv3d(tensor const& out, tensor const& x, tensor const& filter) {
  auto const stride = convolution_stride(out, x);
  for (std::int64_t frame = 0; frame < out.shape[0]; ++frame) {
    for (std::int64_t y = 0; y < out.shape[1]; ++y) {
      for (std::int64_t column = 0; column < out.shape[2]; ++column) {
        conv3d_at(row(out, frame, y, column), x, filter, frame, stride * y, stride * column);
      }
    }
  }
}

}  // namespace perflane::ops
