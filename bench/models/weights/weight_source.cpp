#include "models/weights/weight_source.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "ops/quantisation.hpp"

namespace perflane::models {

std::uint64_t seed_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (char const letter : text) {
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3U;
  }
  return hash ^ (hash >> 32U);
}

ops::seeded_fill seeded_values_of(weight_spec const& spec) {
  return {seed_of(spec.name) + spec.entry.value_or(0), spec.centre, spec.half_width};
}

void seeded_weights::fill(ops::backend& device, ops::tensor const& out,
                          weight_spec const& spec) const {
  device.fill_seeded(out, seeded_values_of(spec));
}

ops::dims layer_stack::matrix_shape() const {
  std::int64_t outputs = 0;
  for (auto const& each : parts) {
    outputs += each.stored[0];
  }
  auto const& first = parts.at(0).stored;
  return {outputs, first.product() / first[0]};
}

weight_loader::weight_loader(ops::context& context, weight_source const& source, dtype type,
                             std::string prefix)
    : context_{&context}, source_{&source}, type_{type}, prefix_{std::move(prefix)} {}

weight_loader weight_loader::in(std::string const& prefix) const {
  return {*context_, *source_, type_, prefix_ + prefix + '.'};
}

weight_loader weight_loader::in(std::string const& list, std::int64_t index) const {
  return in(fmt::format("{}.{}", list, index));
}

weight_loader weight_loader::with_type(dtype type) const {
  return {*context_, *source_, type, prefix_};
}

bool weight_loader::offers(std::string const& name) const {
  return source_->offers(prefix_ + name);
}

void weight_loader::fill(ops::tensor const& out, weight_spec spec) const {
  ops::require(out.size() * (spec.entry ? spec.shape[0] : 1) == spec.shape.product(),
               "a weight does not fit its place");
  spec.name.insert(0, prefix_);
  source_->fill(context_->ops, out, spec);
}

void weight_loader::fill_matrix(ops::tensor const& out, std::string const& layer,
                                ops::dims const& stored, float gain) const {
  auto const inputs = stored.product() / stored[0];
  fill(out, {layer + ".weight", stored, 0.0F, gain * std::sqrt(3.0F / static_cast<float>(inputs))});
}

void weight_loader::fill_bias(ops::tensor const& out, std::string const& layer) const {
  fill(out, {layer + ".bias", out.shape, 0.0F, 0.05F});
}

void weight_loader::fill_stack(ops::linear_weights const& out, layer_stack const& stack) const {
  std::int64_t first = 0;
  for (auto const& part : stack.parts) {
    auto const rows = out.slice(first, part.stored[0]);
    fill_in_format(rows,
                   [&](ops::tensor const& plain) { fill_matrix(plain, part.layer, part.stored); });
    if (rows.bias) {
      fill_bias(rows.bias, part.layer);
    }
    first += part.stored[0];
  }
}

void weight_loader::fill_in_format(
    ops::linear_weights const& out,
    std::function<void(ops::tensor const&)> const& fill_plain) const {
  if (!out.is_quantised()) {
    fill_plain(out.matrix);
    return;
  }
  ops::arena::scope const temporaries{context_->device};
  auto const plain = context_->device.take(type_, {out.matrix.shape[0], out.inputs()});
  fill_plain(plain);
  context_->ops.quantise(out, plain);
}

ops::tensor weight_loader::table(weight_spec spec) const {
  auto const out = context_->device.take(dtype::fp32, spec.shape);
  fill(out, std::move(spec));
  return out;
}

ops::tensor weight_loader::norm_scale(std::string const& name, ops::dims const& stored) const {
  return table({name, stored, 1.0F, 0.1F}).reshape({stored[0]});
}

ops::tensor weight_loader::fp32_bias(std::string const& layer, std::int64_t width) const {
  auto const out = context_->device.take(dtype::fp32, {width});
  fill_bias(out, layer);
  return out;
}

ops::norm weight_loader::norm(std::string const& layer, ops::norm_kind kind, std::int64_t width,
                              float epsilon) const {
  return {.kind = kind,
          .epsilon = epsilon,
          .scale = norm_scale(layer + ".weight", {width}),
          .shift = kind == ops::norm_kind::layer ? fp32_bias(layer, width) : ops::tensor{}};
}

ops::linear_weights weight_loader::linear(layer_stack const& stack, bool biased,
                                          ops::weight_format format) const {
  auto const stacked =
      ops::take_weights(context_->device, stack.matrix_shape(), type_, format, biased);
  fill_stack(stacked, stack);
  return stacked;
}

ops::linear_weights weight_loader::linear(std::initializer_list<char const*> layers,
                                          ops::dims const& stored) const {
  layer_stack stack;
  for (auto const* const layer : layers) {
    stack.parts.push_back({layer, stored});
  }
  return linear(stack, true);
}

}  // namespace perflane::models
