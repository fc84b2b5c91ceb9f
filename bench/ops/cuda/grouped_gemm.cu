// Each expert's matrix times the many rows that a prefill routes to it. A first kernel packs every
// expert's rows into slabs. In the second, a block multiplies 64 pairs of the matrix's rows, which
// it widens to BF16 in registers, with up to four slabs at a time.

#include <cooperative_groups.h>
#include <cuda/barrier>

#include <perflane/cuda/device.hpp>

#include "ops/cuda/expert_job.cuh"
#include "ops/cuda/kernels.hpp"
#include "ops/cuda/pdl.cuh"
#include "ops/cuda/skinny_gemm.cuh"
#include "ops/cuda/slab_product.cuh"

namespace perflane::ops::kernels {
namespace {

constexpr int max_slabs = 4;
constexpr int max_stages = 6;
constexpr int pairs_in_block = default_block_size / 4;
/// The inputs of two steps, which are a whole number of stretches in every format.
constexpr int round_inputs = 2 * slab::inputs;

__device__ int slabs_of(int count) { return ceil_div(count, slab::rows); }

/// An expert's slabs, shared evenly among the fewest groups of up to max_slabs.
struct slab_groups {
  __device__ explicit slab_groups(int count)
      : slabs{slabs_of(count)}, groups{ceil_div(slabs, max_slabs)} {}

  __device__ int first_of(int group) const { return group * slabs / groups; }
  __device__ int size_of(int group) const { return first_of(group + 1) - first_of(group); }
  __device__ int group_of(int slab_index) const { return ((slab_index + 1) * groups - 1) / slabs; }

  int slabs, groups;
};

/// The groups of every expert in turn, each [steps, its slabs]. A step is the inputs of one slab.
/// Rows and inputs past the end are zero.
struct packed_rows {
  slab* slabs;
  int steps;
};

/// A block for each 64 rows and each round. A lane holds neighbouring weights, so each chunk gets
/// one word from the inputs of each of a group's four lanes.
template <typename Piece>
__global__ void __launch_bounds__(default_block_size)
    pack_rows_kernel(expert_job<bf16> job, packed_rows packed) {
  auto const unit = expert_counts{job}.find(blockIdx.y, [](int count) { return slabs_of(count); });
  if (unit.count == 0) {
    return;
  }
  constexpr int parts_in_piece = Piece::size / row_piece::size;
  int const row = threadIdx.x / 32 * 8 + threadIdx.x % 8;
  int const part = threadIdx.x % 32 / 8;
  int const member = unit.index * slab::rows + row;
  auto const* const x =
      member < unit.count ? job.input_of(job.members_of(unit.expert)[member]) : nullptr;
  row_piece of_lane[4];
#pragma unroll
  for (int t = 0; t < 4; ++t) {
    int const column = blockIdx.x * round_inputs + (part / parts_in_piece * 4 + t) * Piece::size +
                       part % parts_in_piece * row_piece::size;
    of_lane[t] = Piece::arranged(
        row_piece::load_if(x != nullptr && column < job.layer.matrix.inputs, x, column));
  }
  slab_groups const of_expert{unit.count};
  int const group = of_expert.group_of(unit.index);
  int const in_group = unit.index - of_expert.first_of(group);
  int const step = 2 * blockIdx.x + part / 2;
  auto& to = packed.slabs[(blockIdx.y - in_group) * packed.steps + step * of_expert.size_of(group) +
                          in_group];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    to.chunk(row, part % 2 * 4 + i) = {of_lane[0].word(i), of_lane[1].word(i), of_lane[2].word(i),
                                       of_lane[3].word(i)};
  }
}

using block_barrier = cuda::barrier<cuda::thread_scope_block>;

/// Brings a block's slabs into a ring of stages in shared memory, some steps before their use.
///
/// A stage's barrier opens when its copy has ended and every warp has begun the step before. So
/// warps may be a step apart, and a stage is free again two steps after its own, or three where
/// products run in the background.
template <int Slabs>
class slab_ring {
 public:
  __device__ slab_ring(slab const* source, int steps, slab* stages, block_barrier* barriers,
                       int count)
      : source_{source}, stages_{stages}, barriers_{barriers}, steps_{steps}, count_{count} {
    while (fetched_ < count_ - stages_in_use) {
      fetch();
    }
    arrival_ = barriers_[0].arrive();
  }

