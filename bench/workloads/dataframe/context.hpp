#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <perflane/cuda/buffer.hpp>
#include <perflane/cuda/stream.hpp>

namespace perflane::bench::dataframe {

/// A stream, and the memory pool of the work on it. The size of a result depends on the data, so
/// operations allocate as they go; once the pool has grown, that costs microseconds.
class context {
 public:
  context();

  [[nodiscard]] cuda_stream const& stream() const noexcept { return stream_; }

  /// Allocates from the pool. The memory is usable, and must be freed, in the order of the stream.
  [[nodiscard]] void* allocate(std::size_t bytes) const;

  /// While on, new memory holds poison instead of what an earlier run left there.
  void poison_allocations(bool on) noexcept { poisons_ = on; }

  /// The most that was allocated at once since reset_peak.
  [[nodiscard]] std::size_t peak_bytes() const;
  void reset_peak();

  /// Starts to read a count back, for await_count; only one may be under way. Work that is queued
  /// between the two calls keeps the GPU busy while the host waits for the count and acts on it.
  void request_count(unsigned const* on_device) const;
  [[nodiscard]] std::size_t await_count() const;

 private:
  cuda_stream stream_;
  buffer count_{memory_kind::pinned, sizeof(unsigned)};
  mutable cuda_event count_arrived_;
  unique_handle<cudaMemPool_t, cudaMemPoolDestroy> pool_;
  bool poisons_ = false;
};

/// A column of a table: it owns uninitialised device memory. Its context must outlive it.
template <typename T>
class column {
 public:
  column(context const& gpu, std::size_t size)
      : values_{static_cast<T*>(gpu.allocate(size * sizeof(T))), release{gpu.stream()}},
        size_{size} {}

  [[nodiscard]] T* data() const noexcept { return values_.get(); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::span<T> values() const noexcept { return {data(), size_}; }

 private:
  struct release {
    cudaStream_t stream;
    void operator()(T* values) const noexcept { cudaFreeAsync(values, stream); }
  };

  std::unique_ptr<T, release> values_;
  std::size_t size_;
};

void fill_with_zeros(context const& gpu, std::span<std::byte> bytes);

template <typename T>
[[nodiscard]] column<T> zeros(context const& gpu, std::size_t size) {
  column<T> made{gpu, size};
  fill_with_zeros(gpu, std::as_writable_bytes(made.values()));
  return made;
}

/// Copies device values to the host. Waits for the stream.
template <typename T>
[[nodiscard]] std::vector<T> to_host(context const& gpu, std::span<T> values) {
  return read_back<T>(std::as_bytes(values), gpu.stream());
}

}  // namespace perflane::bench::dataframe
