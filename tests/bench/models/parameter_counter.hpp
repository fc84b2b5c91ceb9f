#pragma once

#include <cstdint>

#include "models/weights/weight_source.hpp"

namespace perflane::models {

/// Counts the weights that a model asks for, and fills none.
struct parameter_counter final : weight_source {
  void fill(ops::backend& /*device*/, ops::tensor const& out,
            weight_spec const& /*spec*/) const override {
    total += out.size();
  }
  mutable std::int64_t total = 0;
};

}  // namespace perflane::models
