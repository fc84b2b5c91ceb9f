// Flash attention for Hopper, for the long sequences of a video, with heads of 128. A block takes
// 128 queries of one head. One warpgroup brings tiles of keys and values into shared memory, and
// two multiply them with 64 queries each, which stay in registers.
//
// It is faster than cuDNN's because it seldom looks for a row's highest score. A softmax is the
// same whatever is subtracted from a row, and FP32 and BF16 keep their precision at any size. So
// the first tile's maximum serves until a tile's weights near an overflow. Only such a tile is
// scored again, with the usual rescaling.

#include <cuda.h>

#include <numbers>

#include "ops/cuda/kernels.hpp"
#include "ops/cuda/wgmma.cuh"

#ifdef PERFLANE_WGMMA
#include <cuda/ptx>
#endif

namespace perflane::ops::kernels {
namespace flash {
namespace {

constexpr int head_dim = 128;
constexpr int tile_keys = 128;
constexpr int block_queries = 128;
constexpr int warpgroup_size = 128;
constexpr int block_size = 3 * warpgroup_size;
constexpr int stage_count = 3;
/// A swizzled row has 128 bytes, so a head lies in two halves.
constexpr int half_dim = 64;

struct alignas(1024) head_tile {
  bf16 halves[2][tile_keys][half_dim];
};

/// What one step reads: a tile of keys, and the values of the tile before it.
struct stage {
  head_tile keys, values;
};

/// An operand of [tokens, num_heads, head_dim].
struct token_rows {
  explicit token_rows(tensor const& x)
      : data{x.data<bf16>()}, token_stride{x.strides[0]}, head_stride{x.strides[1]} {}

  bf16* data;
  std::int64_t token_stride, head_stride;
};

struct attention_job {
  CUtensorMap key_map, value_map;
  token_rows out, query;
  int queries, keys;
  float scale_log2;  ///< Turns a score into a power of two.
};

#ifdef PERFLANE_WGMMA

/// The pairs of channels of a token, in this block's head.
__device__ std::uint32_t* pairs_of(token_rows const& x, int token) {
  return reinterpret_cast<std::uint32_t*>(x.data + token * x.token_stride +
                                          blockIdx.y * x.head_stride);
}

/// A ring of stages in shared memory. The producer and each consumer step through their own copy.
struct stage_ring {
  __device__ static void wait_for(std::uint64_t* barrier, std::uint32_t parity) {
    while (!cuda::ptx::mbarrier_try_wait_parity(barrier, parity)) {
    }
  }
  __device__ void wait_until_full() const { wait_for(full + index, phase); }
  __device__ void wait_until_empty() const { wait_for(empty + index, phase ^ 1U); }

  __device__ void advance() {
    if (++index == stage_count) {
      index = 0;
      phase ^= 1U;
    }
  }

