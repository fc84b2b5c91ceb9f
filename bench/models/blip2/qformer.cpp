#include "models/blip2/qformer.hpp"

namespace perflane::models::blip2 {

using ops::tensor;

qformer::attention_output::attention_output(weight_loader const& load, stack_shape const& shape)
    : projection{load.linear({"output.dense"}, {shape.hidden_size, shape.hidden_size})},
      norm{load_layer_norm(load, "output.LayerNorm", shape)} {}

qformer::qformer(ops::context& context, model_shape const& shape, weight_source const& weights,
                 dtype type)
    : context_{&context},
      queries_{context.device.take(type, {shape.queries, shape.qformer.hidden_size})} {
  auto const& stack = shape.qformer;
  weight_loader const load{context, weights, type};
  load.fill(queries_, {"query_tokens", {1, shape.queries, stack.hidden_size}, 0.0F, 1.0F});
  query_norm_ = load_layer_norm(load, "qformer.layernorm", stack);
  for (std::int64_t i = 0; i < stack.num_layers; ++i) {
    auto const own = load.in("qformer.encoder.layer", i);
    layer added{.qkv = {context.device, type, stack, 3, stack.hidden_size},
                .output = {own.in("attention"), stack},
                .mlp = {own, stack, "intermediate_query.dense", "output_query.dense"},
                .mlp_norm = load_layer_norm(own, "output_query.LayerNorm", stack)};
    for (std::int64_t part = 0; auto const* const name : {"query", "key", "value"}) {
      added.qkv.fill(own.in("attention.attention"), name, part++, 1);
    }
    if (i % shape.cross_attention_period == 0) {
      added.cross = load_cross_attention(own.in("crossattention"), shape);
    }
    layers_.push_back(added);
  }
  to_language_ =
      load.linear({"language_projection"}, {shape.language.hidden_size, stack.hidden_size});
}

qformer::cross_attention qformer::load_cross_attention(weight_loader const& load,
                                                       model_shape const& shape) const {
  auto& memory = context_->device;
  cross_attention const cross{
      .query = {memory, queries_.type, shape.qformer, 1, shape.qformer.hidden_size},
      .key_and_value = {memory, queries_.type, shape.qformer, 2, shape.vision.hidden_size},
      .output = {load, shape.qformer}};
  cross.query.fill(load, "attention.query", 0, 1);
  cross.key_and_value.fill(load, "attention.key", 0, 1);
  cross.key_and_value.fill(load, "attention.value", 1, 1);
  return cross;
}

void qformer::query(tensor const& out, tensor const& image_states) const {
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  auto const learned = for_each_image(queries_, image_states.shape[1]);
  // Both are [queries, images, hidden_size]. Each add_norm first adds the last branch to x.
  auto const x = context_->device.take(out.type, learned.shape);
  auto const branch = context_->device.take(out.type, learned.shape);

  ops.copy(x, learned);
  ops.add_norm(x, {}, {.x = x}, query_norm_);
  ops::residual const residual{.x = x, .branch = branch};
  for (auto const& own : layers_) {
    ops::arena::scope const projections{context_->device};
    auto const qkv = own.qkv.apply(*context_, x);  // [queries, images * num_heads, 3, head_dim]
    attend(*context_, branch, qkv, qkv, own.output.projection);
    ops.add_norm(x, {}, residual, own.output.norm);
    if (own.cross) {
      auto const cross_queries = own.cross->query.apply(*context_, x);
      auto const cross_keys_and_values = own.cross->key_and_value.apply(*context_, image_states);
      attend(*context_, branch, cross_queries, cross_keys_and_values, own.cross->output.projection);
      ops.add_norm(x, {}, residual, own.cross->output.norm);
    }
    own.mlp.apply(*context_, branch, x);
    ops.add_norm(x, {}, residual, own.mlp_norm);
  }
  ops.linear(out.rows(), x.rows(), to_language_, ops::activation::none);
}

}  // namespace perflane::models::blip2
