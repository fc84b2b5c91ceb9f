// Attention to a cache on the tensor cores, for queries that share their keys: the heads of one KV
// head, and the tokens of one prompt. Sixteen of them make a tile, for which each key and value is
// read once, straight into registers. A step of decoding has too few tiles to fill the GPU, so a
// long context's keys are split among blocks, and a second kernel merges their results.

#include <perflane/cuda/device.hpp>

#include "ops/cuda/cached_attention.cuh"
#include "ops/cuda/kernels.hpp"
#include "ops/cuda/pdl.cuh"
#include "ops/cuda/tensor_core.cuh"

namespace perflane::ops::kernels {
namespace {

constexpr int tile_size = 16;  // in queries, and in keys
constexpr int warps = 4;
constexpr int max_splits = 32;
constexpr int span = 64;  // the channels of a value that a warp loads at once

using piece = row_piece;

/// Query q of a tile is head q % group, of row q / group.
struct tile_plan {
  int rows;   // of the whole batch
  int group;  // heads for each KV head
  int rows_in_tile;
  // With split keys, each split's normalised result, [rows, num_heads, splits, head_dim], and the
  // logarithm of its softmax's denominator.
  int splits;
  float* results;
  float* logsumexp;
};

/// One warp's running softmax. Lane 4g + t holds queries g and g + 8, which are its two `half`s,
/// and of each span of their results the 16 channels from 16t.
template <int Spans>
class tile_softmax {
 public:
  /// Loads one of the lane's two queries. `query` is null where the tile has none.
  __device__ void set_query(int half, bf16 const* query, int head_dim) {
#pragma unroll
    for (int p = 0; p < pieces; ++p) {
      queries_[half][p] =
          piece::load_if(query != nullptr && key_channel(p) < head_dim, query, key_channel(p));
    }
  }

  /// Starts a half's softmax with a sink. It must come before any key, and in one warp of a tile.
  __device__ void add_sink(int half, float score) {
    row_max_[half] = score;
    total_[half] = lane_in_group() == 0 ? 1.0F : 0.0F;
  }

  /// Takes in up to a tile of keys, of which `present` are written. A half sees the last `window`
  /// of those before its `ends`.
  __device__ void add(bf16 const* keys, bf16 const* values, int present, int const (&ends)[2],
                      int window, int head_dim, float scale) {
    piece key[2][pieces];
    piece value[Spans][4];
#pragma unroll
    for (int i = 0; i < 2 * pieces; ++i) {
      int const place = i / pieces * 8 + lane_group();
      int const channel = key_channel(i % pieces);
      key[i / pieces][i % pieces] =
          piece::load_if(place < present && channel < head_dim, keys, place * head_dim + channel);
    }
#pragma unroll
    for (int i = 0; i < Spans * 4; ++i) {
      int const place = own_key(i % 4);
      int const channel = i / 4 * span + lane_group() * piece::size;
      value[i / 4][i % 4] =
          piece::load_if(place < present && channel < head_dim, values, place * head_dim + channel);
    }

    float products[2][4] = {};
#pragma unroll
    for (int i = 0; i < 2 * 2 * pieces; ++i) {
      int const p = i / 4;
      int const quad = i / 2 % 2;
      mma_m16n8k16(products[i % 2], queries_[0][p].quad(quad), queries_[1][p].quad(quad),
                   key[i % 2][p].quad(quad));
    }
    bf16_quad const weights[] = {weigh(0, products, ends[0], window, scale),
                                 weigh(1, products, ends[1], window, scale)};
#pragma unroll
    for (int i = 0; i < Spans * piece::size; ++i) {
      mma_m16n8k16(sums_[i], weights[0], weights[1],
                   quad_across(value[i / piece::size], i % piece::size));
    }
  }

  /// Adds the other warps' parts to the first's, in a fixed order. The whole block must call it.
  __device__ void gather_in_first_warp() {
    __shared__ float2 sums[warps - 1][2][Spans * piece::size][32];
    __shared__ float2 softmax[warps - 1][2][32];  // row_max, and total
    int const warp = threadIdx.x / 32;
    int const lane = threadIdx.x % 32;
#pragma unroll
    for (int half = 0; half < 2 && warp > 0; ++half) {
      softmax[warp - 1][half][lane] = {row_max_[half], total_[half]};
#pragma unroll
      for (int i = 0; i < Spans * piece::size; ++i) {
        sums[warp - 1][half][i][lane] = {sums_[i][2 * half], sums_[i][2 * half + 1]};
      }
    }
    __syncthreads();
    for (int other = 0; other < warps - 1 && warp == 0; ++other) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        auto const [row_max, total] = softmax[other][half][lane];
        rescale_to(half, row_max);
        float const rescale = __expf(row_max - row_max_[half]);
        total_[half] += rescale * total;
#pragma unroll
        for (int i = 0; i < Spans * piece::size; ++i) {
          sums_[i][2 * half] += rescale * sums[other][half][i][lane].x;
          sums_[i][2 * half + 1] += rescale * sums[other][half][i][lane].y;
        }
      }
    }
  }

