#include "ops/operand_maker.hpp"

#include <cmath>

namespace perflane::bench {

ops::tensor operand_maker::seeded(dtype type, ops::dims const& shape, float half_width) {
  auto const made = context_->device.take(type, shape);
  context_->ops.fill_seeded(made, {.seed = ++seed_, .half_width = half_width});
  return made;
}

ops::tensor operand_maker::input(ops::dims const& shape) {
  return seeded(type_, shape, std::sqrt(3.0F));
}

ops::tensor operand_maker::weights(ops::dims const& shape) {
  auto const inputs = shape.product() / shape[0];
  return seeded(type_, shape, std::sqrt(3.0F / static_cast<float>(inputs)));
}

ops::tensor operand_maker::table(ops::dims const& shape) {
  return seeded(dtype::fp32, shape, 1.0F);
}

}  // namespace perflane::bench
