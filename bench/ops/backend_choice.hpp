#pragma once

#include <memory>
#include <string>

#include <perflane/workload.hpp>

#include "ops/context.hpp"

namespace perflane::bench {

/// The back end that a model's config asks for in `params.backend`: CUDA or the reference.
class backend_choice {
 public:
  explicit backend_choice(settings& params);

  [[nodiscard]] bool on_gpu() const noexcept { return on_gpu_; }

  /// The type of activations and matrices: `on_a_gpu` with CUDA, and FP32 on the reference back
  /// end.
  [[nodiscard]] dtype type(dtype on_a_gpu = dtype::bf16) const noexcept {
    return on_gpu_ ? on_a_gpu : dtype::fp32;
  }

  /// The name of the lane's peak for a metric: `name` on a GPU, and none on the host.
  [[nodiscard]] std::string peak(std::string const& name) const { return on_gpu_ ? name : ""; }

  /// The fields of a workload's description that follow from the back end and a model's memory.
  [[nodiscard]] description describe(ops::memory_plan memory) const;

  /// Opens the back end, which tunes its plans. Throws if the build lacks it.
  [[nodiscard]] std::unique_ptr<ops::backend> open() const;
  /// Opens the back end without tuning, for checks, whose speed does not matter.
  [[nodiscard]] std::unique_ptr<ops::backend> open_untuned() const;

 private:
  bool on_gpu_;
};

/// The most device memory that a model has held, with the back end's own.
[[nodiscard]] double peak_device_bytes(ops::context const& context);

}  // namespace perflane::bench
