#include "models/decoder/weights.hpp"

#include <cmath>

#include "ops/nf4.hpp"
#include "ops/training.hpp"

namespace perflane::models {
namespace {

using ops::tensor;

/// What differs between the families' checkpoints. The defaults are Llama's and Mixtral's.
struct tensor_names {
  char const* body = "model";
  char const* attention_norm = "input_layernorm";
  char const* attention_out = "self_attn.o_proj";
  char const* network_norm = "post_attention_layernorm";
  char const* up = "mlp.up_proj";
  char const* down = "mlp.down_proj";
  char const* final_norm = "norm";
};

tensor_names names_in(decoder_family family) {
  if (family == decoder_family::phi) {
    return {.attention_out = "self_attn.dense",
            .up = "mlp.fc1",
            .down = "mlp.fc2",
            .final_norm = "final_layernorm"};
  }
  if (family == decoder_family::opt) {
    return {.body = "model.decoder",
            .attention_norm = "self_attn_layer_norm",
            .attention_out = "self_attn.out_proj",
            .network_norm = "final_layer_norm",
            .up = "fc1",
            .down = "fc2",
            .final_norm = "final_layer_norm"};
  }
  return {};
}

struct named_rows {
  char const* layer;
  std::int64_t outputs;
};
using stack = std::vector<named_rows>;

std::int64_t outputs_of(stack const& parts) {
  std::int64_t outputs = 0;
  for (auto const& part : parts) {
    outputs += part.outputs;
  }
  return outputs;
}

void fill_stack(weight_loader const& load, ops::linear_weights const& out, stack const& parts) {
  std::int64_t first = 0;
  for (auto const& [layer, outputs] : parts) {
    load.fill_matrix(out.matrix.slice(0, first, outputs), layer, {outputs, out.matrix.width()});
    if (out.bias) {
      load.fill_bias(out.bias.slice(0, first, outputs), layer);
    }
    first += outputs;
  }
}

struct part_loader {
  [[nodiscard]] ops::norm norm(weight_loader const& load, std::string const& name) const {
    bool const shifts = shape.norm == ops::norm_kind::layer;
    return {.kind = shape.norm,
            .epsilon = shape.epsilon,
            .scale = load.norm_scale(name + ".weight", {shape.width}),
            .shift = shifts ? load.fp32_bias(name, shape.width) : tensor{}};
  }

  [[nodiscard]] ops::linear_weights linear(weight_loader const& load, stack const& parts,
                                           std::int64_t inputs, bool biased) const {
    auto const outputs = outputs_of(parts);
    ops::linear_weights const stacked{
        context.device.take(types.type, {outputs, inputs}),
        biased ? context.device.take(types.type, {outputs}) : tensor{}};
    fill_stack(load, stacked, parts);
    return stacked;
  }

  /// Only one matrix at a time is ever held in more than 4 bits.
  [[nodiscard]] ops::linear_weights layer_linear(weight_loader const& load, stack const& parts,
                                                 std::int64_t inputs, bool biased) const {
    if (!types.nf4_layers) {
      return linear(load, parts, inputs, biased);
    }
    auto& memory = context.device;
    auto const outputs = outputs_of(parts);
    ops::linear_weights const packed{memory.take(dtype::int8, ops::nf4_shape(outputs * inputs)),
                                     biased ? memory.take(types.type, {outputs}) : tensor{}};
    ops::arena::scope const temporaries{memory};
    auto const unrounded = memory.take(types.type, {outputs, inputs});
    fill_stack(load, {unrounded, packed.bias}, parts);
    context.ops.training().quantise_nf4(packed.matrix, unrounded);
    return packed;
  }

