#include "models/training/adapters.hpp"

#include <cmath>

namespace perflane::models {

std::vector<layer_adapters> load_adapters(ops::context& context, decoder_shape const& shape,
                                          weight_source const& source, std::int64_t rank) {
  auto const stacked = [&](weight_loader const& load, std::initializer_list<char const*> parts,
                           std::int64_t inputs, std::int64_t outputs) {
    adapter const made{context.device.take(dtype::fp32, {std::ssize(parts) * rank, inputs}),
                       context.device.take(dtype::fp32, {std::ssize(parts), outputs, rank})};
    float const bound = 1 / std::sqrt(static_cast<float>(inputs));
    for (std::int64_t i = 0; auto const* const part : parts) {
      load.in(part).fill(made.a.slice(0, i * rank, rank),
                         {"lora_A.weight", {rank, inputs}, 0.0F, bound});
      load.in(part).fill(made.b[i++], {"lora_B.weight", {outputs, rank}});
    }
    return made;
  };
  auto const queries = shape.num_heads * shape.head_dim;
  std::vector<layer_adapters> layers;
  for (std::int64_t i = 0; i < shape.num_layers; ++i) {
    auto const load = weight_loader{context, source, dtype::fp32}.in("layers", i);
    layers.push_back({stacked(load, {"q", "k", "v"}, shape.hidden_size, queries),
                      stacked(load, {"out"}, queries, shape.hidden_size)});
  }
  return layers;
}

}  // namespace perflane::models
