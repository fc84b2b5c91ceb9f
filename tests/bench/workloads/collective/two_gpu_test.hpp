#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

namespace perflane {

inline int visible_gpus() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

/// Skips with fewer than two GPUs.
class on_two_gpus : public testing::Test {
 protected:
  void SetUp() override {
    if (visible_gpus() < 2) {
      GTEST_SKIP() << "needs 2 GPUs";
    }
  }
};

}  // namespace perflane
