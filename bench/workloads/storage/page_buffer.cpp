#include "workloads/storage/page_buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "common/units.hpp"

namespace perflane::bench::storage {

// The heap would hand out pages that are already in place, and so stay small.
page_buffer::page_buffer(std::size_t bytes) {
  constexpr std::size_t huge_page = 2 * mebibyte;
  std::size_t room = bytes + 2 * huge_page;  // So that both ends can lie in whole huge pages.
  void* start = ::mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    throw std::bad_alloc{};
  }
  mapping_.reset(start, [room](void* mapped) { ::munmap(mapped, room); });
  ::madvise(start, room, MADV_HUGEPAGE);
  bytes_ = {static_cast<std::byte*>(std::align(huge_page, bytes, start, room)), bytes};
  std::ranges::fill(bytes_, std::byte{});  // Keeps page faults off the clock.
}

}  // namespace perflane::bench::storage
