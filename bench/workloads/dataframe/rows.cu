#include "workloads/dataframe/rows.cuh"

#include <thrust/iterator/counting_iterator.h>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

namespace perflane::bench::dataframe {

column<row_index> indices_of(context const& gpu, column<bool> const& flags) {
  column<row_index> indices{gpu, flags.size()};
  column<int> const count{gpu, 1};
  run_with_scratch(gpu, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::Flagged(scratch, bytes, thrust::counting_iterator<row_index>{0},
                                      flags.data(), indices.data(), count.data(),
                                      static_cast<int>(flags.size()), gpu.stream());
  });
  return indices;
}

std::size_t sizes_to_offsets(context const& gpu, column<std::int64_t> const& sizes) {
  auto const last = sizes.values().last(1);
  fill_with_zeros(gpu, std::as_writable_bytes(last));
  run_with_scratch(gpu, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, sizes.data(), sizes.data(),
                                         static_cast<int>(sizes.size()), gpu.stream());
  });
  return static_cast<std::size_t>(to_host(gpu, last).front());
}

}  // namespace perflane::bench::dataframe
