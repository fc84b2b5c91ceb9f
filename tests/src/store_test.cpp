#include "sample_store.hpp"

namespace perflane::test {
namespace {

TEST_F(a_store, gives_back_whole_records_oldest_first) {
  EXPECT_THAT(history(), IsEmpty());
  auto const later = edited(eligible_run(0.1 + 0.2, 2), {{"model_id", "a"}});
  records.append(later);
  records.append(eligible_run(1, 1));
  records.append(edited(eligible_run(1, 1), {{"variant_id", "other"}}));
  auto const read = history();
  ASSERT_EQ(read.size(), 2);
  EXPECT_EQ(to_json(read[1]), to_json(later));
}

TEST_F(a_store, shards_by_benchmark_and_month_and_never_overwrites) {
  auto const added = edited(run_of(1, 0), {{"model_id", "../caf\u00e9 x"}, {"commit_sha", "a/b"}});
  EXPECT_EQ(records.append(added),
            folder / "store/_.._caf__x/2024-10/2024-10-04T00_00_00_00_00_a_b.json");
  EXPECT_EQ(records.append(added).filename(), "2024-10-04T00_00_00_00_00_a_b_2.json");
}

TEST_F(a_store, skips_stray_files_with_a_warning_and_dot_names_without) {
  records.append(eligible_run(1, 1));
  folder.write("store/cut.json", R"({"model_id": "b", )");
  folder.write("store/list.json", "[1]");
  folder.write("store/.cache/index.json", "?");
  folder.write("store/README.md", "?");
  EXPECT_EQ(history().size(), 1);
  EXPECT_THAT(warnings, ElementsAre(mentions("cut.json"), mentions("list.json")));
}

TEST_F(a_store, refuses_a_newer_schema_by_name_and_says_so_once) {
  auto newer = to_json(eligible_run(1, 1));
  newer["perflane_schema"] = 2;
  folder.write("store/b/newer.json", newer.dump());
  EXPECT_THAT(history(), IsEmpty());
  EXPECT_THAT(values(), IsEmpty());
  EXPECT_THAT(warnings, ElementsAre(mentions("newer.json", "perflane_schema", "is 2", "upgrade")));
}

TEST_F(a_store, knows_a_run_that_it_holds_and_leaves_it_out_of_its_own_history) {
  auto const run = eligible_run(1, 1);
  EXPECT_FALSE(records.holds(run));
  records.append(run);
  records.append(eligible_run(2, 1));
  EXPECT_TRUE(records.holds(run));
  EXPECT_FALSE(records.holds(eligible_run(3, 1)));
  auto const others = records.history_of(run.identity, {}, &run).records;
  ASSERT_EQ(others.size(), 1);
  EXPECT_EQ(others[0].measured.value("tflops").value(), 2);
}

TEST_F(a_store, that_is_a_link_to_nowhere_is_an_error) {
  fs::create_symlink(folder / "not mounted", folder / "store");
  EXPECT_THROW(std::ignore = history(), std::system_error);
}

TEST_F(a_store, that_is_no_folder_is_an_error_and_not_an_empty_history) {
  folder.write("store", "a file");
  EXPECT_THROW(std::ignore = history(), std::system_error);
}

TEST_F(outside_cases, file_names_equal_fastvideos) {
  for (auto const& item : vectors("sanitize")) {
    EXPECT_EQ(safe_file_name(item["input"].get<std::string>()),
              item["expected"].get<std::string>());
  }
}

}  // namespace
}  // namespace perflane::test
