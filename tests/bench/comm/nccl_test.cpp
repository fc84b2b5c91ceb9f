// NCCL as far as one GPU, or none, can exercise it.

#include <perflane/cuda/data.hpp>

#include "comm/nccl_transport.hpp"
#include "fixtures/check_matchers.hpp"
#include "fixtures/gpu_test.hpp"
#include "helpers/scratch.hpp"

namespace perflane::comm {
namespace {

TEST(nccl_library, gives_its_version_without_a_gpu) {
  EXPECT_THAT(nccl().version(), testing::MatchesRegex(R"(2\.[0-9]{1,2}\.[0-9]+)"));
}

TEST(nccl_library, takes_the_first_file_that_loads) {
  EXPECT_EQ(nccl_library({"libnccl-absent.so", PERFLANE_NCCL_LIBRARY}).send, nccl().send);
}

TEST(nccl_library, names_what_to_install_when_it_is_missing_or_lacks_a_function) {
  for (auto const* const file : {"libnccl-absent.so", "libm.so.6"}) {
    EXPECT_THAT([&] { return nccl_library{{file}}; },
                testing::ThrowsMessage<std::runtime_error>(testing::AllOf(
                    testing::HasSubstr("install libnccl2"), testing::HasSubstr(file))));
  }
}

TEST(nccl_library, a_failure_gives_its_cause) {
  if (nccl().get_last_error == nullptr) {
    GTEST_SKIP() << "NCCL " << nccl().version() << " keeps no cause";
  }
  EXPECT_THAT([] { PERFLANE_CUDA_CHECK(nccl().group_end()); },
              testing::ThrowsMessage<cuda_error>(testing::HasSubstr("not in a group call")));
}

TEST(nccl_library, a_variable_that_changes_the_route_is_part_of_the_software) {
  test::scoped_variable const unset{"NCCL_ALGO", std::nullopt};
  test::scoped_variable const through_the_host{"NCCL_P2P_DISABLE", "1"};
  description about;
  describe_nccl(about);
  EXPECT_THAT(about.libraries, testing::Contains(testing::Pair("NCCL_P2P_DISABLE", "1")));
  EXPECT_FALSE(about.libraries.contains("NCCL_ALGO"));
}

using nccl_on_one_gpu = gpu_test;

TEST_F(nccl_on_one_gpu, a_lone_rank_sends_to_itself_and_sums) {
  constexpr std::size_t bytes = 1 << 20;
  buffer const input{memory_kind::device, bytes};
  buffer const sent{memory_kind::device, bytes};
  buffer const summed{memory_kind::device, bytes};
  fill_uniform(input.as<float>(), 1, stream());
  poison(sent.bytes(), stream());
  poison(summed.bytes(), stream());

  nccl_transport alone{std::array{gpu_queue{0, stream()}}};
  alone.transfer(std::array{message{0, 0, input.data(), sent.data(), bytes}});
  alone.sum(std::array{summed.as<float>()}, std::array{input.as<float>()});
  EXPECT_THAT(check_close({sent.bytes()}, input.as<float>(), {}, stream()), passes());
  EXPECT_THAT(check_close({summed.bytes()}, input.as<float>(), {}, stream()), passes());
}

TEST_F(nccl_on_one_gpu, refuses_two_ranks) {
  std::array const queues{gpu_queue{0, stream()}, gpu_queue{0, stream()}};
  EXPECT_THROW(nccl_transport{queues}, cuda_error);
}

}  // namespace
}  // namespace perflane::comm
