#include <perflane/cuda/device.hpp>

#include "workloads/collective/collective_workload.hpp"
#include "workloads/collective/gpu_pair.hpp"

namespace perflane::bench {
namespace {

/// Copies from one GPU's memory to the other's.
class peer_copy final : public collective_workload {
 public:
  explicit peer_copy(workload_config& config)
      : collective_workload{config.params, peer_copy_patterns()} {}

  [[nodiscard]] description describe() const override {
    auto about = collective_workload::describe();
    about.libraries = {{"cuda_runtime", cuda_runtime_version()}};
    about.only_moves_data = true;
    return about;
  }

 private:
  [[nodiscard]] std::unique_ptr<rank_pair> open_ranks() const override {
    return std::make_unique<copying_pair>(comm::two_gpus());
  }
};

registration<peer_copy> const peer_copy_entry{"peer-copy", "collective"};

}  // namespace
}  // namespace perflane::bench
