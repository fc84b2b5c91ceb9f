#pragma once

// The operators that models are written over, one interface for each family. Outputs come first
// and, unless a comment says so, overlap no input. Activations and matrices share one type; vectors
// of one value per channel are FP32. The last axis of every operand is dense, but for copy and
// a bias of attention. Arithmetic is in FP32.

#include <cmath>
#include <cstdint>
#include <span>

#include <perflane/seeded.hpp>

#include "ops/tensor.hpp"

namespace perflane::ops {

/// The base of each interface of operators: polymorphic, and held by reference.
class operator_family {
 public:
  operator_family() = default;
  operator_family(operator_family const&) = delete;
  operator_family& operator=(operator_family const&) = delete;
  virtual ~operator_family() = default;
};

/// Uniform random values that every back end makes alike.
struct seeded_fill {
  std::uint64_t seed = 0;
  float centre = 0.0F;
  float half_width = 1.0F;

  /// The value of element `index` in row-major order. It is cut to BF16's precision, so that every
  /// type holds the same weights, and summed in double, where a fused multiply-add changes nothing.
  [[nodiscard]] PERFLANE_HOST_DEVICE float operator()(std::uint64_t index) const {
    auto const value =
        static_cast<float>(centre + double{half_width} * seeded_uniform(seed, index));
    return __builtin_bit_cast(float, __builtin_bit_cast(std::uint32_t, value) & 0xffff0000U);
  }
};

enum class activation {
  none,
  gelu,        ///< GELU's tanh approximation.
  exact_gelu,  ///< GELU with erf. Norms do not fuse it.
  relu,        ///< Norms do not fuse it.
  silu,
  hardtanh,  ///< Clamps to [-1, 1].
};

enum class norm_kind {
  none,
  layer,  ///< (x - mean) / sqrt(variance + epsilon)
  rms,    ///< x / sqrt(mean(x^2) + epsilon)
  l2,     ///< x sqrt(width) / max(|x|, epsilon)
};

/// A norm with its weights and a fused activation. Along each row it computes after(normalised *
/// (scale_offset + scale) + shift).
struct norm {
  norm_kind kind = norm_kind::none;
  float epsilon = 0.0F;
  tensor scale;
  tensor shift;
  float scale_offset = 0.0F;
  activation after = activation::none;

  /// Whether this is an RMS norm with a scale and nothing else, as most decoders have.
  [[nodiscard]] bool is_plain_rms() const noexcept {
    return kind == norm_kind::rms && scale && !shift && scale_offset == 0 &&
           after == activation::none;
  }
};

/// How a matrix is held. ops/quantisation.hpp has the layouts.
enum class weight_format {
  plain,  ///< In the activations' type.
  int8,   ///< With an FP32 scale for each row.
  int4,   ///< With a BF16 scale for each 32 values: 4.5 bits a weight, as llama.cpp's Q4_0.
  mxfp4,  ///< E2M1, with a power of two as the scale for each 32 values: 4.25 bits a weight.
};

/// A linear layer. In those of a layer's experts, every tensor has a first axis for the expert.
struct linear_weights {
  tensor matrix;  ///< [out, in]. If quantised, dense INT8 [out, a row's bytes].
  tensor bias;    ///< [out] in the activations' type, or absent.
  weight_format format = weight_format::plain;
  tensor scales;  ///< If quantised, dense [out, a row's scales].

  [[nodiscard]] bool is_quantised() const noexcept { return format != weight_format::plain; }
  [[nodiscard]] std::int64_t inputs() const;
  /// The bytes of the matrix and its scales; 0 for an absent layer.
  [[nodiscard]] std::size_t matrix_bytes() const;
  /// The layer of `count` outputs from `first`.
  [[nodiscard]] linear_weights slice(std::int64_t first, std::int64_t count) const;
  [[nodiscard]] linear_weights of_expert(std::int64_t expert) const;
};

/// How a linear layer's outputs are combined in twos, which halves their number.
enum class gating {
  none,
  glu,             ///< The activation of the first half, times the second half.
  clamped_swiglu,  ///< gpt-oss's: clamped_swiglu_of each two neighbours, with no other activation.
};

/// One output of gpt-oss's SwiGLU, which bounds both of its inputs. A NaN stays one.
[[nodiscard]] PERFLANE_HOST_DEVICE inline float clamped_swiglu_of(float gate_proj, float up_proj) {
  auto const at_most_7 = [](float x) { return x > 7.0F ? 7.0F : x; };
  float const gate = at_most_7(gate_proj);
  return (1 - at_most_7(-at_most_7(up_proj))) * gate / (1 + expf(-1.702F * gate));
}

/// What follows a linear layer's product and its bias.
struct epilogue {
  activation after = activation::none;
  gating gate = gating::none;

  /// The rows of a matrix that give `width` results.
  [[nodiscard]] std::int64_t outputs_for(std::int64_t width) const noexcept {
    return gate == gating::none ? width : 2 * width;
  }
};

/// The steps around a linear layer that a step of decoding does in the layer's own kernel.
struct linear_fusion {
  norm before;  ///< Of the input.
  epilogue then;
  bool accumulates = false;  ///< The result is added to the output, as to a residual stream.
};

class linear_ops : public operator_family {
 public:
  /// out[m, n] = after(x[m, k] matrix^T + bias). Any activation but gelu on a plain matrix takes a
  /// second pass, and needs a dense output.
  virtual void linear(tensor const& out, tensor const& x, linear_weights const& weights,
                      activation after) = 0;

