#include "store/store.hpp"

#include "helpers/expectations.hpp"
#include "helpers/scratch.hpp"
#include "sample_records.hpp"

namespace perflane::test {
namespace {

class a_store : public testing::Test {
 protected:
  [[nodiscard]] std::vector<record> history() const {
    return records.history_of(cohort_in(sample_identity()));
  }

  scratch_folder folder;
  std::vector<std::string> warnings;
  store records{folder / "store", [this](auto const& warning) { warnings.push_back(warning); }};
};

TEST_F(a_store, gives_back_whole_records_oldest_first) {
  EXPECT_THAT(history(), IsEmpty());
  auto const later = edited(run_of(0.1 + 0.2, 2), {{"model_id", "a"}});
  records.append(later);
  records.append(run_of(1, 1));
  records.append(edited(run_of(1, 1), {{"variant_id", "other"}}));
  auto const read = history();
  ASSERT_EQ(read.size(), 2);
  EXPECT_EQ(*read[1].document, *later.document);
}

TEST_F(a_store, shards_by_benchmark_and_month_and_never_overwrites) {
  auto const added = edited(run_of(1, 0), {{"model_id", "../caf\u00e9 x"}, {"commit_sha", "a/b"}});
  EXPECT_EQ(records.append(added),
            folder / "store/_.._caf__x/2024-10/2024-10-04T00_00_00_00_00_a_b.json");
  EXPECT_EQ(records.append(added).filename(), "2024-10-04T00_00_00_00_00_a_b_2.json");
}

TEST_F(a_store, skips_stray_files_with_a_warning_and_dot_names_without) {
  records.append(run_of(1, 1));
  folder.write("store/cut.json", R"({"model_id": "b", )");
  folder.write("store/list.json", "[1]");
  folder.write("store/.cache/index.json", "?");
  folder.write("store/README.md", "?");
  EXPECT_EQ(history().size(), 1);
  EXPECT_THAT(warnings, ElementsAre(mentions("cut.json"), mentions("list.json")));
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
