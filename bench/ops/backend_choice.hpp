#pragma once

#include <memory>
#include <string>

#include <perflane/workload.hpp>

#include "ops/context.hpp"

namespace perflane::bench {

/// The back end that a model's config asks for in `params.backend`.
class backend_choice {
 public:
  explicit backend_choice(settings& params);

  [[nodiscard]] bool on_gpu() const noexcept { return on_gpu_; }

  /// Of activations and matrices: `on_a_gpu` there, and FP32 on the reference back end.
  [[nodiscard]] dtype type(dtype on_a_gpu = dtype::bf16) const noexcept {
    return on_gpu_ ? on_a_gpu : dtype::fp32;
  }

  /// The lane's peak of this name, where one applies.
  [[nodiscard]] std::string peak(std::string const& name) const { return on_gpu_ ? name : ""; }

  /// All of a description that follows from the back end and a model's memory.
  [[nodiscard]] description describe(ops::memory_plan memory) const;

  // These two throw where the build lacks the back end.
  [[nodiscard]] std::unique_ptr<ops::backend> open() const;
  /// For checks, whose speed does not matter.
  [[nodiscard]] std::unique_ptr<ops::backend> open_untuned() const;

 private:
  bool on_gpu_;
};

/// The most device memory that a model has held, with the back end's own.
[[nodiscard]] double peak_device_bytes(ops::context const& context);

}  // namespace perflane::bench
