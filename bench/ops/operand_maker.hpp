#pragma once

#include <cstdint>

#include "ops/context.hpp"

namespace perflane::bench {

enum class kernel_size {
  full,   ///< The sizes of a Wan video of 480 x 832 x 45.
  small,  ///< The same widths, and few enough rows for the reference back end.
};

/// Makes operands for a benchmark or a test of one operator: it takes them from the arena, and
/// fills the inputs with seeded values.
class operand_maker {
 public:
  operand_maker(ops::context& context, dtype type, kernel_size size)
      : context_{&context}, type_{type}, size_{size} {}

  [[nodiscard]] ops::backend* ops() const noexcept { return &context_->ops; }
  [[nodiscard]] std::int64_t extent(std::int64_t full, std::int64_t small) const noexcept {
    return size_ == kernel_size::full ? full : small;
  }

  [[nodiscard]] ops::tensor output(ops::dims const& shape) const {
    return context_->device.take(type_, shape);
  }
  /// A seeded input of variance 1.
  [[nodiscard]] ops::tensor input(ops::dims const& shape);
  /// A seeded matrix or filter, scaled so that its output keeps its input's variance.
  [[nodiscard]] ops::tensor weights(ops::dims const& shape);
  /// A seeded FP32 tensor with values in [-1, 1), such as a norm's scale.
  [[nodiscard]] ops::tensor table(ops::dims const& shape);

 private:
  [[nodiscard]] ops::tensor seeded(dtype type, ops::dims const& shape, float half_width);

  ops::context* context_;
  dtype type_;
  kernel_size size_;
  std::uint64_t seed_ = 0;
};

}  // namespace perflane::bench
