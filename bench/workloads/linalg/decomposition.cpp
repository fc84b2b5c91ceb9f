#include "workloads/linalg/decomposition.hpp"

#include <fmt/format.h>

#include <perflane/cuda/data.hpp>

#include "workloads/linalg/accuracy.hpp"
#include "workloads/linalg/kernels.hpp"

namespace perflane::bench::linalg {
namespace {

std::uint64_t singular_vector_bytes(problem kind, std::int64_t size) {
  return kind == problem::svd ? square_bytes(size) : 0;
}

}  // namespace

decomposition::decomposition(cusolver_context const& library, routine const& how, std::int64_t size)
    : library_{&library},
      how_{how},
      size_{size},
      matrix_{memory_kind::device, square_bytes(size)},
      input_{memory_kind::device, square_bytes(size)},
      values_{memory_kind::device, size * sizeof(float)},
      left_{memory_kind::device, singular_vector_bytes(how.kind, size)},
      right_{memory_kind::device, singular_vector_bytes(how.kind, size)},
      status_{memory_kind::device, sizeof(int)},
      workspace_{how.workspace(library, operands())} {
  fill_normal({matrix_.bytes()}, 1, 1.0F, library.stream());
  if (how.kind == problem::eigen) {
    make_symmetric(matrix(), size, library.stream());
  }
  poison_output();
}

std::uint64_t decomposition::device_bytes(routine const& how, std::int64_t size) {
  // The matrix, its copy and the check's product; the values and the check's distances.
  return 3 * square_bytes(size) + 2 * size * sizeof(float) +
         2 * singular_vector_bytes(how.kind, size) + how.workspace_allowance(size);
}

void decomposition::solve() const {
  copy_async(input_.bytes(), matrix_.bytes(), library_->stream());
  how_.solve(*library_, operands(), workspace_);
}

void decomposition::poison_output() const {
  auto const output = result();
  for (auto const part : {output.values, output.left, output.right}) {
    poison(std::as_writable_bytes(part), library_->stream());
  }
  PERFLANE_CUDA_CHECK(cudaMemsetAsync(status_.data(), 0, status_.size(), library_->stream()));
}

output_check decomposition::check_output() const {
  int status = 0;
  copy_and_wait(std::as_writable_bytes(std::span{&status, 1}), status_.bytes(), library_->stream());
  if (status != 0) {
    return {false, fmt::format("it {} (cuSOLVER's info is {})",
                               status > 0 ? "did not converge" : "refused an argument", status)};
  }
  return check_errors(how_.kind, measure_errors(matrix(), result(), library_->stream()));
}

factors decomposition::result() const noexcept {
  bool const in_place = how_.kind == problem::eigen;
  return {.kind = how_.kind,
          .size = size_,
          .values = values_.as<float>(),
          .left = (in_place ? input_ : left_).as<float>(),
          .right = (in_place ? input_ : right_).as<float>()};
}

std::uint64_t decomposition::held_bytes() const noexcept {
  return matrix_.size() + input_.size() + values_.size() + left_.size() + right_.size() +
         workspace_.device.size();
}

solver_operands decomposition::operands() const noexcept {
  return {.size = size_,
          .input = input_.as<float>().data(),
          .values = values_.as<float>().data(),
          .left = left_.as<float>().data(),
          .right = right_.as<float>().data(),
          .status = status_.as<int>().data()};
}

}  // namespace perflane::bench::linalg
