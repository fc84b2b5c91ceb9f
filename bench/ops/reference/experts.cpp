#include <vector>

#include "ops/reference/elements.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::ops {

void reference_backend::route(routing const& out, tensor const& visits, tensor const& logits) {
  auto const top_k = out.experts.width();
  auto const counts = reference::integers(out.counts);
  std::ranges::fill(counts, 0);
  std::vector<std::int32_t> ranked(counts.size());
  for (std::int64_t r = 0; r < logits.shape[0]; ++r) {
    auto const scores = reference::row(logits, r);
    std::iota(ranked.begin(), ranked.end(), 0);
    std::ranges::stable_sort(ranked, std::greater{}, [&](auto expert) { return scores[expert]; });
    for (std::int64_t i = 0; i < top_k; ++i) {
      auto const expert = ranked[i];
      reference::integers(out.experts[r])[i] = expert;
      reference::row(out.probs, r)[i] = scores[expert];
      reference::integers(out.members[expert])[counts[expert]++] =
          static_cast<std::int32_t>(r * top_k + i);
    }
    reference::softmax(reference::row(out.probs, r));
  }
  for (auto const count : counts) {
    reference::integers(visits)[0] += count > 0 ? 1 : 0;
  }
}

void reference_backend::expert_linear(tensor const& out, tensor const& x,
                                      expert_weights const& weights, routing const& chosen) {
  for (std::int64_t r = 0; r < out.shape[0]; ++r) {
    for (std::int64_t i = 0; i < out.shape[1]; ++i) {
      auto const expert = reference::integers(chosen.experts[r])[i];
      auto const matrix = weights.matrices[expert];
      auto const input = reference::row(x, r, i % x.shape[1]);
      for (std::int64_t n = 0; n < out.width(); ++n) {
        *reference::element(out, r, i, n) =
            weights.scales ? *reference::element(weights.scales, expert, n) *
                                 std::transform_reduce(input.begin(), input.end(),
                                                       matrix[n].data<std::int8_t>(), 0.0F)
                           : reference::dot(input, reference::row(matrix, n));
      }
    }
  }
}

void reference_backend::mix_experts(tensor const& out, tensor const& x, tensor const& probs) {
  fill_bytes(out, 0);
  for (std::int64_t r = 0; r < x.shape[0]; ++r) {
    for (std::int64_t i = 0; i < x.shape[1]; ++i) {
      for (std::int64_t c = 0; c < x.width(); ++c) {
        *reference::element(out, r, c) +=
            *reference::element(probs, r, i) * *reference::element(x, r, i, c);
      }
    }
  }
}

void reference_backend::quantise_rows(tensor const& out, tensor const& scales, tensor const& x) {
  for (std::int64_t r = 0; r < x.shape[0]; ++r) {
    auto const values = reference::row(x, r);
    auto const magnitude = [](float value) { return std::abs(value); };
    float const scale = magnitude(std::ranges::max(values, {}, magnitude)) / 127;
    *reference::element(scales, r) = scale;
    std::ranges::transform(values, out[r].data<std::int8_t>(), [&](float value) {
      return static_cast<std::int8_t>(scale == 0 ? 0 : std::lrint(value / scale));
    });
  }
}

}  // namespace perflane::ops