  /// Waits for the next step's slabs. Every thread of the block must call it.
  __device__ slab const* next() {
    barriers_[reading_].wait(std::move(arrival_));
    fetch();
    auto const* const ready = stages_ + reading_ * max_slabs;
    reading_ = after(reading_);
    arrival_ = barriers_[reading_].arrive();
    return ready;
  }

 private:
#ifdef PERFLANE_WGMMA
  static constexpr int stages_in_use = 3;
#else
  static constexpr int stages_in_use = 2;
#endif

  __device__ int after(int stage) const { return stage + 1 == count_ ? 0 : stage + 1; }

  __device__ void fetch() {
    if (fetched_ < steps_) {
      auto* const to = stages_ + writing_ * max_slabs;
      auto const* const from = source_ + fetched_ * Slabs;
      __builtin_assume(__isShared(to) && __isGlobal(from));
      cuda::memcpy_async(cooperative_groups::this_thread_block(), to, from,
                         cuda::aligned_size_t<16>{Slabs * sizeof(slab)}, barriers_[writing_]);
    }
    ++fetched_;
    writing_ = after(writing_);
  }

  slab const* source_;
  slab* stages_;
  block_barrier* barriers_;
  int steps_, count_;
  int fetched_ = 0, writing_ = 0, reading_ = 0;
  block_barrier::arrival_token arrival_;
};

/// One block's share: some pairs of outputs, for some of one expert's choices.
struct tile {
  int expert, first_pair, size;
  std::int32_t const* choices;
  slab const* slabs;
};

/// Stores a tile's sums a slab at a time, through shared memory so that a warp writes neighbours.
template <weight_format Format, int Slabs>
__device__ void store_tile(expert_job<bf16> const& job, tile const& own,
                           slab_product<Slabs> const& product, void* memory) {
  auto& sums = *static_cast<float2(*)[slab::rows][pairs_in_block + 2]>(memory);
  int const pair = threadIdx.x % pairs_in_block;
  output_pair<bf16, Format> const result{job.layer, own.expert, own.first_pair + pair};
#pragma unroll
  for (int s = 0; s < Slabs; ++s) {
    __syncthreads();
    product.visit_sums(s, [&](int row, float2 both) { sums[row][threadIdx.x / 4] = both; });
    __syncthreads();
    int const rows = min(slab::rows, own.size - s * slab::rows);
    for (int row = threadIdx.x / pairs_in_block; row < rows;
         row += default_block_size / pairs_in_block) {
      result.finish(job.layer, job.output_of(own.choices[s * slab::rows + row]), sums[row][pair]);
    }
  }
}

template <weight_format Format, int Slabs>
__device__ void multiply_tile(expert_job<bf16> const& job, tile const& own, int steps, slab* stages,
                              block_barrier* barriers, int stage_count) {
  using reader = pair_reader<Format>;
  using piece = typename reader::piece;
  constexpr int stretches = round_inputs / reader::stretch;
  constexpr int quads_in_piece = piece::size / 4;
  constexpr int quads_in_step = slab::inputs / 16;
  reader const weights{job.layer, own.expert, own.first_pair + static_cast<int>(threadIdx.x / 4)};
  struct round_of_weights {
    piece pieces[stretches][2];
  };
  auto const load_round = [&](int round) {
    round_of_weights loaded;
#pragma unroll
    for (int i = 0; i < stretches; ++i) {
      weights.load(loaded.pieces[i], round * stretches + i);
    }
    return loaded;
  };

  auto next = load_round(0);
  slab_ring<Slabs> ring{own.slabs, steps, stages, barriers, stage_count};
  slab_product<Slabs> product;
  for (int round = 0; round < steps / 2; ++round) {
    auto const now = next;
    next = load_round(round + 1);
    slab const* x = nullptr;
#pragma unroll
    for (int quad = 0; quad < 2 * quads_in_step; ++quad) {
      x = quad % quads_in_step == 0 ? ring.next() : x;
      auto const& both = now.pieces[quad / quads_in_piece];
      product.add(both[0].quad(quad % quads_in_piece), both[1].quad(quad % quads_in_piece), x,
                  quad % quads_in_step);
    }
    product.finish();  // The next round overwrites the registers that the last product reads.
  }
  store_tile<Format>(job, own, product, stages);
}

/// Neighbouring blocks take an expert's groups for one part of the outputs, so that they find its
/// weights in L2.
template <weight_format Format>
__global__ void __launch_bounds__(default_block_size, 1)
    grouped_gemm_kernel(__grid_constant__ expert_job<bf16> const job, packed_rows packed,
                        int stage_count) {
  extern __shared__ __align__(128) slab grouped_gemm_stages[];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ block_barrier barriers[max_stages];
  __shared__ std::int32_t choices[max_slabs * slab::rows];
  static_assert(max_slabs * slab::rows == default_block_size, "a thread loads one choice");

  expert_counts const counts{job};
  int const parts = ceil_div(job.layer.pairs, pairs_in_block);
  auto const unit =
      counts.find(blockIdx.x, [&](int count) { return slab_groups{count}.groups * parts; });
  if (unit.count == 0) {
    return;
  }
  slab_groups const of_expert{unit.count};
  int const first = of_expert.first_of(unit.index % of_expert.groups);
  int const slabs = of_expert.size_of(unit.index % of_expert.groups);
  int const earlier = counts.units_before(unit.expert, [](int count) { return slabs_of(count); });
  tile const own{unit.expert, unit.index / of_expert.groups * pairs_in_block,
                 min(slabs * slab::rows, unit.count - first * slab::rows), choices,
                 packed.slabs + (earlier + first) * packed.steps};
  if (threadIdx.x < stage_count) {
    init(&barriers[threadIdx.x], default_block_size);
  }
  if (threadIdx.x < own.size) {
    choices[threadIdx.x] = job.members_of(unit.expert)[first * slab::rows + threadIdx.x];
  }
  __syncthreads();

  auto const multiply = [&]<int Slabs>(std::integral_constant<int, Slabs>) {
    if (slabs == Slabs) {
      multiply_tile<Format, Slabs>(job, own, packed.steps, grouped_gemm_stages, barriers,
                                   stage_count);
    }
  };
  multiply(std::integral_constant<int, 1>{});
  multiply(std::integral_constant<int, 2>{});
  multiply(std::integral_constant<int, 3>{});
  multiply(std::integral_constant<int, max_slabs>{});
}

}  // namespace

