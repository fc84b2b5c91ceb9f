#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <perflane/workload.hpp>

#include "gemm/checked_gemm.hpp"

namespace perflane::bench {

/// Times one or more GEMMs of one precision. A subclass reads its own params and adds the shapes.
class gemm_workload : public workload {
 public:
  [[nodiscard]] description describe() const override;
  void set_up() override;
  [[nodiscard]] output_check check() override;
  [[nodiscard]] sample run() override;
  [[nodiscard]] output_check check_after_timing() override;
  [[nodiscard]] std::map<std::string, std::string> notes() const override;

 protected:
  explicit gemm_workload(precision const& format) : format_{&format} {}

  [[nodiscard]] precision const& format() const noexcept { return *format_; }

  /// Its metric will be `<prefix>tflops`.
  void add_shape(std::string prefix, ops::matmul_shape shape);

  /// Makes each sample a `window` of launches back to back, instead of one rested launch. Power is
  /// measured over the whole run, so this suits a single shape only.
  void sustain_for(seconds window) noexcept { window_ = window; }

 private:
  struct named_shape {
    std::string prefix;
    ops::matmul_shape shape;
  };
  struct resources {
    cuda_stream stream;
    gpu_timer timer{stream};
    ops::cublaslt_context context{stream};
    std::vector<checked_gemm> gemms;  // One for each of shapes_.
  };

  [[nodiscard]] output_check check_outputs() const;

  precision const* format_;
  std::vector<named_shape> shapes_;
  std::optional<seconds> window_;
  std::unique_ptr<resources> gpu_;
};

}  // namespace perflane::bench