  [[nodiscard]] ops::expert_weights experts(weight_loader const& load, stack const& parts,
                                            std::int64_t inputs) const {
    auto& memory = context.device;
    auto const outputs = outputs_of(parts);
    ops::expert_weights const all{
        memory.take(types.int8_experts ? dtype::int8 : types.type,
                    {shape.experts, outputs, inputs}),
        types.int8_experts ? memory.take(dtype::fp32, {shape.experts, outputs}) : tensor{}};
    ops::arena::scope const temporaries{memory};
    auto const unrounded = all.scales ? memory.take(types.type, {outputs, inputs}) : tensor{};
    for (std::int64_t i = 0; i < shape.experts; ++i) {
      fill_stack(load.in("experts", i), {all.scales ? unrounded : all.matrices[i]}, parts);
      if (all.scales) {
        context.ops.quantise_rows(all.matrices[i], all.scales[i], unrounded);
      }
    }
    return all;
  }

  void add_network(weight_loader const& load, decoder_layer& layer) const {
    if (shape.experts > 0) {
      auto const mixture = load.in("block_sparse_moe");
      layer.router = linear(mixture, {{"gate", shape.experts}}, shape.width, false);
      layer.experts_up =
          experts(mixture, {{"w1", shape.hidden}, {"w3", shape.hidden}}, shape.width);
      layer.experts_down = experts(mixture, {{"w2", shape.width}}, shape.hidden);
      return;
    }
    stack up{{names.up, shape.hidden}};
    if (shape.gated) {
      up.insert(up.begin(), {"mlp.gate_proj", shape.hidden});
    }
    layer.up = layer_linear(load, up, shape.width, shape.network_bias);
    layer.down = layer_linear(load, {{names.down, shape.width}}, shape.hidden, shape.network_bias);
  }

  [[nodiscard]] decoder_layer layer(weight_loader const& load) const {
    auto const queries = shape.heads * shape.head_width;
    auto const keys = shape.kv_heads * shape.head_width;
    decoder_layer loaded{
        .attention_norm = norm(load, names.attention_norm),
        .qkv = layer_linear(load.in("self_attn"),
                            {{"q_proj", queries}, {"k_proj", keys}, {"v_proj", keys}}, shape.width,
                            shape.attention_bias),
        .attention_out =
            layer_linear(load, {{names.attention_out, shape.width}}, queries, shape.attention_bias),
        .network_norm = shape.parallel_branches ? ops::norm{} : norm(load, names.network_norm)};
    add_network(load, loaded);
    return loaded;
  }

  /// A seeded table has variance 1, unless it is also the head and must keep the logits' at 1.
  [[nodiscard]] tensor table(weight_loader const& load, char const* name, std::int64_t rows) const {
    auto const out = context.device.take(types.type, {rows, shape.width});
    load.fill_matrix(out, name, out.shape,
                     shape.tied_head ? 1.0F : std::sqrt(static_cast<float>(shape.width)));
    return out;
  }

  ops::context& context;
  decoder_shape const& shape;
  weight_types types;
  tensor_names names = names_in(shape.family);
};

}  // namespace

decoder_weights::decoder_weights(ops::context& context, decoder_shape const& shape,
                                 weight_source const& source, weight_types types) {
  part_loader const make{context, shape, types};
  weight_loader const root{context, source, types.type};
  auto const body = root.in(make.names.body);
  embedding = make.table(body, "embed_tokens", shape.vocabulary);
  if (shape.learns_positions()) {
    positions = make.table(body, "embed_positions", unused_position_rows + shape.context);
  }
  for (std::int64_t i = 0; i < shape.layers; ++i) {
    layers.push_back(make.layer(body.in("layers", i)));
  }
  final_norm = make.norm(body, make.names.final_norm);
  head = shape.tied_head ? ops::linear_weights{embedding}
                         : make.linear(root, {{"lm_head", shape.vocabulary}}, shape.width, false);
  if (shape.head_bias) {
    head.bias = context.device.take(types.type, {shape.vocabulary});
    root.fill_bias(head.bias, "lm_head");
  }
}

}  // namespace perflane::models
