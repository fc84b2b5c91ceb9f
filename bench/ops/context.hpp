#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "ops/backend.hpp"

namespace perflane::ops {

/// A stack of tensors in one block of memory. Weights lie at the bottom; activations come and go
/// above them, at the same addresses in every run.
class arena {
 public:
  /// Frees, when it is destroyed, every tensor that was taken from the arena during its life.
  class [[nodiscard]] scope {
   public:
    explicit scope(arena& owner) noexcept : owner_{&owner}, used_{owner.used_} {}
    scope(scope const&) = delete;
    scope& operator=(scope const&) = delete;
    ~scope() { owner_->used_ = used_; }

   private:
    arena* owner_;
    std::size_t used_;
  };

  arena(std::uintptr_t base, std::size_t capacity) noexcept : base_{base}, capacity_{capacity} {}

  /// Takes a dense, uninitialised tensor. Throws std::length_error past the capacity.
  [[nodiscard]] tensor take(dtype type, dims const& shape);

  /// The arena's free memory, as a tensor of bytes.
  [[nodiscard]] tensor unused() const;
  [[nodiscard]] std::size_t peak_bytes() const noexcept { return peak_; }

 private:
  std::uintptr_t base_;
  std::size_t capacity_;
  std::size_t used_ = 0;
  std::size_t peak_ = 0;
};

/// The memory that a model needs, as a dry pass found it.
struct memory_plan {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
};

/// A model's handle on one device: its operators, and its memory, which is allocated once.
struct context {
  context(backend& device_ops, memory_plan plan);

  /// Takes a tensor from the device's arena, and uploads `host_values` to it.
  [[nodiscard]] tensor constant(tensor const& host_values);
  /// Takes an FP32 tensor and uploads what `compute` returns. A dry pass does not call it, which
  /// matters for tables that grow with the work.
  [[nodiscard]] tensor constant(dims const& shape,
                                std::function<std::vector<float>()> const& compute);
  /// Downloads `x` as FP32, in row-major order. Waits for the device.
  [[nodiscard]] std::vector<float> values_of(tensor const& x) const;
  [[nodiscard]] std::vector<std::int32_t> integers_of(tensor const& x) const;

  [[nodiscard]] memory_plan peak() const { return {device.peak_bytes(), host.peak_bytes()}; }

  backend& ops;
  arena device;
  arena host;
};

}  // namespace perflane::ops
