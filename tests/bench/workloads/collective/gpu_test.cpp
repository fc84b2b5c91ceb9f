// CUDA's copies between ranks: with both on one GPU, and on two.

#include "fixtures/gpu_test.hpp"

#include <perflane/cuda/data.hpp>

#include "bench/workloads/collective/on_pair.hpp"
#include "bench/workloads/collective/two_gpu_test.hpp"
#include "workloads/collective/gpu_pair.hpp"

namespace perflane::bench {
namespace {

std::vector<workload_entry> collective_entries() {
  auto entries = registered_workloads();
  std::erase_if(entries, [](auto const& entry) { return entry.family != "collective"; });
  return entries;
}

using both_ranks_on_one_gpu = gpu_test;

TEST_F(both_ranks_on_one_gpu, copies_and_an_all_to_all_are_sound) {
  auto const open = [] { return std::make_unique<copying_pair>(comm::per_rank<int>{0, 0}); };
  for (auto const& patterns : {peer_copy_patterns(), {all_to_all_pattern()}}) {
    collective_on work{open, patterns, of_bytes(1'000'008)};
    expect_sound(work);
    EXPECT_EQ(work.notes().at("route"), "copies within one GPU");
  }
}

TEST_F(both_ranks_on_one_gpu, a_message_follows_earlier_work_and_precedes_later_work) {
  constexpr std::size_t bytes = 16 << 20;
  cuda_stream const receiver;
  buffer const source{memory_kind::device, bytes};
  buffer const destination{memory_kind::device, bytes};
  comm::copy_transport between{{{{0, stream()}, {0, receiver}}}};
  for (std::uint64_t seed = 1; seed < 4; ++seed) {
    for (int backlog = 0; backlog < 20; ++backlog) {
      poison(destination.bytes(), receiver);
    }
    fill_pattern(source.bytes(), seed, stream());
    between.transfer(std::array{comm::message{0, 1, source.data(), destination.data(), bytes}});
    poison(source.bytes(), stream());
    EXPECT_THAT(check_pattern(destination.bytes(), seed, receiver), passes());
  }
}

TEST_F(both_ranks_on_one_gpu, is_never_what_a_benchmark_falls_back_to) {
  if (visible_gpus() > 1) {
    GTEST_SKIP() << "there is a second GPU";
  }
  for (auto const& entry : collective_entries()) {
    EXPECT_THAT([&] { create_workload(entry.name)->set_up(); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("needs 2 GPUs")));
  }
}

TEST(collective_workloads, ask_for_two_gpus_and_their_link) {
  ASSERT_THAT(collective_entries(), testing::Not(testing::IsEmpty()));
  for (auto const& entry : collective_entries()) {
    auto const about = create_workload(entry.name)->describe();
    EXPECT_EQ(about.gpus, 2);
    EXPECT_TRUE(about.uses_gpu_link);
    EXPECT_EQ(about.libraries.contains("nccl"), entry.name.starts_with("nccl-"));
  }
}

TEST_F(on_two_gpus, every_collective_is_sound) {
  for (auto const& entry : collective_entries()) {
    SCOPED_TRACE(entry.name);
    expect_sound(*create_workload(entry.name, {{"bytes", 1'000'008}}));
  }
}

}  // namespace
}  // namespace perflane::bench