  stage* stages;
  std::uint64_t* full;
  std::uint64_t* empty;
  int index = 0;
  std::uint32_t phase = 0;
};

/// Fills a stage for each tile of keys and one more, by TMA, which gives zeros past the last key.
__device__ void produce(attention_job const& job, stage_ring ring) {
  namespace ptx = cuda::ptx;
  auto const fetch = [&](head_tile& to, CUtensorMap const& map, int tile) {
    for (int half = 0; half < 2; ++half) {
      int const from[] = {half * half_dim, static_cast<int>(blockIdx.y), tile * tile_keys};
      ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, to.halves[half], &map, from,
                                ring.full + ring.index);
    }
  };
  int const tiles = ceil_div(job.keys, tile_keys);
  for (int tile = 0; tile <= tiles; ++tile, ring.advance()) {
    ring.wait_until_empty();
    std::uint32_t const bytes = tile == 0 || tile == tiles ? sizeof(head_tile) : sizeof(stage);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared,
                                   ring.full + ring.index, bytes);
    if (tile < tiles) {
      fetch(ring.stages[ring.index].keys, job.key_map, tile);
    }
    if (tile > 0) {
      fetch(ring.stages[ring.index].values, job.value_map, tile - 1);
    }
  }
}

/// One instruction, where exp2f takes three for the sake of subnormal results.
__device__ float exp2_flushed(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// One thread's part of a warpgroup's 64 queries: two rows, eight apart, as in mma_m16n8k16.
class consumer {
 public:
  __device__ consumer(attention_job const& job, stage_ring ring, int warpgroup)
      : job_{job}, ring_{ring}, warpgroup_{warpgroup} {
#pragma unroll
    for (int i = 0; i < 2 * quads; ++i) {
      auto const* const pairs = pairs_of(job.query, min(query_of(i % 2), job.queries - 1));
      int const first = i / 2 * 8 + lane_in_group();
      query_[i / 2][i % 2] = {pairs[first], pairs[first + 4]};
    }
    wgmma::pin(query_);
  }

  __device__ void run() {
    int const tiles = ceil_div(job_.keys, tile_keys);
    ring_.wait_until_full();
    weigh_with_new_maxima(0);
    finish_tile();
    if (warpgroup_ == 1) {
      pass_turn();
    }
    for (int tile = 1; tile < tiles - 1; ++tile) {
      step<false>(tile);
    }
    step<true>(tiles - 1);
    wgmma::fence();
    start_weighted_sum();
    wgmma::wait<0>();
    wgmma::pin(attended_);
    store_rows();
  }

 private:
  static constexpr int quads = head_dim / 16;
  static constexpr int columns = head_dim / 4;  // of a row, in one thread
  static_assert(tile_keys == head_dim, "the scores and the output have one shape");
  /// A thread's weights of a row in a tile may add up to this, which leaves FP32 room for any
  /// values' sum.
  static constexpr float max_tile_sum = 0x1p40F;
  /// The first of each kind of named barrier, of which each warpgroup has its own.
  static constexpr int vote_barrier = 1, turn_barrier = 3;

  using accumulator = float[head_dim / 8][4];
  __device__ static float& at(accumulator& sums, int row, int column) {
    return sums[column / 2][2 * row + column % 2];
  }

  __device__ static int query_of(int row) {
    return static_cast<int>(blockIdx.x * block_queries + threadIdx.x / 32 * 16) + 8 * row +
           lane_group();
  }

  /// The warpgroups start their products in turns, so that one's softmax meets the other's
  /// products.
  __device__ void wait_for_turn() const {
    asm volatile("bar.sync %0, 256;" ::"r"(turn_barrier + warpgroup_) : "memory");
  }
  __device__ void pass_turn() const {
    asm volatile("bar.arrive %0, 256;" ::"r"(turn_barrier + 1 - warpgroup_) : "memory");
  }

  __device__ bool any_in_warpgroup(bool vote) const {
    int any = 0;
    asm volatile(
        "{.reg .pred p; setp.ne.b32 p, %1, 0; bar.red.or.pred p, %2, 128, p; selp.b32 %0, 1, 0, p;}"
        : "=r"(any)
        : "r"(int{vote}), "r"(vote_barrier + warpgroup_)
        : "memory");
    return __any_sync(0xffffffffU, any);  // Shows the compiler that no warp diverges on it.
  }

  __device__ static std::uint64_t descriptor_of(head_tile const& tile) {
    return wgmma::descriptor(&tile, sizeof(tile.halves[0]), 8 * sizeof(tile.halves[0][0]),
                             wgmma::swizzle::bytes_128);
  }

  __device__ void start_scores() {
    auto const keys = descriptor_of(ring_.stages[ring_.index].keys);
#pragma unroll
    for (int i = 0; i < quads; ++i) {
      int const bytes = i / 4 * sizeof(head_tile::halves[0]) + i % 4 * 16 * sizeof(bf16);
      wgmma::m64n128k16<false>(scores_, query_[i][0], query_[i][1], keys + bytes / 16, i > 0);
    }
    wgmma::commit();
  }

  __device__ void start_weighted_sum() {
    auto const values = descriptor_of(ring_.stages[ring_.index].values);
#pragma unroll
    for (int i = 0; i < quads; ++i) {
      int const bytes = i * 16 * sizeof(head_tile::halves[0][0]);
      wgmma::m64n128k16<true>(attended_, weights_[i][0], weights_[i][1], values + bytes / 16, true);
    }
    wgmma::commit();
  }

  __device__ void mask_absent_keys(int tile) {
    int const present = job_.keys - tile * tile_keys - 2 * lane_in_group();
#pragma unroll
    for (int column = 0; column < columns; ++column) {
      if (column / 2 * 8 + column % 2 >= present) {
        at(scores_, 0, column) = at(scores_, 1, column) = -INFINITY;
      }
    }
  }

  /// Turns the scores into weights in place, and adds those up.
  __device__ void exponentiate() {
#pragma unroll
    for (int i = 0; i < 2 * columns; ++i) {
      float& score = at(scores_, i % 2, i / 2);
      score = exp2_flushed(score * job_.scale_log2 - maxima_[i % 2]);
      tile_sums_[i % 2] = i < 2 ? score : tile_sums_[i % 2] + score;
    }
  }

  /// The online softmax's usual step. No product may be running.
  __device__ void weigh_with_new_maxima(int tile) {
    wgmma::fence();
    start_scores();
    wgmma::wait<0>();
    wgmma::pin(scores_);
    mask_absent_keys(tile);
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float highest = -INFINITY;
#pragma unroll
      for (int column = 0; column < columns; ++column) {
        highest = fmaxf(highest, at(scores_, row, column));
      }
      highest = fmaxf(maxima_[row], warp_reduce<4>(highest, maximum{}) * job_.scale_log2);
      float const rescale = exp2_flushed(maxima_[row] - highest);
      maxima_[row] = highest;
      sums_[row] *= rescale;
#pragma unroll
      for (int column = 0; column < columns; ++column) {
        at(attended_, row, column) *= rescale;
      }
    }
    exponentiate();
  }

  /// Frees the stage, rounds the weights for the next step's product, and waits for its stage.
  __device__ void finish_tile() {
    if (threadIdx.x % 32 == 0) {
      cuda::ptx::mbarrier_arrive(ring_.empty + ring_.index);
    }
    ring_.advance();
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      sums_[row] += tile_sums_[row];
#pragma unroll
      for (int i = 0; i < quads; ++i) {
        weights_[i][row] =
            quad_from_floats({at(scores_, row, 4 * i), at(scores_, row, 4 * i + 1),
                              at(scores_, row, 4 * i + 2), at(scores_, row, 4 * i + 3)});
      }
    }
    wgmma::pin(weights_);
    wgmma::pin(attended_);
    ring_.wait_until_full();
  }

