#include "ops/tensor.hpp"

#include <functional>
#include <numeric>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace perflane::ops {

void require(bool holds, char const* what) {
  if (!holds) {
    throw std::invalid_argument{what};
  }
}

dims::dims(std::span<std::int64_t const> values) {
  for (auto const value : values) {
    push_back(value);
  }
}

std::int64_t dims::product() const noexcept {
  return std::accumulate(begin(), end(), std::int64_t{1}, std::multiplies{});
}

std::string dims::text() const { return fmt::format("[{}]", fmt::join(begin(), end(), ", ")); }

tensor tensor::dense(std::uintptr_t address, dtype type, dims const& shape) {
  auto strides = shape;
  std::int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return {address, type, shape, strides};
}

bool tensor::is_dense() const {
  auto const packed = dense(address, type, shape).strides;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != packed[axis]) {
      return false;
    }
  }
  return true;
}

std::string tensor::text() const {
  return fmt::format("{}{}{}", name_of(type), shape.text(),
                     is_dense() ? "" : " by " + strides.text());
}

tensor tensor::slice(int axis, std::int64_t first, std::int64_t count) const {
  require(first >= 0 && count >= 0 && first + count <= shape[axis], "a slice is out of bounds");
  auto part = *this;
  part.address += first * strides[axis] * size_of(type);
  part.shape[axis] = count;
  return part;
}

tensor tensor::at(int axis, std::int64_t index) const {
  tensor part{.address = slice(axis, index, 1).address, .type = type};
  for (int kept = 0; kept < shape.rank(); ++kept) {
    if (kept != axis) {
      part.shape.push_back(shape[kept]);
      part.strides.push_back(strides[kept]);
    }
  }
  return part;
}

tensor tensor::permute(dims const& order) const {
  require(order.rank() == shape.rank(), "a permutation must name every axis");
  tensor moved{.address = address, .type = type};
  for (auto const axis : order) {
    moved.shape.push_back(shape[static_cast<int>(axis)]);
    moved.strides.push_back(strides[static_cast<int>(axis)]);
  }
  return moved;
}

tensor tensor::split_width(std::int64_t parts) const {
  require(width() % parts == 0, "a width does not divide into these parts");
  int const last = shape.rank() - 1;
  auto divided = *this;
  divided.shape[last] = parts;
  divided.strides[last] *= width() / parts;
  divided.shape.push_back(width() / parts);
  divided.strides.push_back(strides[last]);
  return divided;
}

tensor tensor::reshape(dims const& target) const {
  if (target == shape) {
    return *this;
  }
  require(is_dense() && target.product() == size(),
          "only a dense tensor of the same size reshapes");
  return dense(address, type, target);
}

tensor tensor::rows() const { return *this ? reshape({size() / width(), width()}) : *this; }

tensor host_view(std::span<float const> values, dims const& shape) {
  require(std::ssize(values) == shape.product(), "the values do not fill the shape");
  return tensor::dense(reinterpret_cast<std::uintptr_t>(values.data()), dtype::fp32, shape);
}

tensor host_view(std::span<std::int32_t const> values) {
  return tensor::dense(reinterpret_cast<std::uintptr_t>(values.data()), dtype::int32,
                       {std::ssize(values)});
}

}  // namespace perflane::ops
