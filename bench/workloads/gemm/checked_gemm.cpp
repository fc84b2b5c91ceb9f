#include "workloads/gemm/checked_gemm.hpp"

#include "workloads/gemm/reference.hpp"

namespace perflane::bench {
namespace {

std::size_t matrix_bytes(dtype type, std::int64_t rows, std::int64_t columns) {
  return static_cast<std::size_t>(rows * columns) * size_of(type);
}

}  // namespace

checked_gemm::checked_gemm(ops::cublaslt_context const& context, precision const& format,
                           ops::matmul_shape shape)
    : stream_{context.stream()},
      k_{shape.k},
      output_type_{format.types.output},
      x_{memory_kind::device, matrix_bytes(format.types.input, shape.m, shape.k)},
      w_{memory_kind::device, matrix_bytes(format.types.input, shape.n, shape.k)},
      y_{memory_kind::device, matrix_bytes(format.types.output, shape.m, shape.n)},
      reference_{memory_kind::device, matrix_bytes(dtype::fp32, shape.m, shape.n)},
      matmul_{context, shape, format.types} {
  // Zeros or whole numbers would draw less power than real data, and so run faster.
  typed_span const x{x_.bytes(), format.types.input};
  typed_span const w{w_.bytes(), format.types.input};
  fill_normal(x, 1, format.input_stddev, stream_);
  fill_normal(w, 2, format.input_stddev, stream_);
  reference_matmul(x, w, shape.k, reference_.as<float>(), stream_);
  poison_output();
}

std::uint64_t checked_gemm::device_bytes(precision const& format, ops::matmul_shape shape) {
  return matrix_bytes(format.types.input, shape.m + shape.n, shape.k) +
         matrix_bytes(format.types.output, shape.m, shape.n) +
         matrix_bytes(dtype::fp32, shape.m, shape.n);
}

output_check checked_gemm::check_output(precision const& claimed) const {
  return check_close({output(), output_type_}, reference_.as<float>(), claimed.tolerance_for(k_),
                     stream_);
}

}  // namespace perflane::bench
