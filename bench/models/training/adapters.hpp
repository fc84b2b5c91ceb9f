#pragma once

#include <vector>

#include "models/decoder/shape.hpp"
#include "models/weights/weight_source.hpp"

namespace perflane::models {

/// LoRA's two FP32 matrices for each part of a stacked linear layer. A part gains x a^T b^T.
struct adapter {
  ops::tensor a;  ///< [parts * rank, in]
  ops::tensor b;  ///< [parts, a part's outputs, rank]

  explicit operator bool() const noexcept { return static_cast<bool>(a); }
};

struct layer_adapters {
  adapter qkv;
  adapter out_proj;
};

/// Loads each layer's adapters from `layers.N.PART.lora_A.weight` and `lora_B`, where PART is q, k,
/// v or out. Seeded ones start as peft's do: b is zero, and a uniform within 1 / sqrt(in).
[[nodiscard]] std::vector<layer_adapters> load_adapters(ops::context& context,
                                                        decoder_shape const& shape,
                                                        weight_source const& source,
                                                        std::int64_t rank);

}  // namespace perflane::models