  /// Normalises one half's results and stores them in `out`, which is null where the tile has no
  /// query. Returns the half's logsumexp. The whole warp must call it.
  template <typename T>
  __device__ float finish(int half, T* out, int head_dim) const {
    float const total = warp_reduce<4>(total_[half], plus{});
#pragma unroll
    for (int part = 0; part < 2 * Spans; ++part) {
      int const channel = part / 2 * span + (2 * lane_in_group() + part % 2) * piece::size;
      float results[piece::size];
#pragma unroll
      for (int i = 0; i < piece::size; ++i) {
        float const sum = sums_[part / 2 * piece::size + i][2 * half + part % 2];
        results[i] = total == 0.0F ? 0.0F : sum / total;  // Padding has no key.
      }
      if (out != nullptr && channel < head_dim) {
        store(out + channel, results);
      }
    }
    return total == 0.0F ? lowest_score : row_max_[half] + __logf(total);
  }

 private:
  static constexpr int pieces = Spans * span / (4 * piece::size);  // of a key, in each lane

  __device__ static int key_channel(int p) { return (4 * p + lane_in_group()) * piece::size; }

  /// The four keys of a tile whose scores this lane gets, and whose values it therefore loads.
  __device__ static int own_key(int i) { return i / 2 * 8 + 2 * lane_in_group() + i % 2; }

  __device__ void rescale_to(int half, float score) {
    float const raised = fmaxf(row_max_[half], score);
    float const rescale = __expf(row_max_[half] - raised);
    row_max_[half] = raised;
    total_[half] *= rescale;
#pragma unroll
    for (auto& sums : sums_) {
      sums[2 * half] *= rescale;
      sums[2 * half + 1] *= rescale;
    }
  }

  /// The weights of this lane's keys, on the scale of the sums.
  __device__ bf16_quad weigh(int half, float const (&products)[2][4], int end, int window,
                             float scale) {
    float scores[4];
    float row_max = lowest_score;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      bool const is_seen = own_key(i) < end && own_key(i) >= end - window;
      scores[i] = is_seen ? scale * products[i / 2][2 * half + i % 2] : -INFINITY;
      row_max = fmaxf(row_max, scores[i]);
    }
    rescale_to(half, warp_reduce<4>(row_max, maximum{}));
#pragma unroll
    for (float& score : scores) {
      score = __expf(score - row_max_[half]);
      total_[half] += score;
    }
    return quad_from_floats(scores);
  }

  piece queries_[2][pieces];
  float row_max_[2] = {lowest_score, lowest_score};
  float total_[2] = {};  // of this lane's keys alone
  float sums_[Spans * piece::size][4] = {};
};

/// With `SplitKeys` a block has one tile, whose keys the warps of all blocks along the grid's z
/// take in turn. Without, each warp has a tile. The grid's y is the KV head.
template <int Spans, bool SplitKeys>
__global__ void __launch_bounds__(32 * warps, 2)
    tiled_attention_kernel(cache_reader<bf16> job, tile_plan plan) {
  pdl_wait();
  int const warp = threadIdx.x / 32;
  int const first_row = (SplitKeys ? blockIdx.x : blockIdx.x * warps + warp) * plan.rows_in_tile;
  int const end_row = min(first_row + plan.rows_in_tile, plan.rows);
  auto const row_of = [&](int half) { return first_row + (8 * half + lane_group()) / plan.group; };
  auto const head_of = [&](int half) {
    return blockIdx.y * plan.group + (8 * half + lane_group()) % plan.group;
  };

  int const turn = SplitKeys ? blockIdx.z * warps + warp : 0;
  int const turns = SplitKeys ? plan.splits * warps : 1;

  tile_softmax<Spans> state;
  int slots[2];
  int lengths[2];
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    int const row = row_of(half);
    state.set_query(half, row < end_row ? job.query_of(row, head_of(half)) : nullptr, job.head_dim);
    slots[half] = row < end_row ? job.slots[row] : padding_slot;
    lengths[half] = row < end_row ? job.positions[row] + 1 : 0;
    if (job.sinks != nullptr && turn == 0) {
      state.add_sink(half, job.sinks[head_of(half)]);
    }
  }

  // Each round serves the rows of one slot. Where prompts meet, a tile has several.
  for (int slot; (slot = warp_reduce<32>(max(slots[0], slots[1]), maximum{})) != padding_slot;) {
    int const own[] = {slots[0] == slot ? lengths[0] : 0, slots[1] == slot ? lengths[1] : 0};
    int const longest = warp_reduce<32>(max(own[0], own[1]), maximum{});
    auto const shortfall = [&](int half) { return own[half] > 0 ? longest - own[half] : 0; };
    int const shortest = longest - warp_reduce<32>(max(shortfall(0), shortfall(1)), maximum{});
    int const first_key = max(shortest - job.window, 0);
    for (int start = first_key + turn * tile_size; start < longest; start += turns * tile_size) {
      auto const offset = job.offset_of(slot, blockIdx.y, start);
      state.add(job.keys + offset, job.values + offset, longest - start,
                {own[0] - start, own[1] - start}, job.window, job.head_dim, job.scale);
    }
#pragma unroll
    for (int& waiting : slots) {
      waiting = waiting == slot ? padding_slot : waiting;
    }
  }

  if constexpr (SplitKeys) {
    state.gather_in_first_warp();
  }
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    bool const writes = row_of(half) < end_row && (!SplitKeys || warp == 0);
    if (!SplitKeys || plan.splits == 1) {
      state.finish(half, writes ? job.out_of(row_of(half), head_of(half)) : nullptr, job.head_dim);
      continue;
    }
    int const index = (row_of(half) * job.num_heads + head_of(half)) * plan.splits + blockIdx.z;
    float const logsumexp =
        state.finish(half, writes ? plan.results + index * job.head_dim : nullptr, job.head_dim);
    if (writes && lane_in_group() == 0) {
      plan.logsumexp[index] = logsumexp;
    }
  }
}

