#include "ops/dry/dry_backend.hpp"
#include "ops/dry/expect.hpp"

namespace perflane::ops {
namespace {

void expect_routing(routing const& chosen, std::int64_t rows, std::int64_t experts) {
  auto const top_k = chosen.experts.width();
  require(top_k <= experts && experts <= max_experts,
          "there are too many experts, or top_k exceeds them");
  dry::expect_dense("the chosen experts", chosen.experts, dtype::int32, {rows, top_k});
  dry::expect_dense("the experts' probabilities", chosen.probs, dtype::fp32, {rows, top_k});
  dry::expect_dense("the experts' counts", chosen.counts, dtype::int32, {experts});
  dry::expect_dense("the experts' members", chosen.members, dtype::int32, {experts, rows});
}

}  // namespace

void dry_backend::route(routing const& out, tensor const& visits, tensor const& logits) {
  dry::expect_dense("a router's logits", logits, logits.type, {logits.shape[0], logits.width()});
  dry::expect_dense("the count of visits", visits, dtype::int32, {1});
  expect_routing(out, logits.shape[0], logits.width());
}

void dry_backend::expert_linear(tensor const& out, tensor const& x, linear_weights const& weights,
                                routing const& chosen, epilogue then) {
  auto const outputs = then.outputs_for(out.width());
  auto const rows = out.shape[0];
  auto const top_k = chosen.experts.width();
  auto const experts = chosen.counts.size();
  expect_routing(chosen, rows, experts);
  dry::expect_dense("the experts' input", x, out.type,
                    {rows, x.shape[1] == 1 ? 1 : top_k, x.width()});
  dry::expect_dense("the experts' output", out, x.type, {rows, top_k, out.width()});
  dry::expect_weights(weights, x.type, {experts, outputs, x.width()});
  flops_ += 2.0 * static_cast<double>(rows * top_k * outputs) * static_cast<double>(x.width());
}

void dry_backend::mix_experts(tensor const& out, tensor const& x, tensor const& probs) {
  auto const rows = x.shape[0];
  dry::expect_dense("the experts' results", x, out.type, {rows, x.shape[1], out.width()});
  dry::expect_dense("the experts' probabilities", probs, dtype::fp32, {rows, x.shape[1]});
  dry::expect_dense("the mixture", out, x.type, {rows, x.width()});
}

}  // namespace perflane::ops
