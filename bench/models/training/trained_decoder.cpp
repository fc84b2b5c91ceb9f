#include "models/training/trained_decoder.hpp"

namespace perflane::models {

using ops::tensor;

trained_decoder::trained_decoder(ops::context& context, decoder_shape const& shape,
                                 parameters const& weights, training_recipe const& recipe)
    : context_{&context},
      training_{&context.ops.training()},
      weights_{&weights},
      shape_{shape},
      recipe_{recipe},
      linear_{context, weights, recipe.alpha / static_cast<float>(recipe.rank)},
      final_norm_{place_norm(weights.base().final_norm)},
      head_{weights.base().lm_head, final_norm_.output},
      logits_{take_rows(shape.vocab_size)} {
  ops::require(recipe.tokens <= shape.max_positions,
               "a sequence is longer than the model's context");
  for (std::int64_t i = 0; i < shape.num_layers; ++i) {
    layers_.push_back(place_layer(weights.base().layers[i], weights.adapters()[i]));
  }
  if (shape.learns_positions()) {
    std::vector<std::int32_t> rows(recipe.rows());
    for (std::int64_t r = 0; r < recipe.rows(); ++r) {
      rows[r] = static_cast<std::int32_t>(unused_position_rows + r % recipe.tokens);
    }
    position_rows_ = context.constant(ops::host_view(rows));
  } else {
    cos_sin_ = context.constant({recipe.tokens, shape.rope.pairs, 2},
                                [&] { return rope_table(shape.rope, recipe.tokens); });
  }
}

tensor trained_decoder::take_rows(std::int64_t width) const {
  return context_->device.take(recipe_.type, {recipe_.rows(), width});
}

trained_decoder::norm_site trained_decoder::place_norm(ops::norm const& how) const {
  return {how, take_rows(shape_.hidden_size), take_rows(shape_.hidden_size)};
}

trained_decoder::layer_sites trained_decoder::place_layer(decoder_layer const& layer,
                                                          layer_adapters const& adapters) const {
  auto const adapted = [&](ops::linear_weights const& weights, tensor const& input,
                           adapter const& lora) {
    return linear_site{weights, input, lora, lora ? take_rows(lora.a.shape[0]) : tensor{}};
  };
  auto const batch = recipe_.batch;
  auto const tokens = recipe_.tokens;
  auto const attended = take_rows(shape_.num_heads * shape_.head_dim);
  auto const first_norm = place_norm(layer.attention_norm);
  auto const second_norm = shape_.parallel_residual ? norm_site{} : place_norm(layer.mlp_norm);
  return {.attention_norm = first_norm,
          .qkv = adapted(layer.qkv, first_norm.output, adapters.qkv),
          .attention = {.attended =
                            attended.reshape({batch, tokens, shape_.num_heads, shape_.head_dim}),
                        .logsumexp =
                            context_->device.take(dtype::fp32, {batch, shape_.num_heads, tokens}),
                        .qkv = context_->device.take(
                            recipe_.type, {batch, tokens, 3, shape_.num_heads, shape_.head_dim}),
                        .scale = shape_.attention_scale()},
          .out_proj = adapted(layer.out_proj, attended, adapters.out_proj),
          .mlp_norm = second_norm,
          .up = {layer.up, (shape_.parallel_residual ? first_norm : second_norm).output},
          .intermediate = take_rows(shape_.intermediate_size),
          .down = layer.down};
}

void trained_decoder::forward(tensor const& losses, tensor const& tokens,
                              ops::loss_targets const& targets) const {
  ops::arena::scope const temporaries{context_->device};
  // Both are [batch * tokens, hidden_size]. Each norm first adds the last branch to the residual.
  auto const branch = take_rows(shape_.hidden_size);
  ops::residual residual{.x = take_rows(shape_.hidden_size)};
  auto const normalise = [&](norm_site const& site) {
    context_->ops.add_norm(site.output, site.input, residual, site.how);
    residual = {site.input, branch};
  };

  embed(residual.x, weights_->base().embedding, tokens);
  if (shape_.learns_positions()) {
    embed(branch, weights_->base().positions, position_rows_);
    residual.branch = branch;
  }
  for (auto const& layer : layers_) {
    normalise(layer.attention_norm);
    self_attention(branch, layer);
    if (!shape_.parallel_residual) {
      normalise(layer.mlp_norm);
    }
    mlp(branch, layer, shape_.parallel_residual ? write_mode::add : write_mode::replace);
  }
  normalise(final_norm_);
  linear_.forward(logits_, head_);  // [batch * tokens, vocab_size]
  training_->cross_entropy(losses, logits_, targets);
}

void trained_decoder::backward(tensor const& tokens) const {
  ops::arena::scope const temporaries{context_->device};
  // The gradients of the residual stream and of a norm's output: [batch * tokens, hidden_size].
  auto const residual = take_rows(shape_.hidden_size);
  auto const normed = take_rows(shape_.hidden_size);

  context_->ops.fill_bytes(residual, 0);
  linear_.backward(normed, head_, logits_);
  norm_backward(residual, final_norm_, normed);
  for (auto i = layers_.size(); i-- > 0;) {
    auto const& layer = layers_[i];
    mlp_backward(normed, layer, residual);
    if (!shape_.parallel_residual) {
      norm_backward(residual, layer.mlp_norm, normed);
    }
    self_attention_backward(normed, layer, residual,
                            shape_.parallel_residual ? write_mode::add : write_mode::replace);
    norm_backward(residual, layer.attention_norm, normed);
  }
  if (auto const table = weights_->gradient_of(weights_->base().embedding)) {
    training_->scatter_add(table, residual, tokens);
  }
  if (auto const table = weights_->gradient_of(weights_->base().positions)) {
    training_->scatter_add(table, residual, position_rows_);
  }
}

void trained_decoder::embed(tensor const& out, tensor const& table, tensor const& ids) const {
  ops::arena::scope const temporaries{context_->device};
  context_->ops.gather(out, weights_->usable(table), ids);
}

void trained_decoder::norm_backward(tensor const& out, norm_site const& site,
                                    tensor const& gradient) const {
  training_->norm_backward(
      {out, weights_->gradient_of(site.how.scale), weights_->gradient_of(site.how.shift)},
      site.input, site.how, gradient);
}

void trained_decoder::self_attention(tensor const& out, layer_sites const& layer) const {
  auto const& qkv = layer.attention.qkv;
  linear_.forward(qkv.reshape({recipe_.rows(), qkv.size() / recipe_.rows()}), layer.qkv);
  if (cos_sin_) {
    training_->rope(qkv, cos_sin_);
  }
  training_->attend(layer.attention);
  linear_.forward(out, layer.out_proj);
}

void trained_decoder::self_attention_backward(tensor const& out, layer_sites const& layer,
                                              tensor const& gradient, write_mode how) const {
  ops::arena::scope const temporaries{context_->device};
  auto const& pass = layer.attention;
  auto const attended = take_rows(shape_.num_heads * shape_.head_dim);
  auto const qkv = take_rows(3 * attended.width());
  linear_.backward(attended, layer.out_proj, gradient);
  training_->attend_backward(qkv.reshape(pass.qkv.shape), pass,
                             attended.reshape(pass.attended.shape));
  if (cos_sin_) {
    training_->rope_backward(qkv.reshape(pass.qkv.shape), cos_sin_);
  }
  linear_.backward(out, layer.qkv, qkv, how);
}

void trained_decoder::mlp(tensor const& out, layer_sites const& layer, write_mode how) const {
  ops::arena::scope const temporaries{context_->device};
  linear_site const down{layer.down, take_rows(shape_.intermediate_size)};
  linear_.forward(layer.intermediate, layer.up);  // [batch * tokens, intermediate_size]
  training_->activate(down.input, layer.intermediate, shape_.activation);
  linear_.forward(out, down, how);
}

void trained_decoder::mlp_backward(tensor const& out, layer_sites const& layer,
                                   tensor const& gradient) const {
  ops::arena::scope const temporaries{context_->device};
  auto const intermediate = take_rows(shape_.intermediate_size);
  linear_site down{layer.down};
  if (weights_->gradient_of(layer.down.matrix)) {
    down.input = take_rows(shape_.intermediate_size);
    training_->activate(down.input, layer.intermediate, shape_.activation);
  }
  linear_.backward(intermediate, down, gradient);
  training_->activate_backward(intermediate, layer.intermediate, shape_.activation);
  linear_.backward(out, layer.up, intermediate);
}

}  // namespace perflane::models