/// A warp for each head of each row, and a lane for four channels.
__global__ void __launch_bounds__(32) merge_splits_kernel(bf16* out, tile_plan plan, int head_dim) {
  constexpr int size = 4;
  pdl_wait();
  int const lane = threadIdx.x;
  int const first = blockIdx.x * plan.splits;
  bool const has_channels = lane * size < head_dim;
  pack<float, size> results[max_splits];
#pragma unroll
  for (int split = 0; split < max_splits; ++split) {
    results[split] = has_channels && split < plan.splits
                         ? load<size>(plan.results + (first + split) * head_dim + lane * size)
                         : pack<float, size>{};
  }
  float const logsumexp = lane < plan.splits ? plan.logsumexp[first + lane] : -INFINITY;
  float const weight = __expf(logsumexp - warp_reduce<32>(logsumexp, maximum{}));
  float const share = weight / warp_reduce<32>(weight, plus{});
  float merged[size] = {};
#pragma unroll
  for (int split = 0; split < max_splits; ++split) {
    float const own = __shfl_sync(0xffffffffU, share, split);
#pragma unroll
    for (int i = 0; i < size; ++i) {
      merged[i] += own * results[split][i];
    }
  }
  if (has_channels) {
    store(out + blockIdx.x * head_dim + lane * size, merged);
  }
}

/// Among how many blocks a step's keys are split: enough to fill the GPU, unless a block would get
/// too few keys to repay the merge. Only the cache's size counts, so that one graph serves all
/// steps.
int splits_for(int tiles, int keys) {
  constexpr int max_unsplit_keys = 256;
  int const blocks = device_attribute(cudaDevAttrMultiProcessorCount);
  return keys <= max_unsplit_keys
             ? 1
             : std::clamp(std::min(blocks / tiles, keys / (warps * tile_size)), 1, max_splits);
}

}  // namespace

bool try_tiled_attention(tensor const& out, cached_attention const& in,
                         std::span<std::byte> scratch, cudaStream_t stream) {
  static_assert(padding_slot < 0, "the greatest slot of a tile is a real one");
  constexpr int fewest_blocks = 64;  // With fewer and no splits, a block for each head is faster.
  cache_reader<bf16> const job{out, in};
  int const group = job.num_heads / job.num_kv_heads;
  auto const rows = static_cast<int>(out.shape[0]);
  bool const prompts = in.places.is_prefill;
  int const splits = prompts ? 1 : splits_for(rows * job.num_kv_heads, job.window);
  if (out.type != dtype::bf16 || in.bias || job.head_dim > 2 * span || group > tile_size ||
      out.address % 16 != 0 ||
      !(prompts || splits > 1 || (group > 1 && rows * job.num_kv_heads >= fewest_blocks))) {
    return false;
  }
  // Keys are split only for fewer tiles than there are SMs, whose results are a few megabytes.
  auto* const results = reinterpret_cast<float*>(scratch.data());
  tile_plan const plan{rows,   group,   prompts ? tile_size / group : 1,
                       splits, results, splits > 1 ? results + out.size() * splits : nullptr};
  int const rows_in_block = prompts ? warps * plan.rows_in_tile : 1;
  auto* const narrow = prompts ? tiled_attention_kernel<1, false> : tiled_attention_kernel<1, true>;
  auto* const wide = prompts ? tiled_attention_kernel<2, false> : tiled_attention_kernel<2, true>;
  launch_pdl(job.head_dim <= span ? narrow : wide,
             dim3((rows + rows_in_block - 1) / rows_in_block, job.num_kv_heads, splits), 32 * warps,
             stream, job, plan);
  if (splits > 1) {
    launch_pdl(merge_splits_kernel, rows * job.num_heads, 32, stream, job.out, plan, job.head_dim);
  }
  return true;
}

}  // namespace perflane::ops::kernels
