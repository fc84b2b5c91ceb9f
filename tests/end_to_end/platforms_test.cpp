#include <set>

#include "published_store.hpp"

namespace perflane::test {
namespace {

class platforms_command : public sandbox {
 protected:
  platforms_command() {
    add_gpu_config("on-spark", R"({"variant_id": "v", "run_config": {"gpu_types": ["GB10"]}})");
    add_gpu_config("on-others", R"({"variant_id": "v", "run_config": {"gpu_types": ["H100"]}})");
    add_gpu_config("only-h100", R"({"run_config": {"gpu_types": ["H100"]}})");
    add_config("host");
    plug_in("NVIDIA GB10", "GPU-spark");
    EXPECT_EQ(perflane({"run", "on-"}, {{"SCRIPTED_TIME_S", "2"}}).exit_code, 0);
    plug_in("NVIDIA H100 80GB HBM3");
    EXPECT_EQ(perflane({"run"}, {{"SCRIPTED_TIME_S", "2"}, {"SCRIPTED_RATE", "750"}}).exit_code, 0);
  }
};

TEST_F(platforms_command, compares_a_lane_with_this_machine) {
  auto const done = perflane({"platforms", "--prices", "$0.50", "2.5", "GB10", "here", "--json"});
  ASSERT_EQ(done.exit_code, 0) << done.text();
  auto const result = done.as_json();
  ASSERT_EQ(result["pairs"].size(), 1);
  auto const& pair = result["pairs"][0];
  EXPECT_EQ(pair["speedup"], 7.5);
  EXPECT_EQ(pair["a"]["per_dollar"], 720'000);
  EXPECT_EQ(pair["b"]["per_dollar"], 1'080'000);
  EXPECT_NEAR(pair["a"]["per_watt_hour"], 4500, 450);  // The stand-in's counter follows the clock.
  EXPECT_EQ(pair["a"]["per_gb"], nullptr);
  EXPECT_EQ(pair["b"]["per_gb"], 15);
  EXPECT_EQ(result["unpaired"].size(), 2);
  EXPECT_EQ(result["unpaired"][0]["benchmark_id"], "host");

  auto const by_id = perflane({"platforms", pair["a"]["hardware_profile_id"], "h100"});
  EXPECT_THAT(by_id.output, mentions("B is 7.5x as fast as A", "give --prices", "only-h100",
                                     "15 TFLOP/s per GB", "covers only its GPU"));
}

TEST_F(platforms_command, prefers_the_stores_own_results_of_a_lane_to_its_reference_figures) {
  auto const result = perflane({"platforms", "h100", "H100-Reference", "--json"}).as_json();
  EXPECT_EQ(result["a"]["name"], "h100");
  EXPECT_EQ(result["b"]["name"], "h100-reference");
  EXPECT_THAT(result["unpaired"].dump(), mentions("only-h100", "caption-blip2-short"));
}

using shipped_reference = sandbox;

TEST_F(shipped_reference, stands_in_for_a_lane_without_results_and_never_enters_the_store) {
  add_gpu_config("gemm");
  plug_in("NVIDIA GB10", "GPU-spark");
  ASSERT_EQ(perflane({"run"}).exit_code, 0);
  auto const done = perflane({"platforms", "here", "h100"});
  EXPECT_EQ(done.exit_code, 0) << done.text();
  EXPECT_THAT(done.output, mentions("h100-reference", "NVIDIA H100 80GB HBM3", "never a baseline"));
  EXPECT_EQ(find_json_files(folder / "store").size(), 1);
}

// A changed config would otherwise lose its partner unseen.
TEST_F(shipped_reference, has_only_work_that_a_shipped_config_still_does) {
  std::set<std::pair<std::string, std::string>> shipped;
  for (auto const& item : perflane({"list", "--json", "--configs", SHIPPED_CONFIGS}).as_json()) {
    shipped.emplace(item["benchmark_id"], item["recipe_fingerprint"]);
  }
  auto const pairs = perflane({"platforms", "h100", "h100", "--json"}).as_json()["pairs"];
  ASSERT_FALSE(pairs.empty());
  for (auto const& pair : pairs) {
    EXPECT_TRUE(shipped.contains({pair["benchmark_id"], pair["a"]["recipe_fingerprint"]}))
        << pair["benchmark_id"] << " has changed: measure it again, or delete its line";
  }
}

TEST_F(shipped_reference, has_a_partner_for_all_work_that_a_gb10_times_on_its_gpu_in_pr) {
  auto const work_of = [](json const& item) {
    return json{item["workload_id"], item["variant_id"], item["recipe_fingerprint"]}.dump();
  };
  std::set<std::string> partners;
  auto const compared = perflane({"platforms", "h100", "h100", "--json"}).as_json();
  for (auto const& pair : compared["pairs"]) {
    partners.insert(work_of(pair["a"]));
  }
  int due = 0;
  for (auto const& item : perflane({"list", "--json", "--configs", SHIPPED_CONFIGS}).as_json()) {
    auto const labels = item["labels"].get<std::set<std::string>>();
    if (labels.contains("gb10") && labels.contains("pr") && labels.contains("1gpu") &&
        !labels.contains("telemetry") && !labels.contains("storage")) {
      ++due;
      EXPECT_TRUE(partners.contains(work_of(item))) << item["benchmark_id"];
    }
  }
  EXPECT_GT(due, 0);
}

TEST_F(platforms_command, names_what_is_wrong_with_its_arguments) {
  auto const unknown = perflane({"platforms", "gb10", "h200"});
  EXPECT_EQ(unknown.exit_code, 2);
  EXPECT_THAT(unknown.errors, mentions("no sound result of \"h200\"", "NVIDIA H100 80GB", "hw-",
                                       "`h100` needs no results"));
  for (auto const* const price : {"0", "-1", "2,49", "nan", ""}) {
    auto const refused = perflane({"platforms", "gb10", "h100", "--prices", "1", price});
    EXPECT_EQ(refused.exit_code, 2) << price;
    EXPECT_THAT(refused.errors, HasSubstr("--prices"));
  }
}

TEST_F(published_store, pair_the_tables_and_the_matrix_but_not_the_text_runs) {
  auto const done = perflane({"platforms", "gb10", "other", "--prices", "8", "2.49", "--json"});
  ASSERT_EQ(done.exit_code, 0) << done.text();
  auto const result = done.as_json();
  EXPECT_THAT(result["b"]["devices"], ElementsAre("NVIDIA RTX 6000 Ada Generation"));

  // Group-by, join, sort and matrix, from their published run times.
  std::vector<double> const speedups{0.895 / 0.1115, 0.551 / 0.186, 5.151 / 1.191, 17.62 / 9.385};
  ASSERT_EQ(result["pairs"].size(), speedups.size());
  for (std::size_t i = 0; i < speedups.size(); ++i) {
    auto const& pair = result["pairs"][i];
    EXPECT_NEAR(pair["speedup"], speedups[i], 0.005);
    EXPECT_EQ(pair["a"]["per_watt_hour"], nullptr);  // The GB10's files have 0 W and 0 MB.
    EXPECT_EQ(pair["a"]["per_gb"], nullptr);
  }
  auto const& matrix = result["pairs"][3]["b"];
  EXPECT_NEAR(matrix["per_watt_hour"], 17.048 * 3600 / 232.56, 0.1);
  EXPECT_NEAR(matrix["per_dollar"], 17.048 * 3600 / 2.49, 1);
  EXPECT_NEAR(matrix["per_gb"], 17.048 / 10.524, 0.001);
  EXPECT_THAT(result["unpaired"].dump(), mentions("8B-Instruct-batch1", "8B-Instruct-batch4"));
  EXPECT_THAT(result["notes"].dump(), HasSubstr("covers only its GPU"));
}

}  // namespace
}  // namespace perflane::test
