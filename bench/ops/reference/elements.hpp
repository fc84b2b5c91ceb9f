#pragma once

// Element access and scalar functions for the reference back end.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <vector>

#include "ops/quantisation.hpp"

namespace perflane::ops::reference {

/// The first element of an FP32 tensor at these leading indices.
template <typename... Index>
[[nodiscard]] float* element(tensor const& x, Index... indices) {
  require(x.type == dtype::fp32, "the reference back end computes only in FP32");
  std::int64_t offset = 0;
  [[maybe_unused]] int axis = 0;
  ((offset += indices * x.strides[axis++]), ...);
  return x.data<float>() + offset;
}

/// The row of an FP32 tensor at these leading indices.
template <typename... Index>
[[nodiscard]] std::span<float> row(tensor const& x, Index... indices) {
  return {element(x, indices...), static_cast<std::size_t>(x.width())};
}

/// The elements of a dense FP32 tensor.
[[nodiscard]] inline std::span<float> floats(tensor const& x) {
  return {element(x), static_cast<std::size_t>(x.size())};
}

/// The elements of a dense INT32 tensor.
[[nodiscard]] inline std::span<std::int32_t> integers(tensor const& x) {
  return {x.data<std::int32_t>(), static_cast<std::size_t>(x.size())};
}

/// The offset, in elements, of element `index` of the row-major order.
[[nodiscard]] inline std::int64_t offset_of(tensor const& x, std::int64_t index) {
  std::int64_t offset = 0;
  for (int axis = x.shape.rank() - 1; axis >= 0; index /= x.shape[axis--]) {
    offset += index % x.shape[axis] * x.strides[axis];
  }
  return offset;
}

/// Keeps several sums, since a compiler may not reorder one into vector instructions. They are
/// added in FP64, so that their order adds no rounding.
[[nodiscard]] inline float dot(std::span<float const> left, std::span<float const> right) {
  std::array<float, 16> sums{};
  for (; left.size() >= sums.size();
       left = left.subspan(sums.size()), right = right.subspan(sums.size())) {
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] += left[i] * right[i];
    }
  }
  return static_cast<float>(std::inner_product(left.begin(), left.end(), right.begin(),
                                               std::accumulate(sums.begin(), sums.end(), 0.0)));
}

inline void add_multiple(std::span<float> sums, float factor, std::span<float const> values) {
  std::ranges::transform(sums, values, sums.begin(),
                         [&](float sum, float value) { return sum + factor * value; });
}

/// The layer with a plain matrix. A quantised one is expanded into `storage`.
[[nodiscard]] inline linear_weights expanded(linear_weights const& layer,
                                             std::vector<float>& storage) {
  if (!layer.is_quantised()) {
    return layer;
  }
  stored_rows const stored{layer};
  storage.clear();
  for (std::int64_t n = 0; n < layer.matrix.shape[0]; ++n) {
    for (std::int64_t k = 0; k < stored.inputs; ++k) {
      storage.push_back(stored.at(n, k));
    }
  }
  return {host_view(storage, {layer.matrix.shape[0], stored.inputs}), layer.bias};
}

/// Rotates channel j with channel j + pairs by cos_sin[position], unless that table is absent. A
/// `sign` of -1 gives the backward pass.
inline void apply_rope(std::span<float> head, tensor const& cos_sin, std::int64_t position,
                       float sign = 1.0F) {
  auto const pairs = cos_sin ? cos_sin.shape[1] : 0;
  for (std::int64_t j = 0; j < pairs; ++j) {
    float const cosine = *element(cos_sin, position, j, 0);
    float const sine = sign * *element(cos_sin, position, j, 1);
    float const real = head[j];
    head[j] = real * cosine - head[j + pairs] * sine;
    head[j + pairs] = real * sine + head[j + pairs] * cosine;
  }
}

/// The logarithm of softmax's denominator.
[[nodiscard]] inline float log_sum_exp(std::span<float const> scores) {
  float const highest = std::ranges::max(scores);
  return highest +
         std::log(std::transform_reduce(scores.begin(), scores.end(), 0.0F, std::plus{},
                                        [&](float score) { return std::exp(score - highest); }));
}

inline void softmax(std::span<float> scores) {
  float const highest = std::ranges::max(scores);
  float total = 0.0F;
  for (float& score : scores) {
    total += score = std::exp(score - highest);
  }
  for (float& score : scores) {
    score /= total;
  }
}

[[nodiscard]] inline float activate(float x, activation kind) {
  switch (kind) {
    case activation::gelu:
      return 0.5F * x *
             (1 +
              std::tanh(std::sqrt(2 / std::numbers::pi_v<float>) * (x + 0.044715F * x * x * x)));
    case activation::exact_gelu:
      return 0.5F * x * (1 + std::erf(x / std::numbers::sqrt2_v<float>));
    case activation::relu:
      return std::max(x, 0.0F);
    case activation::silu:
      return x / (1 + std::exp(-x));
    case activation::hardtanh:
      return std::clamp(x, -1.0F, 1.0F);
    case activation::none:
      break;
  }
  return x;
}

/// The value of a residual, whose tensors are [rows, width], at one place.
[[nodiscard]] inline float value_of(residual const& in, std::int64_t r, std::int64_t c) {
  float const branch = in.branch ? *element(in.branch, r, c) : 0.0F;
  return *element(in.x, r, c) + (in.adaln_gate ? *element(in.adaln_gate, c) : 1.0F) * branch +
         (in.bias ? *element(in.bias, c) : 0.0F);
}

[[nodiscard]] inline residual as_rows(residual const& in) {
  return {in.x.rows(), in.branch.rows(), in.adaln_gate, in.bias};
}

}  // namespace perflane::ops::reference
