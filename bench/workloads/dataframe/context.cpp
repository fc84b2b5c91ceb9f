#include "workloads/dataframe/context.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

#include <perflane/cuda/data.hpp>
#include <perflane/cuda/error.hpp>

namespace perflane::bench::dataframe {

context::context() {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  PERFLANE_CUDA_CHECK(cudaGetDevice(&properties.location.id));
  cudaMemPool_t pool = nullptr;
  PERFLANE_CUDA_CHECK(cudaMemPoolCreate(&pool, &properties));
  pool_.reset(pool);

  // By default a pool gives its free memory back to the driver at every synchronisation.
  auto kept = std::numeric_limits<std::uint64_t>::max();
  PERFLANE_CUDA_CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
}

void* context::allocate(std::size_t bytes) const {
  void* memory = nullptr;
  // Never null, which CUB would take for a question about sizes.
  PERFLANE_CUDA_CHECK(
      cudaMallocFromPoolAsync(&memory, std::max<std::size_t>(bytes, 1), pool_.get(), stream_));
  if (poisons_) {
    poison({static_cast<std::byte*>(memory), bytes}, stream_);
  }
  return memory;
}

std::size_t context::peak_bytes() const {
  std::uint64_t bytes = 0;
  PERFLANE_CUDA_CHECK(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrUsedMemHigh, &bytes));
  return bytes;
}

void context::reset_peak() {
  std::uint64_t zero = 0;
  stream_.synchronize();
  PERFLANE_CUDA_CHECK(cudaMemPoolSetAttribute(pool_.get(), cudaMemPoolAttrUsedMemHigh, &zero));
}

void context::request_count(unsigned const* on_device) const {
  copy_async(count_.bytes(), std::as_bytes(std::span{on_device, 1}), stream_);
  count_arrived_.record(stream_);
}

std::size_t context::await_count() const {
  count_arrived_.synchronize();
  return count_.as<unsigned>().front();
}

void fill_with_zeros(context const& gpu, std::span<std::byte> bytes) {
  PERFLANE_CUDA_CHECK(cudaMemsetAsync(bytes.data(), 0, bytes.size(), gpu.stream()));
}

}  // namespace perflane::bench::dataframe
