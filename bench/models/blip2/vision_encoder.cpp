#include "models/blip2/vision_encoder.hpp"

namespace perflane::models::blip2 {

using ops::tensor;

vision_encoder::vision_encoder(ops::context& context, model_shape const& shape,
                               weight_source const& weights, dtype type)
    : context_{&context}, patch_size_{shape.patch_size} {
  auto const& stack = shape.vision;
  weight_loader const load{context, weights, type, "vision_model."};
  load_embeddings(load.in("embeddings"), shape, type);
  for (std::int64_t i = 0; i < stack.num_layers; ++i) {
    auto const own = load.in("encoder.layers", i);
    layers_.push_back(
        {.attention_norm = load_layer_norm(own, "layer_norm1", stack),
         .qkv = {context.device, type, stack, 3, stack.hidden_size},
         .out_proj = own.linear({"self_attn.projection"}, {stack.hidden_size, stack.hidden_size}),
         .mlp_norm = load_layer_norm(own, "layer_norm2", stack),
         .mlp = {own, stack, "mlp.fc1", "mlp.fc2"}});
    layers_.back().qkv.fill(own, "self_attn.qkv", 0, 3);
  }
  final_norm_ = load_layer_norm(load, "post_layernorm", stack);
}

void vision_encoder::load_embeddings(weight_loader const& load, model_shape const& shape,
                                     dtype type) {
  auto& memory = context_->device;
  auto const hidden_size = shape.vision.hidden_size;
  // Tensor cores want rows of 16 bytes, and a patch of 14 pixels has 588 values.
  auto const values = colours * patch_size_ * patch_size_;
  patch_filter_ = {memory.take(type, {hidden_size, (values + 7) / 8 * 8}),
                   memory.take(type, {hidden_size})};
  context_->ops.fill_bytes(patch_filter_.matrix, 0);
  load.fill_matrix(patch_filter_.matrix.slice(1, 0, values), "patch_embedding",
                   {hidden_size, colours, patch_size_, patch_size_});
  load.fill_bias(patch_filter_.bias, "patch_embedding");

  class_token_ = memory.take(type, {1, hidden_size});
  positions_ = memory.take(type, {shape.image_tokens(), hidden_size});
  load.fill(class_token_, {"class_embedding", {1, 1, hidden_size}, 0.0F, 1.0F});
  load.fill(positions_, {"position_embedding", {1, shape.image_tokens(), hidden_size}, 0.0F, 1.0F});
}

/// Embeds the class token and the patches. Patches do not overlap, so the convolution is one matrix
/// product.
void vision_encoder::embed(tensor const& out, tensor const& pixels) const {
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  auto const images = pixels.shape[0];
  auto const side = pixels.width() / patch_size_;
  auto const patches =
      context_->device.take(out.type, {side, side, images, patch_filter_.matrix.width()});
  ops.fill_bytes(patches, 0);
  ops.copy(patches.slice(3, 0, colours * patch_size_ * patch_size_)
               .split_width(colours)
               .split_width(patch_size_),
           pixels.reshape({images, colours, side, patch_size_, side, patch_size_})
               .permute({2, 4, 0, 1, 3, 5}));
  ops.copy(out.slice(0, 0, 1), for_each_image(class_token_, images));
  ops.linear(out.slice(0, 1, side * side).rows(), patches.rows(), patch_filter_,
             ops::activation::none);
}

void vision_encoder::encode(tensor const& out, tensor const& pixels) const {
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  // All three are [tokens, images, hidden_size]. Each add_norm first adds the last branch to x.
  auto const x = context_->device.take(out.type, out.shape);
  auto const normed = context_->device.take(out.type, out.shape);
  auto const branch = context_->device.take(out.type, out.shape);

  embed(x, pixels);
  ops.copy(branch, for_each_image(positions_, pixels.shape[0]));
  ops::residual const residual{.x = x, .branch = branch};
  for (auto const& own : layers_) {
    ops::arena::scope const projections{context_->device};
    ops.add_norm(normed, x, residual, own.attention_norm);
    auto const qkv = own.qkv.apply(*context_, normed);  // [tokens, images * num_heads, 3, head_dim]
    attend(*context_, branch, qkv, qkv, own.out_proj);
    ops.add_norm(normed, x, residual, own.mlp_norm);
    own.mlp.apply(*context_, branch, normed);
  }
  ops.add_norm(out, {}, residual, final_norm_);
}

}  // namespace perflane::models::blip2
