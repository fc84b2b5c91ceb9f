#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include <perflane/dtype.hpp>

namespace perflane::ops {

inline constexpr int max_rank = 6;

/// A shape or its strides, outermost axis first.
class dims {
 public:
  dims() = default;
  dims(std::initializer_list<std::int64_t> values) : dims{std::span{values}} {}
  explicit dims(std::span<std::int64_t const> values);

  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] std::int64_t operator[](int axis) const { return values_.at(axis); }
  [[nodiscard]] std::int64_t& operator[](int axis) { return values_.at(axis); }
  [[nodiscard]] std::int64_t const* begin() const noexcept { return values_.data(); }
  [[nodiscard]] std::int64_t const* end() const noexcept { return values_.data() + rank_; }
  [[nodiscard]] std::int64_t product() const noexcept;
  [[nodiscard]] std::string text() const;  ///< "[2, 3]"

  void push_back(std::int64_t value) { values_.at(rank_++) = value; }
  bool operator==(dims const&) const = default;

 private:
  std::array<std::int64_t, max_rank> values_{};
  int rank_ = 0;
};

/// A view of memory that someone else owns. The default one is "absent", for optional operands.
struct tensor {
  /// The address is a number and not a pointer, since a dry pass has addresses but no memory.
  std::uintptr_t address = 0;
  dtype type = dtype::fp32;
  dims shape;
  dims strides;  ///< Counted in elements. They may be 0 or negative.

  [[nodiscard]] static tensor dense(std::uintptr_t address, dtype type, dims const& shape);

  explicit operator bool() const noexcept { return shape.rank() > 0; }

  template <typename T = void>
  [[nodiscard]] T* data() const noexcept {
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): see `address`.
  }
  [[nodiscard]] std::int64_t size() const noexcept { return shape.product(); }
  [[nodiscard]] std::size_t bytes() const noexcept { return size() * size_of(type); }
  /// The extent of the last axis.
  [[nodiscard]] std::int64_t width() const { return shape[shape.rank() - 1]; }
  [[nodiscard]] bool is_dense() const;
  /// The type, the shape and, unless dense, the strides, as text. It is all that a plan depends on.
  [[nodiscard]] std::string text() const;

  [[nodiscard]] tensor slice(int axis, std::int64_t first, std::int64_t count) const;
  /// Fixes one axis at `index` and drops it.
  [[nodiscard]] tensor at(int axis, std::int64_t index) const;
  [[nodiscard]] tensor operator[](std::int64_t index) const { return at(0, index); }
  [[nodiscard]] tensor permute(dims const& order) const;
  /// Splits the last axis into [parts, width / parts], such as heads.
  [[nodiscard]] tensor split_width(std::int64_t parts) const;

  /// A view in another shape. The tensor must be dense, or have that shape already.
  [[nodiscard]] tensor reshape(dims const& target) const;
  /// The tensor reshaped to [everything else, width]. An absent tensor stays absent.
  [[nodiscard]] tensor rows() const;
};

/// A view of host values as a tensor, to upload.
[[nodiscard]] tensor host_view(std::span<float const> values, dims const& shape);
[[nodiscard]] tensor host_view(std::span<std::int32_t const> values);

/// Throws std::invalid_argument with `what` unless an operand is as an operator needs it.
void require(bool holds, char const* what);

}  // namespace perflane::ops
