#include "ops/dry/training.hpp"

#include "ops/dry/expect.hpp"
#include "ops/nf4.hpp"

namespace perflane::ops {
namespace {

void expect_either_way(char const* name, tensor const& matrix, dtype type, dims const& shape) {
  dry::expect(name, matrix, type, shape, dry::packing::any);
  auto const last = shape.rank() - 1;
  require(matrix.strides[last] == 1 || matrix.strides[last - 1] == 1,
          "a matrix needs dense rows or dense columns");
}

void expect_qkv(tensor const& qkv) {
  dry::expect_dense("the queries, keys and values", qkv, qkv.type,
                    {qkv.shape[0], qkv.shape[1], 3, qkv.shape[3], qkv.width()});
}

/// The FLOPs of one product of attention, over the half of the scores that is not masked.
double expect_pass(causal_attention const& pass) {
  auto const& shape = pass.qkv.shape;
  expect_qkv(pass.qkv);
  dry::expect_dense("attention's output", pass.attended, pass.qkv.type, pass.qkv.at(2, 0).shape);
  dry::expect_dense("attention's sums", pass.logsumexp, dtype::fp32,
                    {shape[0], shape[3], shape[1]});
  return static_cast<double>(shape[1] + 1) * static_cast<double>(pass.attended.size());
}

}  // namespace

void dry_training::gemm(tensor const& out, gemm_inputs const& in) {
  auto const last = out.shape.rank() - 1;
  require(last == 1 || last == 2, "a product is a matrix or a batch of them");
  auto left = out.shape;
  auto right = out.shape;
  left[last] = right[last - 1] = in.left.width();
  expect_either_way("a product's left side", in.left, in.left.type, left);
  expect_either_way("a product's right side", in.right, in.left.type, right);
  dry::expect("a product", out, out.type == dtype::fp32 ? out.type : in.left.type, out.shape);
  dry::expect_if_present("a product's bias", in.bias, out.type, {out.width()});
  *flops_ += 2.0 * static_cast<double>(out.size()) * static_cast<double>(in.left.width());
}

void dry_training::sum_rows(tensor const& sums, tensor const& x) {
  dry::expect_dense("the rows to sum", x, x.type, {x.shape[0], x.width()});
  dry::expect_dense("the sum of rows", sums, dtype::fp32, {x.width()});
}

void dry_training::scatter_add(tensor const& table, tensor const& x, tensor const& ids) {
  dry::expect_dense("the ids", ids, dtype::int32, {x.shape[0]});
  dry::expect_dense("the rows to scatter", x, x.type, {ids.size(), table.width()});
  dry::expect_dense("a table's gradient", table, dtype::fp32, {table.shape[0], x.width()});
}

void dry_training::norm_backward(norm_gradients const& out, tensor const& x, norm const& how,
                                 tensor const& gradient) {
  require(how.kind == norm_kind::layer && how.scale_offset == 0 && how.after == activation::none,
          "only a plain layer norm has a backward pass");
  for (auto const& rows : {out.input, x, gradient}) {
    dry::expect_dense("a norm's rows", rows, x.type, {x.shape[0], x.width()});
  }
  dry::expect_dense("a norm's scale", how.scale, dtype::fp32, {x.width()});
  for (auto const& vector : {out.scale, out.shift}) {
    dry::expect_if_present("a norm's gradient", vector, dtype::fp32, {x.width()});
  }
}

void dry_training::activate(tensor const& out, tensor const& x, activation kind) {
  require(kind == activation::gelu || kind == activation::relu,
          "only the tanh GELU and ReLU have a backward pass");
  dry::expect_dense("an activation's input", x, out.type, out.shape);
  dry::expect_dense("an activation's output", out, x.type, x.shape);
}

void dry_training::activate_backward(tensor const& gradient, tensor const& x, activation kind) {
  activate(gradient, x, kind);
}

void dry_training::rope(tensor const& qkv, tensor const& cos_sin) {
  expect_qkv(qkv);
  dry::expect_dense("the rotations", cos_sin, dtype::fp32, {qkv.shape[1], cos_sin.shape[1], 2});
  require(2 * cos_sin.shape[1] <= qkv.width(), "RoPE rotates more channels than a head has");
}

void dry_training::rope_backward(tensor const& qkv_gradient, tensor const& cos_sin) {
  rope(qkv_gradient, cos_sin);
}

void dry_training::attend(causal_attention const& pass) { *flops_ += 2 * expect_pass(pass); }

// Four products. Computing the scores again is a way to save memory, and does not count.
void dry_training::attend_backward(tensor const& qkv_gradient, causal_attention const& pass,
                                   tensor const& attended_gradient) {
  dry::expect_dense("attention's gradient", qkv_gradient, pass.qkv.type, pass.qkv.shape);
  dry::expect_dense("the gradient of attention's output", attended_gradient, pass.qkv.type,
                    pass.attended.shape);
  *flops_ += 4 * expect_pass(pass);
}

void dry_training::cross_entropy(tensor const& losses, tensor const& logits,
                                 loss_targets const& targets) {
  auto const rows = logits.shape[0];
  dry::expect_dense("the logits", logits, logits.type, {rows, logits.width()});
  dry::expect_dense("the losses", losses, dtype::fp32, {rows});
  dry::expect_dense("the targets", targets.tokens, dtype::int32, {rows});
  dry::expect_dense("the count of targets", targets.count, dtype::int32, {1});
  dry::expect_dense("the loss scale", targets.loss_scale, dtype::fp32, {1});
}

void dry_training::adamw_step(optimizer_state const& state, adamw const& /*how*/) {
  auto const count = state.weights.size();
  auto const rounded = state.cast_weights.size();
  for (auto const& vector : {state.weights, state.gradients, state.exp_avg, state.exp_avg_sq}) {
    dry::expect_dense("an optimizer's vector", vector, dtype::fp32, {count});
  }
  dry::expect_dense("the rounded weights", state.cast_weights, state.cast_weights.type, {rounded});
  dry::expect_dense("an optimizer's progress", state.progress, dtype::fp32,
                    {optimizer_progress::fields});
  require(count % 4 == 0 && rounded % 4 == 0 && rounded <= count,
          "an optimizer takes weights four at a time, and rounds no more than it has");
}

void dry_training::cast(tensor const& out, tensor const& x) {
  dry::expect_dense("the values to round", x, dtype::fp32, out.shape);
  dry::expect_dense("the rounded values", out, out.type, x.shape);
}

void dry_training::quantise_nf4(tensor const& blocks, tensor const& x) {
  dry::expect_dense("the values of NF4 blocks", x, x.type, x.shape);
  dry::expect_dense("NF4 blocks", blocks, dtype::int8, nf4_shape(x.size()));
}

void dry_training::dequantise_nf4(tensor const& out, tensor const& blocks) {
  quantise_nf4(blocks, out);
}

}  // namespace perflane::ops
