// The passes of training, but for attention.

#include "ops/reference/training.hpp"

#include <vector>

#include "ops/reference/elements.hpp"

namespace perflane::ops {
namespace {

float activation_derivative(float x, activation kind) {
  if (kind == activation::relu) {
    return x > 0 ? 1.0F : 0.0F;
  }
  float const gain = std::sqrt(2 / std::numbers::pi_v<float>);
  float const tanh = std::tanh(gain * (x + 0.044715F * x * x * x));
  return 0.5F * (1 + tanh + x * (1 - tanh * tanh) * gain * (1 + 3 * 0.044715F * x * x));
}

std::vector<float> in_row_major_order(tensor const& matrix) {
  std::vector<float> values;
  values.reserve(matrix.size());
  for (std::int64_t r = 0; r < matrix.shape[0]; ++r) {
    for (std::int64_t c = 0; c < matrix.width(); ++c) {
      values.push_back(matrix.data<float>()[r * matrix.strides[0] + c * matrix.strides[1]]);
    }
  }
  return values;
}

void gemm_2d(tensor const& out, gemm_inputs const& in) {
  auto const left = in_row_major_order(in.left);
  auto const right = in_row_major_order(transposed(in.right));
  auto const k = static_cast<std::size_t>(in.left.width());
  for (std::int64_t m = 0; m < out.shape[0]; ++m) {
    for (std::size_t n = 0; float& value : reference::row(out, m)) {
      value = in.factor * reference::dot({&left[m * k], k}, {&right[n * k], k}) +
              (in.bias ? reference::element(in.bias)[n] : 0.0F) + (in.accumulate ? value : 0.0F);
      ++n;
    }
  }
}

}  // namespace

void reference_training::gemm(tensor const& out, gemm_inputs const& in) {
  if (out.shape.rank() == 2) {
    gemm_2d(out, in);
    return;
  }
  for (std::int64_t b = 0; b < out.shape[0]; ++b) {
    gemm_2d(out[b], {in.left[b], in.right[b], in.bias, in.factor, in.accumulate});
  }
}

void reference_training::sum_rows(tensor const& sums, tensor const& x) {
  for (std::int64_t r = 0; r < x.shape[0]; ++r) {
    reference::add_multiple(reference::row(sums), 1, reference::row(x, r));
  }
}

void reference_training::scatter_add(tensor const& table, tensor const& x, tensor const& ids) {
  for (std::int64_t r = 0; auto const id : reference::integers(ids)) {
    reference::add_multiple(reference::row(table, id), 1, reference::row(x, r++));
  }
}

void reference_training::norm_backward(norm_gradients const& out, tensor const& x, norm const& how,
                                       tensor const& gradient) {
  auto const width = static_cast<float>(x.width());
  std::vector<float> centred(x.width());
  std::vector<float> scaled(x.width());  // The gradient before the norm's scale.
  for (std::int64_t r = 0; r < x.shape[0]; ++r) {
    auto const values = reference::row(x, r);
    auto const upstream = reference::row(gradient, r);
    float const mean = std::reduce(values.begin(), values.end()) / width;
    std::ranges::transform(values, centred.begin(), [&](float value) { return value - mean; });
    std::ranges::transform(upstream, reference::row(how.scale), scaled.begin(), std::multiplies{});
    float const variance = reference::dot(centred, centred) / width + how.epsilon;
    float const along_mean = std::reduce(scaled.begin(), scaled.end()) / width;
    float const along_row = reference::dot(scaled, centred) / width / variance;
    for (std::int64_t c = 0; c < x.width(); ++c) {
      *reference::element(out.input, r, c) +=
          (scaled[c] - along_mean - along_row * centred[c]) / std::sqrt(variance);
      if (out.scale) {
        *reference::element(out.scale, c) += upstream[c] * centred[c] / std::sqrt(variance);
      }
    }
  }
  if (out.shift) {
    sum_rows(out.shift, gradient);
  }
}

void reference_training::activate(tensor const& out, tensor const& x, activation kind) {
  std::ranges::transform(reference::floats(x), reference::element(out),
                         [&](float value) { return reference::activate(value, kind); });
}

void reference_training::activate_backward(tensor const& gradient, tensor const& x,
                                           activation kind) {
  std::ranges::transform(
      reference::floats(gradient), reference::floats(x), reference::element(gradient),
      [&](float upstream, float value) { return upstream * activation_derivative(value, kind); });
}

void reference_training::cross_entropy(tensor const& losses, tensor const& logits,
                                       loss_targets const& targets) {
  auto const count = static_cast<float>(reference::integers(targets.count)[0]);
  for (std::int64_t r = 0; r < logits.shape[0]; ++r) {
    auto const scores = reference::row(logits, r);
    auto const target = reference::integers(targets.tokens)[r];
    if (target == no_target) {
      *reference::element(losses, r) = 0;
      std::ranges::fill(scores, 0.0F);
      continue;
    }
    *reference::element(losses, r) = (reference::log_sum_exp(scores) - scores[target]) / count;
    reference::softmax(scores);
    scores[target] -= 1;
    for (float& score : scores) {
      score *= *reference::element(targets.loss_scale) / count;
    }
  }
}

}  // namespace perflane::ops
