#include <algorithm>

#include "helpers/result_files.hpp"
#include "sandbox.hpp"

namespace perflane::test {
namespace {

class importing : public sandbox {
 protected:
  /// How many records a successful import adds.
  [[nodiscard]] std::size_t added_by(std::string const& path, variables const& extra = {}) const {
    auto const before = stored_records().size();
    auto const result = perflane({"import", path, "--save"}, extra);
    EXPECT_EQ(result.exit_code, 0) << result.text();
    return stored_records().size() - before;
  }
};

/// As Excel saves "Unicode text" in Germany, under a title.
std::string as_german_unicode_text(std::string const& csv) {
  std::string text = "Messreihe\r\n\r\n";
  bool is_quoted = false;
  for (char const letter : csv) {
    is_quoted = is_quoted != (letter == '"');
    text += letter == ',' && !is_quoted ? '\t' : (letter == '.' ? ',' : letter);
  }
  std::string wide = "\xFF\xFE";
  for (char const letter : text) {
    wide += {letter, '\0'};
  }
  return wide;
}

TEST_F(importing, writes_only_with_save_and_prints_records) {
  auto const file = result_file("gdx/H100_tables.csv");
  EXPECT_THAT(perflane({"import", file}).output,
              mentions("gdx-suite", "NVIDIA L40S", "5 TFLOPS", "New: 3", "without --save"));
  auto const printed = perflane({"import", file, "--json"}).as_json();
  EXPECT_THAT(stored_records(), IsEmpty());
  EXPECT_EQ(added_by(file), 3);
  EXPECT_THAT(stored_records(),
              testing::UnorderedElementsAreArray(printed.get<std::vector<json>>()));
  EXPECT_THAT(perflane({"import", file, "--save"}).output, mentions("Added: 0", "already: 3"));
}

TEST_F(importing, adds_nothing_the_second_time_whatever_the_format_or_the_name) {
  for (auto const* const name :
       {"gdx/H100_tables.csv", "pixels/memory_baseline.json", "pixels/dcgm_baseline.json",
        "fio/three_jobs.json", "gbench/errored.json", "gbench/nonfinite.json",
        "fastvideo/undated_raw.json", "fastvideo/stored.json"}) {
    EXPECT_GT(added_by(result_file(name)), 0) << name;
    EXPECT_EQ(added_by(result_file(name)), 0) << name;
    EXPECT_EQ(added_by(folder.write("a copy", result_text(name))), 0) << name;
  }
  EXPECT_EQ(added_by(folder / "store"), 0);
  auto const slower = with_replaced(result_text("fastvideo/undated_raw.json"), "12.5", "12.51");
  folder.write("twins/a.json", slower);
  folder.write("twins/b.json", slower);
  EXPECT_EQ(added_by(folder / "twins"), 1);
}

TEST_F(importing, knows_a_table_again_after_a_spreadsheet_has_saved_it) {
  auto const original = result_text("gdx/H100_tables.csv");
  auto const german = folder.write("german.txt", as_german_unicode_text(original));
  EXPECT_EQ(perflane({"import", german, "--json"}).output,
            perflane({"import", folder.write("clean.csv", original), "--json"}).output);
  ASSERT_EQ(added_by(german), 3);
  auto const added_after = [&](char const* from, char const* to) {
    return added_by(folder.write("saved.csv", with_replaced(original, from, to)));
  };
  EXPECT_EQ(added_after("0.07123456789012345,42114384.85634934", "0.071234568,42114384.86"), 0);
  EXPECT_EQ(added_after("42114384.85634934", "4.21E+07"), 0);
  EXPECT_EQ(added_after("2025-03-14T09:00:12.500456", "3/14/2025 9:00"), 0);
  EXPECT_EQ(added_after("2025-03-14T09:00:12.500456", "2025-03-14"), 0);
  EXPECT_EQ(added_after("42114384.85634934", "42200000"), 1);
  EXPECT_EQ(added_after("09:00:12.500456", "09:00:14.500456"), 1);
  EXPECT_EQ(added_after("NVIDIA L40S", "NVIDIA H200"), 1);
}

TEST_F(importing, keeps_a_stored_record_as_it_is) {
  ASSERT_EQ(added_by(result_file("fastvideo/stored.json")), 3);
  auto const written = json::parse(result_text("fastvideo/stored.json"));
  EXPECT_THAT(stored_records(),
              testing::UnorderedElementsAreArray(written.get<std::vector<json>>()));
  EXPECT_THAT(perflane({"baseline", "show"}).output, mentions("clip", "12"));
}

TEST_F(importing, gives_a_foreign_result_neither_this_jobs_standing_nor_a_verdict_on_history) {
  auto const file = result_file("pixels/gpu_baseline.json");
  ASSERT_EQ(perflane({"baseline", "seed", file, "--reason", "first"}).exit_code, 0);
  auto const run_at = [&](char const* tflops) {
    return folder.write(tflops,
                        with_replaced(result_text("pixels/gpu_baseline.json"), "62.5", tflops));
  };
  variables const nightly{{"PERF_RUN_SOURCE", "scheduled_main"}};
  for (auto const& [tflops, verdict] : {std::pair{"62.6", "PASS"}, {"30", "REGRESSION"}}) {
    auto imported = perflane({"import", run_at(tflops), "--json"}, nightly).as_json()[0];
    EXPECT_EQ(imported["comparison_status"], "CALIBRATION_NEEDED");
    EXPECT_EQ(imported["baseline_eligible"], false);
    EXPECT_EQ(imported["run_source"], "unknown");
    EXPECT_EQ(imported["commit_sha"], "");
    EXPECT_EQ(perflane({"compare", run_at(tflops), "--json"}).as_json()[0]["comparison_status"],
              verdict);
  }
}

TEST_F(importing, lets_no_pull_request_bring_in_a_baseline) {
  variables const pull_request{{"PERF_RUN_SOURCE", "pr"}};
  auto const refused =
      perflane({"import", result_file("fastvideo/stored.json"), "--save"}, pull_request);
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.errors, mentions("clip", "pull request"));
  ASSERT_EQ(added_by(result_file("pixels/gpu_baseline.json"), pull_request), 1);
  ASSERT_EQ(stored_records().size(), 1);
  EXPECT_EQ(stored_records()[0]["run_source"], "pr");
}

TEST_F(importing, takes_the_good_files_and_names_each_bad_one) {
  auto const result = perflane({"import", "--save", "--json", result_file("gbench/truncated.json"),
                                result_file("gbench/big_o.json"), folder / "absent.csv",
                                folder.write("notes.txt", "Ran it twice.")});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.errors, mentions("truncated.json: is incomplete", "absent.csv: cannot be read",
                                      "notes.txt: is no result"));
  EXPECT_EQ(result.as_json().size(), 3);
  EXPECT_EQ(stored_records().size(), 3);
}