  /// Weighs a tile's keys while the tensor cores add the values of the tile before.
  template <bool IsLast>
  __device__ void step(int tile) {
    wait_for_turn();
    wgmma::fence();
    start_scores();
    start_weighted_sum();
    if (!IsLast || warpgroup_ == 0) {
      pass_turn();
    }
    wgmma::wait<1>();
    wgmma::pin(scores_);
    if (IsLast) {
      mask_absent_keys(tile);
    }
    exponentiate();
    bool const nears_overflow =
        any_in_warpgroup(fmaxf(tile_sums_[0], tile_sums_[1]) > max_tile_sum);
    wgmma::wait<0>();
    wgmma::pin(attended_);
    wgmma::pin(weights_);
    if (nears_overflow) {
      weigh_with_new_maxima(tile);
    }
    finish_tile();
  }

  __device__ void store_rows() {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float const factor = 1.0F / warp_reduce<4>(sums_[row], plus{});
      if (query_of(row) < job_.queries) {
        auto* const pairs = pairs_of(job_.out, query_of(row)) + lane_in_group();
#pragma unroll
        for (int column = 0; column < columns; column += 2) {
          pairs[2 * column] = bits_of(__floats2bfloat162_rn(
              at(attended_, row, column) * factor, at(attended_, row, column + 1) * factor));
        }
      }
    }
  }

  attention_job const& job_;
  stage_ring ring_;
  int warpgroup_;
  bf16_quad query_[quads][2];
  bf16_quad weights_[quads][2];
  accumulator scores_;
  accumulator attended_ = {};
  float maxima_[2] = {-INFINITY, -INFINITY};  // The highest scaled scores that were looked for.
  float sums_[2] = {};
  float tile_sums_[2];
};

