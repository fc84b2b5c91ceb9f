#include <cuda_runtime_api.h>

#include "bench/workloads/storage/on_drive.hpp"

namespace perflane::bench::storage {
namespace {

class gpu_load : public on_drive {
 protected:
  void SetUp() override {
    int count = 0;
    if (auto const status = cudaGetDeviceCount(&count); status != cudaSuccess) {
      GTEST_SKIP() << "no GPU: " << cudaGetErrorString(status);
    }
    on_drive::SetUp();
  }
};

TEST_F(gpu_load, brings_every_byte_to_the_gpu_and_notices_a_wrong_one) {
  for (auto const* engine : {"auto", "threads"}) {
    auto const work = create("storage-model-load", {{"bytes", 44 << 20}, {"io_engine", engine}});
    expect_sound(*work);
    flip_a_bit(20'000'001);
    std::ignore = work->run();
    EXPECT_THAT(work->check_after_timing(),
                fails_with("loaded model: the data at offset 19996672"));
  }
}

}  // namespace
}  // namespace perflane::bench::storage
