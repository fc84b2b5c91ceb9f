#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <set>
#include <sstream>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "workloads/storage/file_contents.hpp"
#include "workloads/storage/job_metrics.hpp"
#include "workloads/storage/latency_histogram.hpp"
#include "workloads/storage/page_buffer.hpp"
#include "workloads/storage/request_order.hpp"

namespace perflane::bench::storage {
namespace {

std::vector<io_request> one_pass(request_order& order) {
  std::vector<io_request> pass;
  while (auto const request = order.next()) {
    pass.push_back(*request);
  }
  return pass;
}

std::vector<std::uint64_t> offsets_of(std::vector<io_request> const& pass) {
  std::vector<std::uint64_t> offsets(pass.size());
  std::ranges::transform(pass, offsets.begin(), &io_request::offset);
  return offsets;
}

/// The kernel's flags for the mapping that holds `address`.
std::string flags_of(void const* address) {
  std::ifstream maps{"/proc/self/smaps"};
  bool holds = false;
  for (std::string line; std::getline(maps, line);) {
    std::uintptr_t from = 0;
    std::uintptr_t to = 0;
    char dash = 0;
    if (std::istringstream{line} >> std::hex >> from >> dash >> to && dash == '-') {
      holds = from <= std::bit_cast<std::uintptr_t>(address) &&
              std::bit_cast<std::uintptr_t>(address) < to;
    } else if (holds && line.starts_with("VmFlags:")) {
      return line;
    }
  }
  return {};
}

TEST(page_buffer, asks_for_huge_pages) {
  page_buffer const huge{3 << 20};
  EXPECT_EQ(std::bit_cast<std::uintptr_t>(huge.bytes().data()) % (2 << 20), 0);
  EXPECT_EQ(std::ranges::count(huge.bytes(), std::byte{}), 3 << 20);
  auto const flags = flags_of(&huge.bytes().back());
  ::madvise(huge.bytes().data(), huge.bytes().size(), MADV_HUGEPAGE);
  if (flags_of(huge.bytes().data()).find(" hg") == std::string::npos) {
    GTEST_SKIP() << "no transparent huge pages here, or an emulator that ignores the advice";
  }
  EXPECT_THAT(flags, testing::HasSubstr(" hg"));
}

TEST(request_order, a_random_pass_visits_each_block_once) {
  for (std::uint64_t const blocks : {1, 2, 3, 64, 1000, 4097}) {
    request_order in_sequence{{.bytes = blocks * 4096 + 7}, 1};
    request_order at_random{{.bytes = blocks * 4096 + 7, .random = true}, 1};
    auto const expected = offsets_of(one_pass(in_sequence));
    ASSERT_EQ(expected.size(), blocks);
    EXPECT_EQ(expected.back(), (blocks - 1) * 4096);
    for (int pass = 0; pass < 2; ++pass) {
      auto offsets = offsets_of(one_pass(at_random));
      std::ranges::sort(offsets);
      EXPECT_EQ(offsets, expected);
    }
  }
}

TEST(request_order, a_random_pass_has_no_stride_to_prefetch_by_and_differs_from_the_next) {
  request_order order{{.bytes = 4096 * 4096, .random = true}, 1};
  auto const first = offsets_of(one_pass(order));
  std::set<std::uint64_t> strides;
  for (std::size_t i = 1; i < first.size(); ++i) {
    strides.insert(first[i] - first[i - 1]);
  }
  EXPECT_GT(strides.size(), 2700);  // A true shuffle gives about 3010.
  EXPECT_NE(offsets_of(one_pass(order)), first);
}

TEST(request_order, a_mix_keeps_its_share_and_each_direction_its_size) {
  request_order order{{.bytes = 100 << 20, .write_block = 16384, .read_percent = 70}, 1};
  auto const pass = one_pass(order);
  std::uint64_t end = 0;
  for (auto const& request : pass) {
    ASSERT_EQ(request.offset, end);
    ASSERT_EQ(request.bytes, request.is_write ? 16384 : 4096);
    end += request.bytes;
  }
  auto const writes = std::ranges::count(pass, true, &io_request::is_write);
  EXPECT_NEAR(static_cast<double>(writes) / static_cast<double>(pass.size()), 0.3, 0.015);
}

TEST(latency_histogram, percentiles_are_right_at_every_scale) {
  for (std::int64_t const unit_ns : {1'000, 77'777, 1'000'000'000}) {
    latency_histogram all;
    latency_histogram odd;
    for (int i = 1; i <= 1000; ++i) {
      (i % 2 == 0 ? all : odd).add(std::chrono::nanoseconds{i * unit_ns});
    }
    all.add(odd);
    auto const unit_s = static_cast<double>(unit_ns) * 1e-9;
    for (double const share : {0.001, 0.5, 0.99, 1.0}) {
      EXPECT_NEAR(all.percentile_s(share) / (1000 * share * unit_s), 1.0, 0.004) << share;
    }
    EXPECT_DOUBLE_EQ(all.total_s(), 500500 * unit_s);
  }
}

TEST(job_metrics, follow_from_the_tally_and_only_one_rate_is_gated) {
  io_stats done{.time_s = 2.0, .read_bytes = 3'000'000'000, .written_bytes = 1'000'000'000};
  for (int i = 0; i < 100; ++i) {
    done.latencies.add(std::chrono::milliseconds{i < 98 ? 100 : 600});
  }
  std::map<std::string, double> values;
  std::vector<std::string> gated;
  for (auto const& [about, value] : readings_of({.read_percent = 70}, done)) {
    values[about.name] = value;
    if (about.gated) {
      gated.push_back(about.name);
    }
  }
  for (auto const& [name, expected] : std::map<std::string, double>{{"gbps", 2.0},
                                                                    {"read_gbps", 1.5},
                                                                    {"write_gbps", 0.5},
                                                                    {"iops", 50.0},
                                                                    {"latency_p50_s", 0.1},
                                                                    {"latency_p99_s", 0.6},
                                                                    {"depth_reached", 5.5}}) {
    EXPECT_NEAR(values.at(name) / expected, 1.0, 0.004) << name;
  }
  EXPECT_THAT(gated, testing::ElementsAre("iops"));
  EXPECT_TRUE(readings_of({.read_block = 1 << 20}, done).front().about.gated);
}

class written_contents : public testing::Test {
 protected:
  std::vector<std::byte> write(std::uint64_t offset, std::size_t bytes) {
    std::vector<std::byte> buffer(bytes);
    contents.fill_noise(buffer, offset);
    contents.stamp(buffer, offset);
    return buffer;
  }

  file_contents contents{{.bytes = 4 << 20}, 5};
};

TEST_F(written_contents, a_stale_or_misplaced_block_shows_in_its_stamps) {
  auto const stale = write(8192, 8192);
  auto const fresh = write(8192, 8192);
  auto const a_period_away = write(8192 + file_contents::period, 8192);
  EXPECT_EQ(contents.first_wrong(fresh, 8192, verify_mode::every_byte), std::nullopt);
  EXPECT_EQ(contents.first_wrong(stale, 8192, verify_mode::stamps), 8192);
  EXPECT_EQ(contents.first_wrong(a_period_away, 8192, verify_mode::stamps), 8192);
}

TEST_F(written_contents, a_block_is_still_judged_when_its_version_has_gone_round) {
  for (int i = 0; i < 600; ++i) {
    auto const stale = write(0, 4096);
    std::ignore = write(0, 4096);
    ASSERT_EQ(contents.first_wrong(stale, 0, verify_mode::stamps), 0) << i;
  }
}

TEST_F(written_contents, any_wrong_bit_shows_to_the_full_check) {
  auto block = write(0, 8192);
  for (std::size_t at = 0; at < block.size(); ++at) {
    block[at] ^= std::byte{0x10};
    ASSERT_EQ(contents.first_wrong(block, 0, verify_mode::every_byte), at / 4096 * 4096);
    block[at] ^= std::byte{0x10};
  }
}

TEST_F(written_contents, no_two_pages_are_alike_and_no_word_repeats_within_a_period) {
  auto const file = write(0, 4 << 20);
  auto const distinct = [&](std::size_t piece, std::size_t bytes) {
    std::set<std::string_view> pieces;
    for (std::size_t at = 0; at < bytes; at += piece) {
      pieces.emplace(reinterpret_cast<char const*>(&file[at]), piece);
    }
    return pieces.size();
  };
  EXPECT_EQ(distinct(4096, file.size()), 1024);
  EXPECT_EQ(distinct(8, file_contents::period), file_contents::period / 8);
}

}  // namespace
}  // namespace perflane::bench::storage
