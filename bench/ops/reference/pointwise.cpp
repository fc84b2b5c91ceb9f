#include "ops/reference/elements.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::ops {

void reference_backend::copy(tensor const& out, tensor const& x) {
  auto* const to = reference::element(out);
  auto const* const from = reference::element(x);
  for (std::int64_t i = 0, count = out.size(); i < count; ++i) {
    to[reference::offset_of(out, i)] = from[reference::offset_of(x, i)];
  }
}

void reference_backend::weighted_sum(tensor const& out, std::span<weighted const> terms) {
  for (std::int64_t i = 0, count = out.size(); i < count; ++i) {
    float sum = 0.0F;
    for (auto const& term : terms) {
      sum += static_cast<float>(term.weight) * reference::element(term.values)[i];
    }
    reference::element(out)[i] = sum;
  }
}

void reference_backend::gather(tensor const& out, tensor const& table, tensor const& ids) {
  for (std::int64_t r = 0; r < ids.size(); ++r) {
    copy(out[r], table[ids.data<std::int32_t>()[r]]);
  }
}

void reference_backend::glu(tensor const& out, tensor const& x, activation kind) {
  for (std::int64_t r = 0; r < out.shape[0]; ++r) {
    std::ranges::transform(
        reference::row(x, r, 0), reference::row(x, r, 1), reference::element(out, r),
        [&](float gate_proj, float value) { return reference::activate(gate_proj, kind) * value; });
  }
}

}  // namespace perflane::ops
