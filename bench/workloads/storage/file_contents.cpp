#include "workloads/storage/file_contents.hpp"

#include <algorithm>
#include <cstring>

#include <perflane/checks.hpp>
#include <perflane/seeded.hpp>

namespace perflane::bench::storage {
namespace {

constexpr std::size_t stamp_bytes = sizeof(std::uint64_t);

}  // namespace

std::size_t file_contents::grain_of(io_job const& job) {
  std::size_t grain = 4096;
  while (job.alignment() % grain != 0) {
    --grain;
  }
  return grain;
}

file_contents::file_contents(io_job const& job, std::uint64_t seed)
    : grain_{grain_of(job)},
      seed_{seed},
      noise_(period + grain_),
      versions_(job.file_bytes() / grain_) {
  fill_pattern(std::span{noise_}.first(period), ~seed);
  fill_pattern(std::span{noise_}.subspan(period), ~seed);
}

void file_contents::fill_noise(std::span<std::byte> buffer, std::uint64_t offset) const {
  for (auto phase = offset % period; !buffer.empty(); phase = 0) {
    auto const bytes = std::min(buffer.size(), period - phase);
    std::memcpy(buffer.data(), &noise_[phase], bytes);
    buffer = buffer.subspan(bytes);
  }
}

void file_contents::stamp(std::span<std::byte> buffer, std::uint64_t offset) {
  auto grain = offset / grain_;
  for (std::size_t at = 0; at < buffer.size(); at += grain_, ++grain) {
    versions_[grain] = static_cast<std::uint8_t>(versions_[grain] % 255 + 1);
    auto const word = stamp_of(grain);
    std::memcpy(&buffer[at], &word, stamp_bytes);
  }
}

std::optional<std::uint64_t> file_contents::first_wrong(std::span<std::byte const> buffer,
                                                        std::uint64_t offset,
                                                        verify_mode depth) const {
  auto const noise_is_right = [&](std::size_t at) {
    return std::memcmp(&buffer[at + stamp_bytes], &noise_[(offset + at) % period + stamp_bytes],
                       grain_ - stamp_bytes) == 0;
  };
  auto grain = offset / grain_;
  for (std::size_t at = 0; at < buffer.size(); at += grain_, ++grain) {
    std::uint64_t word = 0;
    std::memcpy(&word, &buffer[at], stamp_bytes);
    if (versions_[grain] != 0 &&
        (word != stamp_of(grain) || (depth == verify_mode::every_byte && !noise_is_right(at)))) {
      return offset + at;
    }
  }
  return std::nullopt;
}

std::uint64_t file_contents::stamp_of(std::uint64_t grain) const {
  return seeded_bits(seed_, (grain << 8U) + versions_[grain]);
}

}  // namespace perflane::bench::storage
