#include <perflane/cuda/device.hpp>

#include "comm/nccl_transport.hpp"
#include "workloads/collective/collective_workload.hpp"
#include "workloads/collective/gpu_pair.hpp"

namespace perflane::bench {
namespace {

class nccl_pair final : public gpu_pair {
 public:
  using gpu_pair::gpu_pair;

  [[nodiscard]] comm::transport& between() override { return nccl_; }
  void sum(rank_arrays const& outputs, rank_arrays const& inputs) override {
    nccl_.sum(outputs, inputs);
  }

 private:
  comm::nccl_transport nccl_{queues()};
};

template <pattern (*MakePattern)()>
class nccl_collective final : public collective_workload {
 public:
  explicit nccl_collective(workload_config& config)
      : collective_workload{config.params, {MakePattern()}} {}

  [[nodiscard]] description describe() const override {
    auto about = collective_workload::describe();
    about.libraries = {{"cuda_runtime", cuda_runtime_version()}};
    comm::describe_nccl(about);
    return about;
  }

 private:
  [[nodiscard]] std::unique_ptr<rank_pair> open_ranks() const override {
    return std::make_unique<nccl_pair>(comm::two_gpus());
  }
};

registration<nccl_collective<all_reduce_pattern>> const all_reduce_entry{"nccl-all-reduce",
                                                                         "collective"};
registration<nccl_collective<all_to_all_pattern>> const all_to_all_entry{"nccl-all-to-all",
                                                                         "collective"};

}  // namespace
}  // namespace perflane::bench
