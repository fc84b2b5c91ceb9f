#include <vector>

#include "ops/reference/elements.hpp"
#include "ops/reference/training.hpp"

namespace perflane::ops {
namespace {

enum qkv_part : std::int64_t { queries_part, keys_part, values_part };

/// Calls `visit(sequence, token, head)` for every query of `qkv`.
template <typename Visit>
void for_each_query(tensor const& qkv, Visit const& visit) {
  for (std::int64_t sequence = 0; sequence < qkv.shape[0]; ++sequence) {
    for (std::int64_t token = 0; token < qkv.shape[1]; ++token) {
      for (std::int64_t head = 0; head < qkv.shape[3]; ++head) {
        visit(sequence, token, head);
      }
    }
  }
}

std::vector<float> causal_scores(causal_attention const& pass, std::int64_t sequence,
                                 std::int64_t token, std::int64_t head) {
  auto const query = reference::row(pass.qkv, sequence, token, queries_part, head);
  std::vector<float> scores(token + 1);
  for (std::int64_t k = 0; k <= token; ++k) {
    scores[k] =
        pass.scale * reference::dot(query, reference::row(pass.qkv, sequence, k, keys_part, head));
  }
  return scores;
}

void rotate_queries_and_keys(tensor const& qkv, tensor const& cos_sin, float sign) {
  for_each_query(qkv, [&](auto sequence, auto token, auto head) {
    for (auto const part : {queries_part, keys_part}) {
      reference::apply_rope(reference::row(qkv, sequence, token, part, head), cos_sin, token, sign);
    }
  });
}

}  // namespace

void reference_training::rope(tensor const& qkv, tensor const& cos_sin) {
  rotate_queries_and_keys(qkv, cos_sin, 1.0F);
}

void reference_training::rope_backward(tensor const& qkv_gradient, tensor const& cos_sin) {
  rotate_queries_and_keys(qkv_gradient, cos_sin, -1.0F);
}

void reference_training::attend(causal_attention const& pass) {
  std::ranges::fill(reference::floats(pass.attended), 0.0F);
  for_each_query(pass.qkv, [&](auto sequence, auto token, auto head) {
    auto probs = causal_scores(pass, sequence, token, head);
    *reference::element(pass.logsumexp, sequence, head, token) = reference::log_sum_exp(probs);
    reference::softmax(probs);
    for (std::int64_t k = 0; k <= token; ++k) {
      reference::add_multiple(reference::row(pass.attended, sequence, token, head), probs[k],
                              reference::row(pass.qkv, sequence, k, values_part, head));
    }
  });
}

void reference_training::attend_backward(tensor const& qkv_gradient, causal_attention const& pass,
                                         tensor const& attended_gradient) {
  std::ranges::fill(reference::floats(qkv_gradient), 0.0F);
  for_each_query(pass.qkv, [&](auto sequence, auto token, auto head) {
    auto const of = [&](tensor const& qkv, qkv_part part, std::int64_t position) {
      return reference::row(qkv, sequence, position, part, head);
    };
    auto const scores = causal_scores(pass, sequence, token, head);
    auto const upstream = reference::row(attended_gradient, sequence, token, head);
    float const log_sum_exp = *reference::element(pass.logsumexp, sequence, head, token);
    float const mean =
        reference::dot(upstream, reference::row(pass.attended, sequence, token, head));
    for (std::int64_t k = 0; k <= token; ++k) {
      float const share = std::exp(scores[k] - log_sum_exp);
      float const of_score =
          pass.scale * share * (reference::dot(upstream, of(pass.qkv, values_part, k)) - mean);
      reference::add_multiple(of(qkv_gradient, values_part, k), share, upstream);
      reference::add_multiple(of(qkv_gradient, keys_part, k), of_score,
                              of(pass.qkv, queries_part, token));
      reference::add_multiple(of(qkv_gradient, queries_part, token), of_score,
                              of(pass.qkv, keys_part, k));
    }
  });
}

}  // namespace perflane::ops
