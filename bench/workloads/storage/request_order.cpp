#include "workloads/storage/request_order.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <perflane/seeded.hpp>

namespace perflane::bench::storage {
namespace {

/// A permutation of the numbers of `bits` bits, since each step can be undone. Unlike a shuffled
/// list it needs no memory, however large the file.
std::uint64_t shuffled(std::uint64_t index, int bits, std::uint64_t key) {
  auto const mask = (std::uint64_t{1} << bits) - 1;
  for (auto const odd : {0x9e3779b97f4a7c15U, 0xbf58476d1ce4e5b9U, 0x94d049bb133111ebU}) {
    index = ((index + key) * odd) & mask;
    index ^= index >> (bits / 2 + 1);
    key = std::rotr(key, 21);
  }
  return index;
}

}  // namespace

request_order::request_order(io_job job, std::uint64_t seed)
    : job_{std::move(job)},
      seed_{seed},
      file_bytes_{job_.file_bytes()},
      blocks_{file_bytes_ / job_.largest_block()} {}

std::optional<io_request> request_order::next() {
  bool const is_write =
      std::cmp_greater_equal(seeded_bits(seed_, requests_++) % 100, job_.read_percent);
  auto bytes = is_write ? job_.write_block : job_.read_block;
  if (job_.short_last_block && position_ < file_bytes_) {
    bytes = std::min<std::uint64_t>(bytes, file_bytes_ - position_);
  }
  if (auto const offset = job_.random ? next_at_random() : next_in_sequence(bytes)) {
    return io_request{.is_write = is_write, .offset = *offset, .bytes = bytes};
  }
  position_ = 0;
  ++passes_;
  return std::nullopt;
}

std::optional<std::uint64_t> request_order::next_in_sequence(std::size_t bytes) {
  if (position_ + bytes > file_bytes_) {
    return std::nullopt;
  }
  return std::exchange(position_, position_ + bytes);
}

std::optional<std::uint64_t> request_order::next_at_random() {
  auto const count = std::bit_ceil(blocks_);
  auto const key = seeded_bits(~seed_, passes_);
  while (position_ < count) {
    if (auto const block = shuffled(position_++, std::countr_zero(count), key); block < blocks_) {
      return block * job_.largest_block();
    }
  }
  return std::nullopt;
}

}  // namespace perflane::bench::storage