bool try_grouped_gemm(tensor const& out, tensor const& x, linear_weights const& weights,
                      routing const& chosen, epilogue then, std::span<std::byte> scratch,
                      cudaStream_t stream) {
  expert_job<bf16> const job{out, x, weights, chosen, then};
  int const rounds = ceil_div(static_cast<int>(x.width()), round_inputs);
  int const most_slabs = job.most_groups(slab::rows);
  packed_rows const packed{reinterpret_cast<slab*>(scratch.data()), 2 * rounds};
  if (job.rows <= max_skinny_rows || !suits_tensor_cores(x, weights) ||
      sizeof(slab) * most_slabs * packed.steps > scratch.size()) {
    return false;
  }
  // An A100 or an H100 has room for five or six stages, and a GB10 or an L40S for three.
  constexpr int stage_bytes = max_slabs * sizeof(slab);
  int const stages = std::min<int>(
      max_stages, device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) / stage_bytes);
  int const blocks =
      job.most_groups(max_slabs * slab::rows) * ceil_div(job.layer.pairs, pairs_in_block);
  for_format(
      weights.format, [&]<weight_format Format>(std::integral_constant<weight_format, Format>) {
        pack_rows_kernel<weight_piece<Format>>
            <<<dim3(rounds, most_slabs), default_block_size, 0, stream>>>(job, packed);
        PERFLANE_CUDA_CHECK(cudaFuncSetAttribute(grouped_gemm_kernel<Format>,
                                                 cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                 stages * stage_bytes));
        grouped_gemm_kernel<Format>
            <<<blocks, default_block_size, stages * stage_bytes, stream>>>(job, packed, stages);
      });
  PERFLANE_CUDA_CHECK(cudaGetLastError());
  return true;
}

}  // namespace perflane::ops::kernels
