#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace perflane::bench::storage {

/// Owns zeroed memory that starts on a page, as direct requests need.
///
/// A drive takes only so many separate pieces of memory in one request, often fewer than the 256
/// ordinary pages of 1 MiB. The kernel then splits a request unless its pages happen to be
/// neighbours, so the rate depends on that luck. Huge pages are in one piece.
class page_buffer {
 public:
  /// Asks for transparent huge pages, which a system may have switched off.
  explicit page_buffer(std::size_t bytes);

  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return bytes_; }

 private:
  std::shared_ptr<void> mapping_;
  std::span<std::byte> bytes_;
};

}  // namespace perflane::bench::storage
