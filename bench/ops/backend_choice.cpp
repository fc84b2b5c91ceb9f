#include "ops/backend_choice.hpp"

#include <stdexcept>

#include "ops/reference/reference_backend.hpp"

#ifdef PERFLANE_HAVE_CUDNN
#include "ops/cuda/cuda_backend.hpp"
#endif

namespace perflane::bench {
namespace {

#ifdef PERFLANE_HAVE_CUDNN

void describe_gpu(description& about) {
  about.device_bytes += ops::cuda_backend::scratch_bytes;
  about.libraries = ops::cuda_backend::libraries();
}

std::unique_ptr<ops::backend> open_gpu(bool tuned) {
  return std::make_unique<ops::cuda_backend>(tuned ? ops::tuning::timed : ops::tuning::first_plan);
}

#else

constexpr char const* not_built = "not built: install " PERFLANE_CUDNN_NEEDS " and run ./run again";

void describe_gpu(description& about) {
  about.skip_reason = not_built;
  about.missing_library = "cudnn";
}

std::unique_ptr<ops::backend> open_gpu(bool /*tuned*/) { throw std::runtime_error{not_built}; }

#endif

}  // namespace

backend_choice::backend_choice(settings& params)
    : on_gpu_{params.choice("backend", "cuda", {"cuda", "reference"}) == "cuda"} {}

description backend_choice::describe(ops::memory_plan memory) const {
  if (!on_gpu_) {
    return {.gpus = 0,
            .host_bytes = memory.host_bytes + memory.device_bytes,
            .engine = "perflane-reference"};
  }
  description about{.features = {"bf16"},
                    .device_bytes = memory.device_bytes,
                    .host_bytes = memory.host_bytes,
                    .engine = "perflane-cuda"};
  describe_gpu(about);
  return about;
}

std::unique_ptr<ops::backend> backend_choice::open() const {
  return on_gpu_ ? open_gpu(true) : std::make_unique<ops::reference_backend>();
}

std::unique_ptr<ops::backend> backend_choice::open_untuned() const {
  return on_gpu_ ? open_gpu(false) : open();
}

double peak_device_bytes(ops::context const& context) {
  return static_cast<double>(context.device.peak_bytes() + context.ops.workspace_bytes());
}

}  // namespace perflane::bench
