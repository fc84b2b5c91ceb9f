// A real kernel that does SLOWDOWN times its work to the same end, for prove_gate.py.

#include <cstdlib>
#include <memory>

#include <perflane/cuda/data.hpp>
#include <perflane/cuda/kernel.cuh>
#include <perflane/cuda/timer.hpp>
#include <perflane/workload.hpp>

namespace {

using namespace perflane;

constexpr std::size_t count = std::size_t{1} << 20U;
constexpr int usual_rounds = 50'000;

/// Newton's method for a square root, which stays where it is once it has arrived.
__global__ void square_roots(float* out, float const* in, int rounds) {
  for_each_index(count, [&](std::size_t i) {
    float const square = 2.0F + in[i];
    float root = 1.0F;
    for (int round = 0; round < rounds; ++round) {
      root = fmaf(0.25F, fmaf(-root, root, square), root);
    }
    out[i] = root * root - 2.0F;
  });
}

class slowable final : public workload {
 public:
  explicit slowable(workload_config& /*config*/) {
    char const* const slowdown = std::getenv("SLOWDOWN");
    rounds_ = static_cast<int>(usual_rounds * (slowdown == nullptr ? 1.0 : std::atof(slowdown)));
  }

  description describe() const override {
    description about;
    about.metrics.push_back(
        {"time_s", "s", better::lower, metric_kind::time, true, {}, 1.0, {}, {}});
    about.samples = 11;
    return about;
  }

  void set_up() override {
    gpu_ = std::make_unique<resources>();
    fill_uniform(gpu_->in.as<float>(), 1, gpu_->stream);
  }

  output_check check() override {
    poison(gpu_->out.bytes(), gpu_->stream);
    launch();
    return check_close({gpu_->out.bytes(), dtype::fp32}, gpu_->in.as<float>(), {1e-5F, 0.0F},
                       gpu_->stream);
  }

  sample run() override {
    return {gpu_->timer.rested([&] { launch(); }), {}};
  }

 private:
  struct resources {
    cuda_stream stream;
    gpu_timer timer{stream};
    buffer in{memory_kind::device, count * sizeof(float)};
    buffer out{memory_kind::device, count * sizeof(float)};
  };

  void launch() {
    square_roots<<<blocks_for(count), default_block_size, 0, gpu_->stream>>>(
        gpu_->out.as<float>().data(), gpu_->in.as<float>().data(), rounds_);
    PERFLANE_CUDA_CHECK(cudaGetLastError());
  }

  int rounds_;
  std::unique_ptr<resources> gpu_;
};

registration<slowable> const slowable_entry{"slowable", "gemm"};

}  // namespace
