#include "workloads/dataframe/group_by.hpp"

#include <algorithm>
#include <optional>

#include <perflane/cuda/device.hpp>

#include "workloads/dataframe/key_table.cuh"

namespace perflane::bench::dataframe {
namespace {

constexpr unsigned warp_size = 32;
constexpr unsigned warps_per_block = default_block_size / warp_size;
constexpr unsigned cached_groups = default_block_size;  // A thread clears and flushes one each.

/// The most slots that a search tries. In a table that is at most half full, fewer than one key in
/// 10^10 passes this many others.
constexpr row_index usual_max_probes = 128;

struct group_slot {
  word key;
};
using group_table = key_table<group_slot>;

enum sum_of : unsigned { shifted1, shifted1_squared, value2, value3, real_sums };
enum count_of : unsigned { rows, counts, whole_sums };

/// What is known of a group so far, in two 32-byte sectors. All zeros for no rows.
struct alignas(64) totals {
  double real[real_sums];
  word whole[whole_sums];
  word lowest_inverted;  ///< ~in_order(value1), so that both ends only ever rise.
  word highest;
};

/// value1 is summed relative to the first row's. Were its mean far from zero, the variance would
/// otherwise be lost in the difference of two large sums.
__device__ double shift_of(table_view<keyed_row> input) {
  auto const first = input.load(0).value1;
  return isfinite(first) ? first : 0.0;
}

__device__ totals totals_of(keyed_row const& row, double shift) {
  auto const shifted = row.value1 - shift;
  auto const ordered = in_order(row.value1);
  return {{shifted, shifted * shifted, row.value2, row.value3},
          {1, static_cast<word>(row.count)},
          ~ordered,
          ordered};
}

/// Few rows move an end, so look before paying for an atomic. A stale look only wastes one.
__device__ void widen(totals& group, totals const& more) {
  auto const seen = *reinterpret_cast<ulonglong2 const*>(&group.lowest_inverted);
  if (more.lowest_inverted > seen.x) {
    atomicMax(&group.lowest_inverted, more.lowest_inverted);
  }
  if (more.highest > seen.y) {
    atomicMax(&group.highest, more.highest);
  }
}

__device__ void add(totals& group, totals const& more) {
  for (unsigned i = 0; i < real_sums; ++i) {
    atomicAdd(&group.real[i], more.real[i]);
  }
  for (unsigned i = 0; i < whole_sums; ++i) {
    atomicAdd(&group.whole[i], more.whole[i]);
  }
  widen(group, more);
}

/// A warp's terms, in shared memory, on their way to the groups' sums. The L2 cache takes atomics a
/// sector at a time, so neighbouring lanes add the neighbouring sums of one row.
template <typename T, unsigned Sums>
struct staged_terms {
  T terms[Sums][warp_size + warp_size / Sums / 2];  // The padding spreads reads over all banks.

  /// Adds each lane's terms to its group. The whole warp must call it; a lane with nothing to add
  /// passes no_slot.
  __device__ void add(T const (&mine)[Sums], row_index slot, totals* groups,
                      T (totals::*sums)[Sums]) {
    auto const lane = threadIdx.x % warp_size;
    for (unsigned i = 0; i < Sums; ++i) {
      terms[i][lane] = mine[i];
    }
    __syncwarp();
    for (unsigned round = 0; round < Sums; ++round) {
      auto const owner = (round * warp_size + lane) / Sums;
      auto const target = __shfl_sync(~0U, slot, static_cast<int>(owner));
      if (target != group_table::no_slot) {
        atomicAdd(&(groups[target].*sums)[lane % Sums], terms[lane % Sums][owner]);
      }
    }
    __syncwarp();
  }
};

/// A block's private totals for the first groups that it meets. A frequent key is very likely among
/// them, and its rows then do not queue for one address with those of every other block.
struct group_cache {
  totals groups[cached_groups];
  row_index slots[cached_groups];

