#pragma once

// What the kernels of expert_linear share: its operands, and the way from a block to its expert.

#include "ops/cuda/paired_layer.cuh"
#include "ops/experts.hpp"

namespace perflane::ops::kernels {

template <typename T>
struct expert_job {
  expert_job(tensor const& result, tensor const& input, linear_weights const& weights,
             routing const& chosen, epilogue then)
      : out{result.data<T>()},
        x{input.data<T>()},
        layer{weights, then},
        experts{chosen.experts.data<std::int32_t>()},
        counts{chosen.counts.data<std::int32_t>()},
        members{chosen.members.data<std::int32_t>()},
        num_experts{static_cast<int>(chosen.counts.size())},
        rows{static_cast<int>(result.shape[0])},
        choices{static_cast<int>(chosen.experts.size())},
        choices_per_input{static_cast<int>(result.shape[1] / input.shape[1])},
        width{static_cast<int>(result.width())} {}

  /// The most groups of up to `size` choices that any routing can make: each expert in use may end
  /// with a group of one.
  [[nodiscard]] int most_groups(int size) const {
    int const in_use = std::min(num_experts, choices);
    return in_use + (choices - in_use) / size;
  }

  __device__ T const* input_of(int choice) const {
    return x + choice / choices_per_input * layer.matrix.inputs;
  }
  __device__ T* output_of(int choice) const { return out + std::int64_t{choice} * width; }
  __device__ std::int32_t const* members_of(int expert) const { return members + expert * rows; }

  T* out;
  T const* x;
  paired_layer<T> layer;
  std::int32_t const* experts;
  std::int32_t const* counts;
  std::int32_t const* members;
  int num_experts, rows, choices, choices_per_input, width;
};

/// One of the units of work that an expert has.
struct expert_unit {
  int expert = 0;
  int count = 0;  ///< Of the expert's choices; 0 past the last unit.
  int index = 0;  ///< Among the expert's units.
};

/// The experts' counts of choices, spread over a warp, all of which must call each method. There
/// `units_of(count)` says how many units of work an expert has.
class expert_counts {
 public:
  template <typename T>
  __device__ explicit expert_counts(expert_job<T> const& job) {
#pragma unroll
    for (int i = 0; i < per_lane; ++i) {
      own_[i] = first_expert() + i < job.num_experts ? job.counts[first_expert() + i] : 0;
    }
  }

  /// Finds a unit by its number among those of all experts.
  template <typename UnitsOf>
  __device__ expert_unit find(int number, UnitsOf units_of) const {
    int const in_lane = own_units_before(max_experts, units_of);
    int up_to_lane = in_lane;
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
      int const earlier = __shfl_up_sync(0xffffffffU, up_to_lane, distance);
      up_to_lane += threadIdx.x % 32 >= distance ? earlier : 0;
    }
    expert_unit found;
    int index = number - (up_to_lane - in_lane);
#pragma unroll
    for (int i = 0; i < per_lane; ++i) {
      if (index >= 0 && index < units_of(own_[i])) {
        found = {first_expert() + i, own_[i], index};
      }
      index -= units_of(own_[i]);
    }
    int const finder = __ffs(__ballot_sync(0xffffffffU, found.count > 0) | 1U << 31U) - 1;
    auto const shared = [&](int value) { return __shfl_sync(0xffffffffU, value, finder); };
    return {shared(found.expert), shared(found.count), shared(found.index)};
  }

  template <typename UnitsOf>
  __device__ int units_before(int expert, UnitsOf units_of) const {
    return warp_reduce<32>(own_units_before(expert, units_of), plus{});
  }

 private:
  static constexpr int per_lane = max_experts / 32;

  __device__ static int first_expert() { return threadIdx.x % 32 * per_lane; }

  template <typename UnitsOf>
  __device__ int own_units_before(int expert, UnitsOf units_of) const {
    int units = 0;
#pragma unroll
    for (int i = 0; i < per_lane; ++i) {
      units += first_expert() + i < expert ? units_of(own_[i]) : 0;
    }
    return units;
  }

  int own_[per_lane];
};

}  // namespace perflane::ops::kernels
