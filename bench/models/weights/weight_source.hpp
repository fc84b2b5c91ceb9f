#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ops/context.hpp"

namespace perflane::models {

/// A tensor as the model's checkpoint has it, and the range of its seeded stand-in.
struct weight_spec {
  std::string name;
  ops::dims shape;
  float centre = 0.0F;
  float half_width = 0.0F;
  /// If set, only this entry of the first axis is wanted, such as one of a layer's experts.
  std::optional<std::int64_t> entry;
};

/// Where a model's weights come from, by their names in its checkpoint.
class weight_source {
 public:
  weight_source() = default;
  weight_source(weight_source const&) = delete;
  weight_source& operator=(weight_source const&) = delete;
  virtual ~weight_source() = default;

  /// Fills `out` with a weight's values in row-major order. It may be a permuted view, and may lack
  /// axes of 1. An INT8 tensor takes a quantised checkpoint's bytes.
  virtual void fill(ops::backend& device, ops::tensor const& out,
                    weight_spec const& spec) const = 0;

  /// Whether there is a tensor of this name. A checkpoint may leave some out.
  [[nodiscard]] virtual bool offers(std::string const& /*name*/) const { return true; }
};

/// The seeded stand-in of a tensor, whose values follow from its name alone.
[[nodiscard]] ops::seeded_fill seeded_values_of(weight_spec const& spec);

/// Random weights, made on the device.
class seeded_weights final : public weight_source {
 public:
  void fill(ops::backend& device, ops::tensor const& out, weight_spec const& spec) const override;
};

/// A seed from a text, by FNV-1a, which unlike std::hash is the same everywhere.
[[nodiscard]] std::uint64_t seed_of(std::string_view text);

/// Layers with one input, whose matrices lie one under another so that one product serves them all.
struct layer_stack {
  struct part {
    char const* layer;
    /// The shape in the checkpoint: [out, in], or a convolution's that comes to the same.
    ops::dims stored;
  };

  /// The shape of the stacked matrix, [all outputs, inputs].
  [[nodiscard]] ops::dims matrix_shape() const;

  std::vector<part> parts;
};

/// Takes a model's weights from the device's arena and fills them, by their checkpoint's names.
class weight_loader {
 public:
  weight_loader(ops::context& context, weight_source const& source, dtype type,
                std::string prefix = {});

  /// A loader for the names under `prefix.`, or under `list.index.`.
  [[nodiscard]] weight_loader in(std::string const& prefix) const;
  [[nodiscard]] weight_loader in(std::string const& list, std::int64_t index) const;
  [[nodiscard]] weight_loader with_type(dtype type) const;

  [[nodiscard]] bool offers(std::string const& name) const;

  /// Loads a weight as dense FP32, in the spec's shape.
  [[nodiscard]] ops::tensor table(weight_spec spec) const;
  /// Loads a norm's FP32 weight. `stored` is its shape in the checkpoint, such as [width, 1, 1].
  [[nodiscard]] ops::tensor norm_scale(std::string const& name, ops::dims const& stored) const;
  [[nodiscard]] ops::tensor fp32_bias(std::string const& layer, std::int64_t width) const;
  /// Loads a norm with its weight, and for a layer norm its bias.
  [[nodiscard]] ops::norm norm(std::string const& layer, ops::norm_kind kind, std::int64_t width,
                               float epsilon) const;

  [[nodiscard]] ops::linear_weights linear(
      layer_stack const& stack, bool biased,
      ops::weight_format format = ops::weight_format::plain) const;
  /// Loads a stack of layers that all have the shape `stored`, and biases.
  [[nodiscard]] ops::linear_weights linear(std::initializer_list<char const*> layers,
                                           ops::dims const& stored) const;

  // The fill functions load into memory that the caller has placed. A seeded matrix keeps its
  // input's variance, times gain^2.
  void fill(ops::tensor const& out, weight_spec spec) const;
  void fill_matrix(ops::tensor const& out, std::string const& layer, ops::dims const& stored,
                   float gain = 1.0F) const;
  void fill_bias(ops::tensor const& out, std::string const& layer) const;
  void fill_stack(ops::linear_weights const& out, layer_stack const& stack) const;
  /// Has `fill_plain` write the matrix of `out`: in place, or to a temporary that is then
  /// quantised.
  void fill_in_format(ops::linear_weights const& out,
                      std::function<void(ops::tensor const&)> const& fill_plain) const;

 private:
  ops::context* context_;
  weight_source const* source_;
  dtype type_;
  std::string prefix_;
};

}  // namespace perflane::models
