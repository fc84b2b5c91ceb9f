#include <atomic>
#include <cmath>
#include <limits>
#include <vector>

#include <perflane/cpus.hpp>
#include <perflane/seeded.hpp>

#include "bench/workloads/workload_driver.hpp"
#include "common/thread_pool.hpp"
#include "workloads/memory/triad.hpp"

namespace perflane::bench {
namespace {

TEST(thread_pool, covers_every_index_once_in_each_loop) {
  for (std::size_t const threads : {1, 2, 7}) {
    thread_pool pool{threads};
    std::vector<std::atomic<int>> visits(1003);
    for (int loop = 0; loop < 20; ++loop) {
      pool.for_each_chunk(visits.size(), 10, [&](std::size_t first, std::size_t count) {
        for (auto i = first; i < first + count; ++i) {
          ++visits.at(i);
        }
      });
    }
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 20), 1003);
  }
}

TEST(thread_pool, a_check_reports_its_first_failing_chunk) {
  thread_pool pool{3};
  auto const fails_from = [&](std::size_t index) {
    auto const check = [&](std::size_t first, std::size_t count) {
      return output_check{first + count <= index, "off"};
    };
    return pool.check_chunks(103, 10, check, "fine");
  };
  EXPECT_THAT(fails_from(103), passes());
  EXPECT_THAT(fails_from(102), fails_with("from 100: off"));
  EXPECT_THAT(fails_from(35), fails_with("from 30: off"));
}

TEST(triad_check, one_wrong_bit_or_a_nan_fails) {
  std::vector<float> a(101);
  for (std::size_t i = 0; i < a.size(); ++i) {
    a[i] = seeded_uniform(triad::b_seed, i) + 2 * seeded_uniform(triad::c_seed, i);
  }
  EXPECT_THAT(triad::check(a), passes());
  a[100] = std::nextafter(a[100], 9.0F);
  EXPECT_THAT(triad::check(a), fails_with("value 100 of 101"));
  a[3] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT(triad::check(a), fails_with("value 3 of 101"));
}

TEST(host_memory, workloads_are_sound_at_odd_sizes) {
  for (auto const* name : {"host-copy", "host-triad"}) {
    for (std::int64_t const bytes : {5, 5'000'011}) {
      SCOPED_TRACE(testing::Message{} << name << ' ' << bytes);
      expect_sound(*create_workload(name, {{"bytes", bytes}, {"threads", 3}}));
    }
  }
}

TEST(host_memory, a_copy_counts_its_bytes_once_and_a_triad_three_arrays) {
  for (auto const& [name, counted] : {std::pair{"host-copy", 4000.0}, {"host-triad", 12000.0}}) {
    auto const work = create_workload(name, {{"bytes", 4000}});
    work->set_up();
    auto const taken = work->run();
    EXPECT_NEAR(taken.metrics.at("gbps") * 1e9 * taken.time_s, counted, 1e-6);
    EXPECT_EQ(work->describe().gpus, 0);
  }
}

TEST(host_memory, threads_follow_the_affinity_mask) {
  EXPECT_EQ(create_workload("host-copy")->notes().at("threads"),
            std::to_string(allowed_cpus().size()));
  cpu_pin const pin{allowed_cpus().front()};
  EXPECT_EQ(create_workload("host-copy")->notes().at("threads"), "1");
}

TEST(host_memory, empty_work_is_refused) {
  EXPECT_EQ(refused_key("host-copy", {{"bytes", 0}}), "params.bytes");
  EXPECT_EQ(refused_key("host-triad", {{"bytes", 3}}), "params.bytes");
  EXPECT_EQ(refused_key("host-copy", {{"threads", 0}}), "params.threads");
}

}  // namespace
}  // namespace perflane::bench
