// The optimizer, and the forms in which training holds weights.

#include "ops/nf4.hpp"
#include "ops/reference/elements.hpp"
#include "ops/reference/training.hpp"

namespace perflane::ops {

void reference_training::adamw_step(optimizer_state const& state, adamw const& how) {
  auto& progress = *state.progress.data<optimizer_progress>();
  auto const gradients = reference::floats(state.gradients);
  if (how.scales_loss &&
      !std::ranges::all_of(gradients, [](float value) { return std::isfinite(value); })) {
    progress.found_inf = 1;
  } else {
    adamw_update const apply{how, progress};
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      apply(reference::element(state.weights)[i], reference::element(state.exp_avg)[i],
            reference::element(state.exp_avg_sq)[i], gradients[i]);
    }
    cast(state.cast_weights, state.weights.slice(0, 0, state.cast_weights.size()));
  }
  std::ranges::fill(gradients, 0.0F);
  progress.advance(how);
}

void reference_training::cast(tensor const& out, tensor const& x) {
  std::ranges::copy(reference::floats(x), reference::element(out));
}

void reference_training::quantise_nf4(tensor const& blocks, tensor const& x) {
  for (std::int64_t b = 0; b < blocks.shape[0]; ++b) {
    blocks.data<nf4_block>()[b] = nf4_block::of(reference::element(x) + b * nf4_block::size);
  }
}

void reference_training::dequantise_nf4(tensor const& out, tensor const& blocks) {
  auto* value = reference::element(out);
  for (auto const& block : std::span(blocks.data<nf4_block const>(), blocks.shape[0])) {
    for (auto const word : block.codes) {
      for (unsigned place = 0; place < nf4_block::codes_in_word; ++place) {
        *value++ = block.scale * nf4_level(nf4_block::code_in(word, place));
      }
    }
  }
}

}  // namespace perflane::ops
