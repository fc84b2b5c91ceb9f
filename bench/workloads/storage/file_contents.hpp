#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "workloads/storage/job.hpp"

namespace perflane::bench::storage {

/// How much of a block is compared when it is read.
enum class verify_mode { stamps, every_byte };

/// What a job's file should hold. No core makes fresh random bytes as fast as a good drive takes
/// them, so the file repeats one MiB of noise, which is more than drives and file systems compress
/// at once. Each grain, usually 4 KiB, then begins with a stamp made from its place and from how
/// often it was written. So no two are alike, and a lost or misplaced request shows in 8 bytes.
///
/// Threads may work on different ranges at once. Ranges are multiples of the job's alignment.
class file_contents {
 public:
  static constexpr std::size_t period = mebibyte;
  static constexpr std::size_t smallest_grain = 64;

  /// The size of a job's grains: the largest divisor of its alignment, up to 4 KiB.
  [[nodiscard]] static std::size_t grain_of(io_job const& job);

  file_contents(io_job const& job, std::uint64_t seed);

  /// Fills a buffer with the noise for `offset`. One that still holds the noise of an offset a
  /// whole `period` away needs only new stamps.
  void fill_noise(std::span<std::byte> buffer, std::uint64_t offset) const;

  /// Stamps the next version of this range, which the file is expected to hold from now on.
  void stamp(std::span<std::byte> buffer, std::uint64_t offset);

  /// The offset of the first grain that is not as last stamped. One that never was is not judged.
  [[nodiscard]] std::optional<std::uint64_t> first_wrong(std::span<std::byte const> buffer,
                                                         std::uint64_t offset,
                                                         verify_mode depth) const;

 private:
  [[nodiscard]] std::uint64_t stamp_of(std::uint64_t grain) const;

  std::size_t grain_;
  std::uint64_t seed_;
  std::vector<std::byte> noise_;  ///< One period, and its beginning again so that no grain wraps.
  std::vector<std::uint8_t> versions_;  ///< Each grain's version; 0 until it is written.
};

}  // namespace perflane::bench::storage