  /// A linear layer and the steps of `fusion` in one pass. Returns false, with nothing queued,
  /// where the separate operators are faster or the back end cannot fuse these.
  [[nodiscard]] virtual bool try_fused_linear(tensor const& out, tensor const& x,
                                              linear_weights const& weights,
                                              linear_fusion const& fusion) = 0;

  /// Rounds the dense matrix `x` into the matrix and the scales of `out`.
  virtual void quantise(linear_weights const& out, tensor const& x) = 0;
};

struct attention_inputs {
  tensor query;  ///< [queries, num_heads, head_dim]
  tensor key;    ///< [keys, num_heads, head_dim]
  tensor value;  ///< [keys, num_heads, head_dim]
  float scale = 1.0F;
  tensor bias;  ///< FP32 [heads, queries, keys], or absent.
  /// Optional attention sinks, FP32 [num_heads]: a score that joins only the softmax's denominator.
  tensor sinks;

  /// The inputs of one entry of a batch.
  [[nodiscard]] attention_inputs of_batch(std::int64_t index) const {
    return {query[index], key[index], value[index], scale, bias, sinks};
  }
};

/// From this many keys, attention may have a kernel of its own, which no smaller check reaches.
inline constexpr std::int64_t long_sequence_keys = 4096;

class attention_ops : public operator_family {
 public:
  /// For each head, out = softmax(scale query key^T + bias) value, in the query's shape. All
  /// operands but the bias and the sinks may have one more axis in front, for a batch.
  virtual void attention(tensor const& out, attention_inputs const& in) = 0;
};

/// A convolution's stride in height and width: 2 if the output is smaller than the input, else 1.
[[nodiscard]] inline std::int64_t convolution_stride(tensor const& out, tensor const& x) {
  return out.shape[1] >= x.shape[1] && out.shape[2] >= x.shape[2] ? 1 : 2;
}

class convolution_ops : public operator_family {
 public:
  /// A 3D convolution with channels last and no bias. x is [frames + kt - 1, h, w, in], filter
  /// [out, kt, kh, kw, in], and out [frames, h, w, out]. It pads with kh / 2 and kw / 2 zeros, and
  /// not in time, so an even side gives one more row or column. An output of half of h and w,
  /// rounded up, asks for stride 2 in both.
  virtual void conv3d(tensor const& out, tensor const& x, tensor const& filter) = 0;
};

/// A residual connection that is not summed yet: x + adaln_gate * branch + bias. Leaving the sum to
/// the next operator that reads it saves a pass over memory. All but x may be absent.
struct residual {
  tensor x;
  tensor branch;
  tensor adaln_gate;
  tensor bias;
};

/// What a GroupNorm normalises: x + bias + image_bias. Either bias may be absent.
struct grouped_images {
  tensor x;  ///< Dense [images, height, width, channels].
  std::int64_t groups = 1;
  tensor bias;
  /// [n, channels] in the type of x. Each row serves images / n images that follow each other.
  tensor image_bias;
};

/// Norms, over the last axis unless they say otherwise. A tensor is dense, or else [rows, width].
/// An output may be one of the inputs.
class norm_ops : public operator_family {
 public:
  /// Sums the residual `in` and normalises it: out = how(in). The sum is also stored in `sum`,
  /// unless that is absent.
  virtual void add_norm(tensor const& out, tensor const& sum, residual const& in,
                        norm const& how) = 0;

  /// A norm fused with RoPE: out = how(x), after which each adjacent pair of channels is rotated by
  /// its angle. `cos_sin` is FP32 [rows, head_dim / 2, 2], and serves every head of a row.
  virtual void norm_rope(tensor const& out, tensor const& x, norm const& how,
                         tensor const& cos_sin) = 0;

  /// GroupNorm: the layer norm `how`, with a scale and a shift, whose mean and variance are those
  /// of a group of neighbouring channels over a whole image.
  virtual void group_norm(tensor const& out, grouped_images const& in, norm const& how) = 0;
};

/// One term of a weighted_sum.
struct weighted {
  double weight = 0.0;
  tensor values;
};
inline constexpr std::size_t max_weighted_terms = 4;

class pointwise_ops : public operator_family {
 public:
  /// Copies between tensors of equal shape, with any strides and floating-point types.
  virtual void copy(tensor const& out, tensor const& x) = 0;

  /// The weighted sum of up to `max_weighted_terms` dense FP32 tensors. `out` may be one of them.
  virtual void weighted_sum(tensor const& out, std::span<weighted const> terms) = 0;

  /// Embedding look-up: out[r] = table[ids[r]], for INT32 ids.
  virtual void gather(tensor const& out, tensor const& table, tensor const& ids) = 0;

  /// A gated linear unit, such as SwiGLU: out[r] = kind(x[r, 0]) * x[r, 1], for dense x of [rows,
  /// 2, width].
  virtual void glu(tensor const& out, tensor const& x, activation kind) = 0;
};

}  // namespace perflane::ops
