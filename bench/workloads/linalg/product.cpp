#include <memory>
#include <optional>

#include "workloads/gemm/checked_gemm.hpp"
#include "workloads/linalg/factors.hpp"
#include "workloads/linalg/matrix_job.hpp"

namespace perflane::bench::linalg {
namespace {

/// Longer than that of a decomposition, since a product can draw enough power to move the clock.
constexpr double window_s = 1;

/// The product of two square matrices in true FP32, with no tensor cores.
class matrix_product final : public workload {
 public:
  explicit matrix_product(workload_config& config)
      : job_{config.params, 10000, 32768, window_s, {.flops_per_cube = 2, .matrices_moved = 3}} {}

  [[nodiscard]] description describe() const override {
    auto about = job_.describe();
    about.device_bytes =
        checked_gemm::device_bytes(fp32(), shape()) + ops::cublaslt_context::workspace_bytes;
    return about;
  }

  void set_up() override {
    gpu_ = std::make_unique<resources>(shape());
    gpu_->product.tune(gpu_->timer, plan_cache::from_environment());
  }

  [[nodiscard]] output_check check() override {
    gpu_->product.poison_output();
    gpu_->product.launch();
    auto result = gpu_->product.check_output(fp32());
    gpu_->product.poison_output();  // What check_after_timing finds is then the timed runs' work.
    return result;
  }

  [[nodiscard]] sample run() override {
    // The reference is the check's memory, not the product's.
    auto const held_bytes = 3 * square_bytes(job_.size()) + ops::cublaslt_context::workspace_bytes;
    auto const multiply = [&] { gpu_->product.launch(); };
    return job_.measure(gpu_->timer, multiply, held_bytes);
  }

  [[nodiscard]] output_check check_after_timing() override {
    return gpu_->product.check_output(fp32());
  }

  [[nodiscard]] std::optional<std::uint64_t> digest() override {
    return digest_of(gpu_->product.output(), gpu_->stream);
  }

  [[nodiscard]] std::vector<std::string> plans() const override { return {gpu_->product.plan()}; }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    auto facts = job_.notes();
    if (gpu_) {
      facts["plan"] = gpu_->product.plan();
    }
    return facts;
  }

 private:
  struct resources {
    explicit resources(ops::matmul_shape dimensions) : product{context, fp32(), dimensions} {}

    cuda_stream stream;
    gpu_timer timer{stream};
    ops::cublaslt_context context{stream};
    checked_gemm product;
  };

  [[nodiscard]] static precision const& fp32() { return precision_named("fp32"); }
  [[nodiscard]] ops::matmul_shape shape() const { return {job_.size(), job_.size(), job_.size()}; }

  matrix_job job_;
  std::unique_ptr<resources> gpu_;
};

registration<matrix_product> const matrix_product_entry{"matrix-product", "linalg"};

}  // namespace
}  // namespace perflane::bench::linalg
