#include <perflane/cuda/data.hpp>

#include "bench/workloads/workload_driver.hpp"
#include "fixtures/gpu_test.hpp"
#include "workloads/memory/host_link.hpp"
#include "workloads/memory/kernels.hpp"

namespace perflane::bench {
namespace {

TEST(memory_params, what_cannot_work_or_could_hang_a_gpu_is_refused) {
  constexpr std::int64_t two_gibibytes = std::int64_t{2} << 30U;
  EXPECT_EQ(refused_key("transfer", {{"memory", "pageable"}, {"method", "kernel"}}),
            "params.method");
  for (auto const* name : {"transfer", "device-triad"}) {
    EXPECT_EQ(refused_key(name, {{"memory", "managed"}, {"bytes", two_gibibytes}}), "params.bytes");
    EXPECT_EQ(refused_key(name, {{"bytes", two_gibibytes}}), "");
    EXPECT_THAT(create_workload(name, {{"memory", "managed"}})->describe().features,
                testing::ElementsAre("managed_memory"));
  }
}

TEST(memory_params, only_large_copies_are_gated) {
  EXPECT_TRUE(create_workload("device-copy")->describe().metrics.at(0).gated);
  EXPECT_FALSE(create_workload("device-copy", {{"bytes", 4096}})->describe().metrics.at(0).gated);
}

using gpu_memory = gpu_test;

TEST_F(gpu_memory, workloads_are_sound_at_odd_sizes) {
  std::vector<std::pair<std::string, param_values>> const variants{
      {"device-copy", {}},
      {"device-triad", {}},
      {"device-triad", {{"memory", "managed"}}},
      {"latency", {}},
      {"transfer", {}},
      {"transfer", {{"method", "kernel"}}},
      {"transfer", {{"memory", "pageable"}}},
      {"transfer", {{"memory", "managed"}}},
      {"transfer", {{"memory", "managed"}, {"method", "kernel"}}}};
  for (auto [name, params] : variants) {
    for (std::int64_t const bytes : {13, 1'000'015}) {
      params["bytes"] = bytes;
      SCOPED_TRACE(name + testing::PrintToString(params));
      expect_sound(*create_workload(name, params));
    }
  }
}

TEST_F(gpu_memory, each_direction_is_checked_on_its_own) {
  for (auto const kind : {memory_kind::pinned, memory_kind::pageable, memory_kind::managed}) {
    host_link link{kind, copier::copy_engine, 4099, stream()};
    link.to_device();
    EXPECT_THAT(link.check_device_destination(), passes());
    EXPECT_THAT(link.check_host_destination(), fails_with("differ"));
    link.poison_destinations();
    link.to_host();
    EXPECT_THAT(link.check_device_destination(), fails_with("differ"));
    EXPECT_THAT(link.check_host_destination(), passes());
  }
}

TEST_F(gpu_memory, the_copy_kernel_writes_nothing_past_the_end) {
  constexpr std::size_t size = 10'007;
  buffer const source{memory_kind::device, size + 32};
  buffer const destination{memory_kind::device, size + 32};
  fill_pattern(source.bytes(), 1, stream());
  poison(destination.bytes(), stream());
  copy_by_kernel(destination.bytes().first(size), source.bytes().first(size), stream(), 1);
  EXPECT_THAT(check_pattern(destination.bytes().first(size), 1, stream()), passes());
  EXPECT_THAT(download<unsigned char>(destination.bytes().subspan(size)),
              testing::Each(poison_byte));
}

}  // namespace
}  // namespace perflane::bench
