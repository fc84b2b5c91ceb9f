// The data behind the page. tests/dashboard has the page itself.

#include <algorithm>
#include <vector>

#include "dashboard/compact.hpp"
#include "dashboard/outcomes.hpp"
#include "dashboard/page.hpp"
#include "dashboard/series.hpp"
#include "gate/cohort_change.hpp"
#include "helpers/expectations.hpp"
#include "helpers/scratch.hpp"
#include "record/record_json.hpp"
#include "sample_records.hpp"

namespace perflane::test {
namespace {

class dashboard_series : public testing::Test {
 protected:
  void add(int count, double value, json const& patch = json::object()) {
    auto const on_main = edited(run_of(value, 0), {{"run_source", "scheduled_main"}});
    auto const run = summarize(edited(on_main, patch));
    for (int i = 0; i < count; ++i) {
      runs.add(run, texts_);
    }
  }

  [[nodiscard]] json shifts() const { return runs.to_json()["metrics"][0]["shifts"]; }

  dashboard::series runs;

 private:
  dashboard::shared_texts texts_;
};

TEST_F(dashboard_series, only_sound_runs_of_main_can_show_a_shift) {
  add(10, 100);
  add(5, 50, {{"run_source", "pr"}});
  add(5, 60, {{"run_source", "local"}});
  add(5, 70, {{"comparison_status", "MACHINE_DEGRADED"}});
  add(5, 80, {{"comparison_status", "WRONG_OUTPUT"}});
  add(5, 90, {{"comparison_status", "REGRESSION"}});
  EXPECT_EQ(shifts(), json::parse(R"([{"at": 30, "previous": 9, "before": 100, "after": 90}])"));
}

TEST_F(dashboard_series, local_runs_show_one_where_main_has_not_run) {
  add(10, 100, {{"run_source", "local"}});
  add(5, 90, {{"run_source", "local"}});
  EXPECT_EQ(shifts().size(), 1U);
}

TEST_F(dashboard_series, cohorts_that_take_turns_open_once_and_are_no_shift) {
  for (int turn = 0; turn < 3; ++turn) {
    add(5, 100);
    add(5, 50, {{"hardware_profile_id", "hw-2"}});
  }
  EXPECT_THAT(shifts(), IsEmpty());
  ASSERT_EQ(runs.openings().size(), 1U);
  EXPECT_EQ(runs.openings().front().first.at, 5U);
}

TEST_F(dashboard_series, few_runs_are_opened_however_long_the_history) {
  for (int version = 0; version < 40; ++version) {
    add(1, 100, {{"benchmark_version", version}, {"baseline_seed", true}});
    add(20, 100, {{"benchmark_version", version}, {"comparison_status", "REGRESSION"}});
  }
  EXPECT_EQ(runs.notable().size(), 7U);
  EXPECT_EQ(runs.openings().size(), 10U);
  EXPECT_EQ(runs.openings().back().first.at, 39U * 21);
}

TEST(dashboard, an_old_regression_keeps_its_largest_cause_and_the_sum_of_the_others) {
  scratch_folder const folder;
  store const records{folder.path(), [](std::string const& text) { ADD_FAILURE() << text; }};
  auto const history = history_of({100, 100, 100, 100, 100});
  auto const regression = [&](int on_day) {
    auto run = run_of(50, on_day, history);
    run.profile = {.tool = "cupti", .total_s = {1}, .entries = {{.name = "only in the profile"}}};
    run.explanation = {.base_s = 10,
                       .head_s = 20,
                       .causes = {{.name = "a", .head_s = 6}, {.head_s = 2}, {.head_s = 1}},
                       .timelines = {"head.json"}};
    return run;
  };
  records.append(regression(10));
  records.append(edited(run_of(100, 11), {{"comparison_status", "INFRA_ERROR"}}));
  records.append(run_of(150, 12, history));
  records.append(regression(13));
  records.append(run_of(100, 14, history));

  dashboard::outcome_collection outcomes{records, 1};
  std::size_t at = 0;
  records.for_each([&](record_summary const& run) { outcomes.add({}, {at++, run}); });
  json const kept = std::move(outcomes).finish().at({});
  ASSERT_EQ(kept.size(), 3U);
  EXPECT_EQ(kept[0], json::parse(R"({"explanation": {"tool": "", "base_s": 10, "loss_s": 10,
      "causes": [{"kind": "slower", "name": "a", "change": "", "base_s": 0, "loss_s": 6}],
      "unlisted": 2, "unlisted_s": 3, "unexplained_s": 1}, "at": 0})"));
  EXPECT_EQ(kept[1], json::parse(R"({"gained": true, "at": 2})"));
  EXPECT_EQ(kept[2]["explanation"]["causes"].size(), 3U);
  EXPECT_THAT(kept[2].dump(), AllOf(mentions("head.json", "reason"), Not(HasSubstr("profile"))));
}

TEST(dashboard, each_id_that_changes_a_cohort_is_explained) {
  auto before = run_of(100, 0).identity;
  before.hardware_profile = {{"gpus", json::array({{{"memory_gb", 122}}})}};
  before.recipe = {{"benchmark", {{"benchmark_version", 1}}}, {"params", {{"size", 4096}}}};
  auto after = before;
  EXPECT_THAT(cohort_differences(before, after), IsEmpty());

  after.hardware_profile["gpus"][0]["memory_gb"] = 120;
  after.recipe = {{"benchmark", {{"benchmark_version", 2}}}, {"params", {{"size", 8192}}}};
  after.cohort.benchmark_version = "2";
  after.cohort.recipe_fingerprint = "r2";
  after.cohort.hardware_profile_id = "hw-2";
  after.cohort.software_profile_id = "";
  EXPECT_THAT(cohort_differences(before, after),
              ElementsAre("version: 1 to 2", "recipe: params/size 4096 to 8192",
                          "hardware: gpus/0/memory_gb 122 to 120", "software: sw-1 to none"));
}

TEST(dashboard, a_thinned_curve_keeps_its_spikes_and_gaps) {
  std::vector<std::optional<double>> values(10'000, 5.0);
  values[1234] = 9.0;
  values[8765] = 1.0;
  std::fill(values.begin() + 5000, values.begin() + 5300, std::nullopt);
  auto const curve = dashboard::thinned_curve({}, values);
  auto const y_at = [&](int x) {
    auto const& xs = curve["x"];
    return curve["y"].at(std::find(xs.begin(), xs.end(), x) - xs.begin());
  };
  EXPECT_LE(curve["x"].size(), 200U);
  EXPECT_EQ(y_at(1235), 9);
  EXPECT_EQ(y_at(8766), 1);
  EXPECT_EQ(y_at(5101), nullptr);
}

TEST(dashboard, fastvideos_record_has_stages_but_no_check_or_samples) {
  json const theirs{{"model_id", "wan"}, {"latency", 30.5}, {"dit_time_s", 20}};
  auto const run = parse_record(json_field{theirs});
  EXPECT_THAT(dashboard::detail_of(run)["stages"], ElementsAre("dit_time_s"));
  EXPECT_THAT(dashboard::detail_of(run)["facts"], IsEmpty());
  EXPECT_EQ(dashboard::curves_of(run), json::parse(R"({"samples": [], "telemetry": null})"));
}

TEST(dashboard, numbers_keep_six_digits_at_any_scale) {
  EXPECT_EQ(dashboard::short_number(0.00138212345).dump(), "0.00138212");
  EXPECT_EQ(dashboard::short_number(-701.23456).dump(), "-701.235");
  EXPECT_EQ(dashboard::short_number(130674379980.0).dump(), "130674379980");
  EXPECT_EQ(dashboard::short_number(0.0).dump(), "0");
  EXPECT_EQ(dashboard::short_number(1e300), 1e300);
}

TEST(dashboard, no_text_can_leave_the_data_element) {
  auto const page = dashboard::render_page({{"name", "</script><!--\xff"}});
  auto const data = page.substr(
      dashboard::page_before_data.size(),
      page.size() - dashboard::page_before_data.size() - dashboard::page_after_data.size());
  EXPECT_THAT(data, Not(HasSubstr("<")));
  EXPECT_EQ(json::parse(data)["name"], "</script><!--\uFFFD");
  EXPECT_THAT(page, mentions("Chart.js Contributors", "MIT License"));
}

}  // namespace
}  // namespace perflane::test
