// A matrix times the few rows of a step of decoding, with the norm before it and the gate or the
// residual after it. The weights do not depend on earlier kernels, so each kernel has their start
// fetched while it waits for those, and DRAM does not idle between two products.

#include "ops/cuda/gemv.cuh"
#include "ops/cuda/kernels.hpp"
#include "ops/cuda/pdl.cuh"
#include "ops/cuda/skinny_gemm.cuh"

namespace perflane::ops::kernels {
namespace {

/// With more rows, cuBLASLt is faster on a matrix that is not quantised.
constexpr int max_plain_rows = 8;

struct linear_job {
  bf16* out;
  bf16 const* x;
  paired_layer<bf16> layer;
  input_norm norm;
  std::int64_t out_stride, x_stride;
  int rows;
};

template <weight_format Format>
__global__ void __launch_bounds__(default_block_size, gemv<Format>::blocks_per_sm)
    gemv_kernel(__grid_constant__ linear_job const job) {
  gemv<Format> const product{job.layer, 0};
  product.prefetch();
  if (job.norm.scale != nullptr && blockIdx.x == 0 && threadIdx.x == 0) {
    prefetch(job.norm.scale, job.layer.matrix.inputs * sizeof(float));
  }
  pdl_wait();
  product(job.out, job.x, job.norm);
}

template <typename Product>
__global__ void __launch_bounds__(default_block_size, Product::blocks_per_sm)
    skinny_gemm_kernel(__grid_constant__ linear_job const job) {
  Product product{job.layer, 0, static_cast<int>(blockIdx.x)};
  product.prefetch();
  pdl_wait();
  product(
      job.rows, [&](int row) { return job.x + row * job.x_stride; },
      [&](int row) { return job.out + row * job.out_stride; });
}

}  // namespace

bool try_fused_linear(tensor const& out, tensor const& x, linear_weights const& weights,
                      linear_fusion const& fusion, cudaStream_t stream) {
  auto const& before = fusion.before;
  auto const rows = static_cast<int>(x.shape[0]);
  bool const is_gemv = rows == 1 && x.width() <= max_gemv_inputs;
  bool const takes_norm = before.kind == norm_kind::none ||
                          (is_gemv && before.is_plain_rms() && is_packable(before.scale));
  if (rows > (weights.is_quantised() ? max_skinny_rows : max_plain_rows) || !takes_norm ||
      !suits_tensor_cores(x, weights)) {
    return false;
  }
  linear_job const job{out.data<bf16>(),
                       x.data<bf16>(),
                       {weights, fusion.then, fusion.accumulates},
                       {before.scale.data<float>(), before.epsilon},
                       out.strides[0],
                       x.strides[0],
                       rows};
  for_format(weights.format,
             [&]<weight_format Format>(std::integral_constant<weight_format, Format>) {
               if (is_gemv) {
                 launch_pdl(gemv_kernel<Format>,
                            gemv<Format>::size_for(gemv_kernel<Format>, job.layer), stream, job);
                 return;
               }
               for_skinny_gemm<Format>(rows, [&]<typename Product>(Product*) {
                 launch_pdl(skinny_gemm_kernel<Product>, ceil_div(job.layer.pairs, Product::pairs),
                            default_block_size, stream, job);
               });
             });
  return true;
}

}  // namespace perflane::ops::kernels