#endif

/// The grid is (queries / block_queries, heads). It is empty unless built for sm_90a.
__global__ void __launch_bounds__(block_size, 1)
    flash_attention_kernel([[maybe_unused]] __grid_constant__ attention_job const job) {
#ifdef PERFLANE_WGMMA
  extern __shared__ stage flash_stages[];
  __shared__ std::uint64_t full[stage_count], empty[stage_count];
  if (threadIdx.x < stage_count) {
    cuda::ptx::mbarrier_init(full + threadIdx.x, 1);
    cuda::ptx::mbarrier_init(empty + threadIdx.x, 2 * warpgroup_size / 32);
    cuda::ptx::fence_proxy_async(cuda::ptx::space_shared);
  }
  __syncthreads();

  stage_ring const ring{flash_stages, full, empty};
  int const warpgroup = __shfl_sync(0xffffffffU, threadIdx.x / warpgroup_size, 0);
  // The producer hands most of its registers to the consumers.
  if (warpgroup == 2) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
    if (threadIdx.x % warpgroup_size == 0) {
      produce(job, ring);
    }
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
    consumer{job, ring, warpgroup}.run();
  }
#endif
}

/// Lets TMA copy half a head of a tile's tokens from [tokens, num_heads, head_dim].
CUtensorMap tensor_map_of(tensor const& x) {
  decltype(&cuTensorMapEncodeTiled) encode = nullptr;
  auto** const found = reinterpret_cast<void**>(&encode);
#if CUDART_VERSION >= 12060  // An older toolkit leaves the kernel empty.
  PERFLANE_CUDA_CHECK(
      cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", found, 12000, cudaEnableDefault));
#endif
  auto const bytes = [&](int axis) { return x.strides[axis] * sizeof(bf16); };
  auto const size = [&](int axis) { return static_cast<cuuint64_t>(x.shape[axis]); };
  cuuint64_t const sizes[] = {size(2), size(1), size(0)};
  cuuint64_t const strides[] = {bytes(1), bytes(0)};
  cuuint32_t const box[] = {half_dim, 1, tile_keys};
  cuuint32_t const steps[] = {1, 1, 1};
  CUtensorMap map;
  require(
      *found != nullptr && encode(&map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 3, x.data(), sizes,
                                  strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                  CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS,
      "the driver made no tensor map of attention's keys or values");
  return map;
}

bool is_built_for_this_gpu() {
  cudaFuncAttributes code{};
  PERFLANE_CUDA_CHECK(cudaFuncGetAttributes(&code, flash_attention_kernel));
  return code.sharedSizeBytes > 0;  // The empty kernel has no barriers.
}

}  // namespace
}  // namespace flash

bool try_flash_attention(tensor const& out, attention_inputs const& in, cudaStream_t stream) {
  if (out.shape.rank() != 3 || out.type != dtype::bf16 || out.width() != flash::head_dim ||
      in.key.shape[0] < long_sequence_keys || in.bias || in.sinks || in.scale <= 0 ||
      !std::ranges::all_of(std::array{out, in.query, in.key, in.value}, is_packable) ||
      !flash::is_built_for_this_gpu()) {
    return false;
  }
  flash::attention_job const job{flash::tensor_map_of(in.key),
                                 flash::tensor_map_of(in.value),
                                 flash::token_rows{out},
                                 flash::token_rows{in.query},
                                 static_cast<int>(out.shape[0]),
                                 static_cast<int>(in.key.shape[0]),
                                 in.scale * std::numbers::log2e_v<float>};
  constexpr int shared_bytes = flash::stage_count * sizeof(flash::stage);
  PERFLANE_CUDA_CHECK(cudaFuncSetAttribute(
      flash::flash_attention_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  dim3 const grid(ceil_div(job.queries, flash::block_queries), out.shape[1]);
  flash::flash_attention_kernel<<<grid, flash::block_size, shared_bytes, stream>>>(job);
  PERFLANE_CUDA_CHECK(cudaGetLastError());
  return true;
}

}  // namespace perflane::ops::kernels
