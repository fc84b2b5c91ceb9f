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
                                      linear_weights const& weights, routing const& chosen,
                                      epilogue then) {
  auto const choices_per_input = out.shape[1] / x.shape[1];
  std::vector<float> storage;
  for (std::int64_t expert = 0; auto const count : reference::integers(chosen.counts)) {
    if (count > 0) {
      auto const layer = reference::expanded(weights.of_expert(expert), storage);
      for (auto const choice : reference::integers(chosen.members[expert]).first(count)) {
        fused_row(reference::row(out.rows(), choice),
                  x.rows().slice(0, choice / choices_per_input, 1), layer, {.then = then});
      }
    }
    ++expert;
  }
}

void reference_backend::mix_experts(tensor const& out, tensor const& x, tensor const& probs) {
  for (std::int64_t r = 0; r < x.shape[0]; ++r) {
    for (std::int64_t i = 0; i < x.shape[1]; ++i) {
      for (std::int64_t c = 0; c < x.width(); ++c) {
        *reference::element(out, r, c) +=
            *reference::element(probs, r, i) * *reference::element(x, r, i, c);
      }
    }
  }
}

}  // namespace perflane::ops
