#include "bench/workloads/workload_driver.hpp"
#include "fixtures/gpu_test.hpp"

namespace perflane::bench {
namespace {

TEST(dataframe_params, what_cannot_be_made_is_refused) {
  EXPECT_EQ(refused_key("group-by", {{"rows", 10}, {"groups", 11}}), "params.groups");
  EXPECT_EQ(refused_key("group-by", {{"rows", 10}}), "");
  EXPECT_EQ(refused_key("group-by", {{"keys", "normal"}}), "params.keys");
  EXPECT_EQ(refused_key("join", {{"unmatched", 1.0}}), "params.unmatched");
  EXPECT_EQ(refused_key("sort", {{"rows", 0}}), "params.rows");
  EXPECT_EQ(refused_key("filter", {{"rows", std::int64_t{1} << 31U}}), "params.rows");
}

TEST(dataframe_params, only_large_tables_are_gated) {
  EXPECT_TRUE(create_workload("sort")->describe().metrics.at(0).gated);
  EXPECT_FALSE(create_workload("sort", {{"rows", 1'000}})->describe().metrics.at(0).gated);
}

class gpu_dataframe : public gpu_test {
 protected:
  static std::size_t free_bytes() {
    std::size_t free = 0;
    std::size_t total = 0;
    EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
    return free;
  }
};

TEST_F(gpu_dataframe, workloads_are_sound_at_odd_sizes) {
  for (std::int64_t const rows : {1, 100'003}) {
    std::vector<std::pair<std::string, param_values>> const variants{
        {"join", {{"left_rows", rows}, {"right_rows", rows}, {"unmatched", 0.3}}},
        {"group-by", {{"rows", rows}, {"keys", "zipf"}}},
        {"sort", {{"rows", rows}}},
        {"filter", {{"rows", rows}}}};
    for (auto const& [name, params] : variants) {
      SCOPED_TRACE(name + testing::PrintToString(params));
      expect_sound(*create_workload(name, params));
    }
  }
}

TEST_F(gpu_dataframe, columns_past_two_gibibytes_are_right_and_fit_the_memory_described) {
  constexpr std::int64_t rows = 280'000'000;  // The join's text is past 2^31 letters too.
  std::vector<std::pair<std::string, param_values>> const variants{
      {"filter", {{"rows", rows}}},
      {"group-by", {{"rows", rows}}},
      {"sort", {{"rows", rows}}},
      {"join", {{"left_rows", rows / 100}, {"right_rows", rows}}}};
  for (auto const& [name, params] : variants) {
    auto const work = create_workload(name, params);
    auto const described = static_cast<double>(work->describe().device_bytes);
    if (described > 0.8 * static_cast<double>(free_bytes())) {
      GTEST_SKIP() << name << " needs " << described << " bytes";
    }
    work->set_up();
    EXPECT_THAT(work->check(), passes()) << name;
    EXPECT_THAT(work->run().metrics.at("peak_memory_gb") * 1e9,
                testing::AllOf(testing::Lt(described), testing::Gt(0.6 * described)))
        << name;
  }
}

}  // namespace
}  // namespace perflane::bench