TEST_F(importing, passes_over_what_lies_beside_results_but_not_when_that_is_all) {
  auto const samples = result_file("gdx/H100_tables_metrics.csv");
  auto const config = result_file("gdx/H100_tables_config.json");
  for (auto const* const verb : {"import", "compare"}) {
    auto const globbed = perflane({verb, result_file("gdx/H100_tables.csv"), config, samples});
    EXPECT_EQ(globbed.exit_code, 0);
    EXPECT_EQ(globbed.errors, "");
    auto const alone = perflane({verb, samples, config});
    EXPECT_EQ(alone.exit_code, 2);
    EXPECT_THAT(alone.errors, mentions("is the telemetry", "is the config"));
  }
  folder.write("logs/deep/RUN.CSV", result_text("gdx/spark_tables.csv"));
  folder.write("logs/tokenizer.json", "{}");
  folder.write("logs/.cache/broken.json", "{");
  EXPECT_EQ(perflane({"import", folder / "logs", folder / "logs/tokenizer.json"}).exit_code, 2);
  EXPECT_EQ(added_by(folder / "logs"), 3);
  EXPECT_THAT(perflane({"import", folder / "logs"}).errors, mentions("Passed over", "tokenizer"));
  fs::create_directory(folder / "empty");
  EXPECT_THAT(perflane({"import", folder / "empty"}).errors, mentions("empty: holds no results"));
}

TEST_F(importing, enters_linked_folders_once_and_names_a_dangling_link) {
  folder.write("elsewhere/run.csv", result_text("gdx/spark_tables.csv"));
  fs::create_directory(folder / "logs");
  fs::create_directory_symlink(folder / "elsewhere", folder / "logs/linked");
  fs::create_directory_symlink(folder / "logs", folder / "logs/loop");
  EXPECT_EQ(added_by(folder / "logs"), 3);
  fs::create_symlink("gone.json", folder / "logs/dangling.json");
  auto const result = perflane({"import", folder / "logs"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.errors, mentions("dangling.json: cannot be read"));
}

TEST_F(importing, reads_the_published_files) {
  if (environment("PERFLANE_CASES_DIR").empty()) {
    GTEST_SKIP() << "PERFLANE_CASES_DIR is not set";
  }
  auto const published = environment("PERFLANE_CASES_DIR") + "/published";
  EXPECT_EQ(added_by(published), 18);
  EXPECT_EQ(added_by(published), 0);
  std::map<std::string, int> by_gpu;
  std::map<std::string, int> by_recipe;
  int with_series = 0;
  for (auto run : stored_records()) {
    EXPECT_EQ(run["comparison_status"], "CALIBRATION_NEEDED");
    ++by_gpu[run["gpu_type"]];
    ++by_recipe[run["recipe_fingerprint"]];
    with_series += run["telemetry"].contains("series") ? 1 : 0;
    if (run["engine"] == "gdx-suite") {
      EXPECT_EQ(run["telemetry"]["power_w"]["value"].is_null(), run["lane"] == "gb10");
    }
  }
  EXPECT_EQ(by_gpu, (std::map<std::string, int>{
                        {"NVIDIA GB10", 12}, {"NVIDIA RTX 6000 Ada Generation", 5}, {"cpu", 1}}));
  // The four table and matrix runs; the text runs differ in their batches.
  EXPECT_EQ(std::ranges::count_if(by_recipe, [](auto const& entry) { return entry.second == 2; }),
            4);
  EXPECT_EQ(with_series, 4);
}

}  // namespace
}  // namespace perflane::test