  __device__ bool absorbs(row_index slot, totals const& more) {
    auto const at = slot % cached_groups;
    auto holder = slots[at];
    if (holder == group_table::no_slot) {
      holder = atomicCAS(&slots[at], group_table::no_slot, slot);
    }
    if (holder != slot && holder != group_table::no_slot) {
      return false;
    }
    add(groups[at], more);
    return true;
  }
};

__global__ void accumulate(table_view<keyed_row> input, std::size_t count, group_table keys,
                           row_index max_probes, totals* groups, int* overflowed) {
  __shared__ group_cache cache;
  __shared__ staged_terms<double, real_sums> reals[warps_per_block];
  __shared__ staged_terms<word, whole_sums> wholes[warps_per_block];
  cache.groups[threadIdx.x] = {};
  cache.slots[threadIdx.x] = group_table::no_slot;
  __syncthreads();

  auto const shift = shift_of(input);
  auto const warp = threadIdx.x / warp_size;
  // Whole warps go round, with or without a row for each lane.
  for_each_index((count + warp_size - 1) / warp_size * warp_size, [&](std::size_t i) {
    auto slot = group_table::no_slot;
    totals mine{};
    if (i < count) {
      auto const row = input.load(i);
      mine = totals_of(row, shift);
      slot = keys.claim<true>(row.key, max_probes);
      if (slot == group_table::no_slot) {
        *overflowed = 1;
      } else if (cache.absorbs(slot, mine)) {
        slot = group_table::no_slot;
      } else {
        widen(groups[slot], mine);
      }
    }
    reals[warp].add(mine.real, slot, groups, &totals::real);
    wholes[warp].add(mine.whole, slot, groups, &totals::whole);
  });

  __syncthreads();
  if (auto const slot = cache.slots[threadIdx.x]; slot != group_table::no_slot) {
    add(groups[slot], cache.groups[threadIdx.x]);
  }
}

__device__ group_row finish(word key, totals const& group, double shift) {
  auto const size = static_cast<double>(group.whole[rows]);
  auto const& sums = group.real;
  auto const spread = sums[shifted1_squared] - sums[shifted1] * sums[shifted1] / size;
  return {.key = static_cast<std::int64_t>(key),
          .mean1 = (sums[shifted1] + size * shift) / size,
          .deviation1 = size > 1 ? sqrt((spread < 0 ? 0 : spread) / (size - 1)) : nan(""),
          .min1 = double_from_order(~group.lowest_inverted),
          .max1 = double_from_order(group.highest),
          .sum2 = sums[value2],
          .mean2 = sums[value2] / size,
          .mean3 = sums[value3] / size,
          .count_sum = static_cast<std::int64_t>(group.whole[counts])};
}

/// As many blocks as run at once, so that each cache is flushed only once.
unsigned resident_blocks() {
  int each = 0;
  PERFLANE_CUDA_CHECK(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, accumulate, default_block_size, 0));
  return each * device_attribute(cudaDevAttrMultiProcessorCount);
}

/// The groups, or nothing if the keys do not fit a table made for `room` of them.
std::optional<table<group_row>> try_group_by(context const& gpu, table<keyed_row> const& input,
                                             std::size_t room) {
  auto const slots = zeros<group_slot>(gpu, group_table::slots_for(room));
  auto const all_totals = zeros<totals>(gpu, slots.size());
  auto const overflowed = zeros<int>(gpu, 1);
  group_table const keys{slots};
  auto* const groups = all_totals.data();
  auto const from = input.view();

  accumulate<<<blocks_for(input.rows(), resident_blocks()), default_block_size, 0, gpu.stream()>>>(
      from, input.rows(), keys, room < input.rows() ? usual_max_probes : keys.capacity, groups,
      overflowed.data());
  PERFLANE_CUDA_CHECK(cudaGetLastError());
  auto const used = select_rows(
      gpu, slots.size(), [=] __device__(std::size_t i) { return groups[i].whole[rows] != 0; });
  if (to_host(gpu, overflowed.values()).front() != 0) {
    return std::nullopt;
  }

  table<group_row> result{gpu, used.count};
  auto const* const slot = used.indices.data();
  for_each_row(gpu, used.count, [=, to = result.view()] __device__(std::size_t i) {
    to.store(i, finish(keys.slots[slot[i]].key, groups[slot[i]], shift_of(from)));
  });
  return result;
}

}  // namespace

table<group_row> group_by(context const& gpu, table<keyed_row> const& input,
                          std::size_t expected_groups) {
  if (input.rows() == 0) {
    return {gpu, 0};
  }
  for (auto room = std::max<std::size_t>(expected_groups, 1);; room *= 8) {
    if (auto result = try_group_by(gpu, input, std::min(room, input.rows()))) {
      return std::move(*result);
    }
  }
}

}  // namespace perflane::bench::dataframe
