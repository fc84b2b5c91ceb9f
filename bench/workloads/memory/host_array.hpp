#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace perflane::bench {

/// An array in host memory. Unlike a vector it leaves its pages untouched, so each lands near the
/// thread that first uses it.
template <typename T>
class host_array {
 public:
  host_array() = default;
  explicit host_array(std::size_t size)
      : elements_{std::make_unique_for_overwrite<storage>(size)}, size_{size} {}

  [[nodiscard]] std::span<T> span() const noexcept { return {elements_.get(), size_}; }

 private:
  using storage = T[];  // NOLINT(*-avoid-c-arrays): unique_ptr's spelling of an array.

  std::unique_ptr<storage> elements_;
  std::size_t size_ = 0;
};

}  // namespace perflane::bench
