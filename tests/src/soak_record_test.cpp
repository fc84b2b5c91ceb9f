#include "soak/soak_record.hpp"

#include <fstream>

#include "helpers/expectations.hpp"
#include "helpers/scratch.hpp"
#include "record/record_json.hpp"
#include "soak/journal.hpp"
#include "soak_runs.hpp"
#include "support/json_text.hpp"

namespace perflane::test {
namespace {

class soak_records : public testing::Test {
 protected:
  [[nodiscard]] soak::journal journal_of_the_runs() const {
    soak::journal kept{folder.path(), start};
    for (auto const& each : runs) {
      kept.add(each);
    }
    return kept;
  }

  /// The records in the store afterwards.
  std::vector<record> recover() {
    store const records{folder.path(), [](auto const& warning) { ADD_FAILURE() << warning; }};
    soak::recover_soaks(records, [&](auto const& message) { told += message; });
    std::vector<record> stored;
    records.for_each([&](auto const& listed) { stored.push_back(records.load(listed).value()); });
    return stored;
  }

  scratch_folder folder;
  soak::soak_start start = soak::start_of(
      {.identity = sample_identity(), .origin = {.run_source = "scheduled_main", .commit = "abc"}},
      std::array{rate_metric()}, {.runs = 99}, day(1));
  std::vector<soak::run> runs = soak_maker{1}.steady(12);
  std::string told;
};

TEST_F(soak_records, one_of_a_long_soak_is_small_and_hides_no_bad_run) {
  runs = soak_maker{1}.steady(5001);
  soak_maker::slow_down(runs[1234], 1.0);
  runs[4000] = {.t_s = runs[4000].t_s, .failure = "the worker crashed"};
  auto const made = to_json(soak::soak_record(start, runs, soak::ending::finished));
  auto const& columns = made.at("soak").at("columns");
  EXPECT_EQ(columns["runs_per_point"], 11);
  EXPECT_EQ(columns["t_s"].size(), 455);
  EXPECT_EQ(columns["run"].back(), 4995);
  EXPECT_NEAR(columns["values"]["tflops"][1234 / 11].get<double>(), 100, 1);
  EXPECT_NEAR(columns["worst"]["tflops"][1234 / 11].get<double>(), 50, 1);
  EXPECT_EQ(columns["failed"][4000 / 11], 1);
  EXPECT_FALSE(columns.contains("power_w"));
  EXPECT_LT(to_text(made).size(), 200'000);
}

TEST_F(soak_records, a_journal_gives_the_same_record_once_its_soak_is_dead) {
  runs[3] = {.t_s = 80, .failure = "a \"quoted\"\nline", .log = "\u00e9"};
  {
    auto const living = journal_of_the_runs();
    EXPECT_THAT(recover(), IsEmpty());
    std::ofstream{living.path(), std::ios::app} << R"({"metrics": {"tfl)";
  }
  auto const stored = recover();
  ASSERT_EQ(stored.size(), 1);
  EXPECT_EQ(to_text(to_json(stored[0])),
            to_text(to_json(soak::soak_record(start, runs, soak::ending::recovered))));
  EXPECT_EQ(stored[0].origin.commit, "abc");
  EXPECT_THAT(told, mentions("Recovered a soak of b", "could not be read: 1"));
  EXPECT_TRUE(soak::journal::abandoned(folder.path()).empty());
}

TEST_F(soak_records, one_that_was_stored_before_its_soak_died_is_not_stored_again) {
  std::ignore = journal_of_the_runs();
  store{folder.path(), {}}.append(soak::soak_record(start, runs, soak::ending::finished));
  auto const stored = recover();
  ASSERT_EQ(stored.size(), 1);
  EXPECT_TRUE(stored[0].success);
  EXPECT_FALSE(stored[0].eligible);
  EXPECT_TRUE(soak::journal::abandoned(folder.path()).empty());
}

TEST_F(soak_records, a_damaged_journal_is_named_and_kept) {
  auto const file = folder.write(".soak/damaged.jsonl", "?\n" + json_line(as_json(runs[0])));
  EXPECT_THAT(recover(), IsEmpty());
  EXPECT_THAT(told, mentions(file, "damaged"));
  EXPECT_TRUE(fs::exists(file));
}

TEST_F(soak_records, a_journals_line_keeps_its_keys) {
  auto const* const line =
      R"({"metrics":{"tflops":{"value":100.0,"deviation":0.01,"share_of_peak":null,)"
      R"("last_samples":[99.0]}},"t_s":2.5,"failure":"","output_was_wrong":false,"log":"",)"
      R"("samples":2,"memory":[[1.0,2.0],[],[3.0,4.0]],"digest":"600d","plan":"e3b0","check":"ok",)"
      R"("notes":{"a":"b"},"temperature_c":61.0,"sm_clock_mhz":null,"power_w":null,"timed_s":1.0,)"
      R"("throttled_s":0.0,"power_capped_s":0.5,"ecc_corrected":[3.0,3.0],"ecc_uncorrected":[],)"
      R"("machine_evidence":"","heat_warning":""})";
  auto const read = read_as<soak::run>(json_field{json::parse(line)});
  EXPECT_THAT(read.memory[soak::gauge::system], ElementsAre(3, 4));
  EXPECT_EQ(as_json(read).dump(), line);
  EXPECT_THROW(std::ignore = read_as<soak::run>(json_field{json::object()}), input_error);
}

TEST_F(soak_records, a_summary_reads_back_and_an_odd_field_costs_only_itself) {
  runs[3] = {.t_s = 80, .failure = "the worker crashed"};
  auto written = as_json(soak::soak_record(start, runs, soak::ending::finished).soak);
  EXPECT_EQ(as_json(read_as<soak_summary>(json_field{written})).dump(), written.dump());

  written.merge_patch(json::parse(R"({"runs": "many", "memory": 3, "columns": {"t_s": [1, "x"]},
      "findings": [7, {"kind": "of a later release", "fails": true, "text": "words"}]})"));
  auto const odd = read_as<soak_summary>(json_field{written}, strictness::forgiving);
  EXPECT_EQ(odd.runs, std::nullopt);
  EXPECT_EQ(odd.failed_runs, 1U);
  EXPECT_FALSE(odd.memory[soak::gauge::host]);
  EXPECT_THAT(odd.columns.t_s, ElementsAre(1.0, std::nullopt));
  ASSERT_EQ(odd.findings.size(), 1);
  EXPECT_EQ(odd.findings[0].kind, soak::finding_kind::unknown);
  EXPECT_TRUE(odd.findings[0].fails);
}

TEST(soak_run, takes_the_digest_and_the_plan_from_the_measurement_and_not_from_notes) {
  auto measured = measurement_of(100);
  auto const plain = soak::run_of(measured, {}, 1);
  measured.notes = {{"output_digest", "600d"}, {"floor_plan", "open"}};
  EXPECT_EQ(soak::run_of(measured, {}, 1).digest, "");
  EXPECT_EQ(soak::run_of(measured, {}, 1).plan, plain.plan);
  measured.output_digest = "600d";
  measured.plan = "split-k";
  EXPECT_EQ(soak::run_of(measured, {}, 1).digest, "600d");
  EXPECT_NE(soak::run_of(measured, {}, 1).plan, plain.plan);
}

}  // namespace
}  // namespace perflane::test
