#include <vector>

#include "ops/reference/elements.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::ops {

void reference_backend::append_to_cache(kv_cache const& cache, tensor const& qkv,
                                        token_places const& places, qk_transform const& how) {
  auto const transform = [&](tensor const& heads, norm const& own, std::int64_t position) {
    for (std::int64_t head = 0; head < heads.shape[0]; ++head) {
      auto const one = heads.slice(0, head, 1);
      add_norm(one, {}, {.x = one}, own);
      reference::apply_rope(reference::row(heads, head), how.cos_sin, position);
    }
  };
  auto const num_kv_heads = cache.keys.shape[1];
  auto const heads = qkv.shape[1] - 2 * num_kv_heads;
  for (std::int64_t r = 0; r < qkv.shape[0]; ++r) {
    auto const slot = reference::integers(places.slots)[r];
    auto const position = reference::integers(places.positions)[r];
    if (slot == padding_slot) {
      continue;
    }
    transform(qkv[r].slice(0, 0, heads), how.q_norm, position);
    auto const keys = cache.keys[slot].at(1, position);
    copy(keys, qkv[r].slice(0, heads, num_kv_heads));
    copy(cache.values[slot].at(1, position), qkv[r].slice(0, heads + num_kv_heads, num_kv_heads));
    transform(keys, how.k_norm, position);
  }
}

void reference_backend::attend_to_cache(tensor const& out, cached_attention const& in) {
  auto const heads = out.shape[1];
  auto const sharing = heads / in.cache.keys.shape[1];
  for (auto const& run : in.places.long_runs) {
    auto const stated = in.places.slice(run.first_row, run.count);
    for (std::int64_t i = 0; i < run.count; ++i) {
      require(reference::integers(stated.slots)[i] == run.slot &&
                  reference::integers(stated.positions)[i] == run.first_position + i,
              "a long run differs from its rows' places");
    }
  }
  fill_bytes(out, 0);
  for (std::int64_t r = 0; r < out.shape[0]; ++r) {
    auto const slot = reference::integers(in.places.slots)[r];
    std::int64_t const position = reference::integers(in.places.positions)[r];
    auto const seen = in.window > 0 ? std::min(in.window, position + 1) : position + 1;
    for (std::int64_t head = 0; head < heads && slot != padding_slot; ++head) {
      auto const cached = [&](tensor const& half, std::int64_t behind) {
        return reference::row(half, slot, head / sharing, position - behind);
      };
      std::vector<float> scores(seen);
      for (std::int64_t behind = 0; behind < seen; ++behind) {
        scores[behind] = in.scale * reference::dot(reference::row(in.query, r, head),
                                                   cached(in.cache.keys, behind)) +
                         (in.bias ? *reference::element(in.bias, behind, head) : 0.0F);
      }
      if (in.sinks) {
        scores.push_back(*reference::element(in.sinks, head));
      }
      reference::softmax(scores);
      for (std::int64_t behind = 0; behind < seen; ++behind) {
        reference::add_multiple(reference::row(out, r, head), scores[behind],
                                cached(in.cache.values, behind));
      }
    }
  }
}

void reference_backend::argmax_sample(tensor const& tokens, tensor const& output_ids,
                                      token_places const& places, tensor const& logits) {
  for (std::int64_t r = 0; r < tokens.size(); ++r) {
    auto const scores = reference::row(logits, r);
    auto const best = static_cast<std::int32_t>(std::ranges::max_element(scores) - scores.begin());
    bool const finite = std::ranges::all_of(scores, [](float x) { return std::isfinite(x); });
    auto const position = ++reference::integers(places.positions)[r];
    require(position < output_ids.width(), "the output ids are full");
    reference::integers(tokens)[r] = best;
    reference::integers(output_ids[reference::integers(places.slots)[r]])[position] =
        finite ? best : no_token;
  }
}

}  // namespace perflane::ops
