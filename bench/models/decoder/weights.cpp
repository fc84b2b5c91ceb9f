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

layer_stack stack_of(std::int64_t inputs, std::initializer_list<named_rows> layers) {
  layer_stack stack;
  for (auto const& [layer, outputs] : layers) {
    stack.parts.push_back({layer, {outputs, inputs}});
  }
  return stack;
}

struct part_loader {
  [[nodiscard]] ops::norm norm(weight_loader const& load, std::string const& name) const {
    return load.norm(name, shape.norm, shape.width, shape.epsilon);
  }

  /// Only one matrix at a time is ever held in more than 4 bits.
  [[nodiscard]] ops::linear_weights layer_linear(weight_loader const& load,
                                                 layer_stack const& stack, bool biased) const {
    if (!types.nf4_layers) {
      return load.linear(stack, biased);
    }
    auto& memory = context.device;
    auto const matrix = stack.matrix_shape();
    ops::linear_weights const packed{memory.take(dtype::int8, ops::nf4_shape(matrix.product())),
                                     biased ? memory.take(types.type, {matrix[0]}) : tensor{}};
    ops::arena::scope const temporaries{memory};
    auto const unrounded = memory.take(types.type, matrix);
    load.fill_stack({unrounded, packed.bias}, stack);
    context.ops.training().quantise_nf4(packed.matrix, unrounded);
    return packed;
  }

  [[nodiscard]] ops::expert_weights experts(weight_loader const& load,
                                            layer_stack const& stack) const {
    auto& memory = context.device;
    auto const matrix = stack.matrix_shape();
    ops::expert_weights const all{
        memory.take(types.int8_experts ? dtype::int8 : types.type,
                    {shape.experts, matrix[0], matrix[1]}),
        types.int8_experts ? memory.take(dtype::fp32, {shape.experts, matrix[0]}) : tensor{}};
    ops::arena::scope const temporaries{memory};
    auto const unrounded = all.scales ? memory.take(types.type, matrix) : tensor{};
    for (std::int64_t i = 0; i < shape.experts; ++i) {
      load.in("experts", i).fill_stack({all.scales ? unrounded : all.matrices[i]}, stack);
      if (all.scales) {
        context.ops.quantise_rows(all.matrices[i], all.scales[i], unrounded);
      }
    }
    return all;
  }

  void add_network(weight_loader const& load, decoder_layer& layer) const {
    if (shape.experts > 0) {
      auto const mixture = load.in("block_sparse_moe");
      layer.router = mixture.linear(stack_of(shape.width, {{"gate", shape.experts}}), false);
      layer.experts_up =
          experts(mixture, stack_of(shape.width, {{"w1", shape.hidden}, {"w3", shape.hidden}}));
      layer.experts_down = experts(mixture, stack_of(shape.hidden, {{"w2", shape.width}}));
      return;
    }
    named_rows const gate{"mlp.gate_proj", shape.hidden};
    named_rows const up{names.up, shape.hidden};
    layer.up = layer_linear(
        load, shape.gated ? stack_of(shape.width, {gate, up}) : stack_of(shape.width, {up}),
        shape.network_bias);
    layer.down =
        layer_linear(load, stack_of(shape.hidden, {{names.down, shape.width}}), shape.network_bias);
  }

  [[nodiscard]] decoder_layer layer(weight_loader const& load) const {
    auto const queries = shape.heads * shape.head_width;
    auto const keys = shape.kv_heads * shape.head_width;
    decoder_layer loaded{
        .attention_norm = norm(load, names.attention_norm),
        .qkv = layer_linear(
            load.in("self_attn"),
            stack_of(shape.width, {{"q_proj", queries}, {"k_proj", keys}, {"v_proj", keys}}),
            shape.attention_bias),
        .attention_out = layer_linear(load, stack_of(queries, {{names.attention_out, shape.width}}),
                                      shape.attention_bias),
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
  head = shape.tied_head
             ? ops::linear_weights{embedding}
             : root.linear(stack_of(shape.width, {{"lm_head", shape.vocabulary}}), false);
  if (shape.head_bias) {
    head.bias = context.device.take(types.type, {shape.vocabulary});
    root.fill_bias(head.bias, "lm_head");
  }
}

}  // namespace perflane::models
