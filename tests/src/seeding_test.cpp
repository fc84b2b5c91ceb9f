#include "gate/seeding.hpp"

#include "gate/baseline.hpp"
#include "helpers/expectations.hpp"
#include "sample_records.hpp"

namespace perflane::test {
namespace {

std::vector<record> changed(baseline_change change, std::vector<record> const& runs,
                            std::vector<record> const& history = {}) {
  auto const past = [&](auto const& /*subject*/) { return perflane::history{.records = history}; };
  return make_batches(runs, past, {change, "new runner", "ci", day(100)}).at(0);
}

std::string seed_refusal(std::vector<record> const& runs, std::vector<record> const& history = {}) {
  return refusal_of([&] { return changed(baseline_change::seed, runs, history); });
}

TEST(seeding, makes_eligible_copies_with_an_audit_trail) {
  auto const seeds = changed(baseline_change::seed, {run_of(101, 2), run_of(99, 1)});
  ASSERT_EQ(seeds.size(), 2);
  EXPECT_LT(seeds[0].time, seeds[1].time);
  EXPECT_EQ(to_json(seeds[0])["baseline_seed_reason"], "new runner");
  EXPECT_EQ(to_json(seeds[0])["baseline_seed_operator"], "ci");
  EXPECT_EQ(to_json(seeds[0])["baseline_seed_source_timestamp"], format_timestamp(day(1)));
  EXPECT_EQ((baseline{seeds, seeds[0].identity.cohort}.median_of("tflops")), 100);
}

TEST(seeding, refuses_outliers_on_either_side) {
  EXPECT_EQ(seed_refusal({run_of(100, 1), run_of(100, 2), run_of(91, 3)}), "(accepted)");
  EXPECT_THAT(seed_refusal({run_of(100, 1), run_of(100, 2), run_of(89, 3)}),
              mentions("disagree", "89"));
  EXPECT_THAT(seed_refusal({run_of(100, 1), run_of(100, 2), run_of(111, 3)}),
              mentions("disagree", "111"));
}

TEST(seeding, refuses_what_cannot_be_trusted) {
  auto const run = run_of(100, 1);
  EXPECT_THAT(seed_refusal({run_of(0, 1)}), mentions("INFRA_ERROR"));
  EXPECT_THAT(seed_refusal({edited(run, {{"run_source", "pr"}})}), mentions("pull request"));
  EXPECT_THAT(seed_refusal({edited(run, {{"variant_id", " "}})}), mentions("identity"));
  EXPECT_THAT(seed_refusal({edited(run, {{"output_check", {{"passed", false}}}})}),
              mentions("output"));
  EXPECT_THAT(seed_refusal({run_of(100, 9, history_of({100}))}),
              mentions("PASS", "perflane compare"));
  EXPECT_THAT(seed_refusal({run, run}), mentions("twice"));
  EXPECT_THAT(seed_refusal({run}, history_of({100})), mentions("baseline accept"));
  EXPECT_THAT(seed_refusal({run, edited(run, {{"hardware_profile_id", "hw-2"}})}),
              mentions("one cohort"));
  EXPECT_THAT(
      seed_refusal({run, edited(run, {{"recipe_fingerprint", "r2"}, {"model_id", "twin"}})}),
      mentions("benchmark_version"));
}

TEST(seeding, refuses_a_value_that_it_would_have_to_leave_out) {
  for (auto const& value : json::array({"100,5", "fast", 0, -1, true})) {
    json const metrics{{"tflops", {{"value", value}}}, {"time_s", {{"value", 0.5}}}};
    EXPECT_THAT(seed_refusal({edited(run_of(100, 1), {{"metrics", metrics}})}),
                mentions("metrics.tflops.value", value.dump()));
  }
}

TEST(seeding, an_accepted_shift_takes_effect_at_once) {
  auto history = history_of({100, 100, 100, 100, 100});
  auto const slower = run_of(60, 10, history);
  ASSERT_EQ(slower.status_name(), "REGRESSION");
  history.push_back(changed(baseline_change::accept, {slower}, history).at(0));
  EXPECT_EQ((baseline{history, slower.identity.cohort}.median_of("tflops")), 60);
}

TEST(seeding, accepting_a_seed_replaces_its_audit_trail_and_keeps_other_fields) {
  auto const seed = edited(changed(baseline_change::seed, {run_of(60, 1)}).at(0),
                           {{"timestamp", format_timestamp(day(50))},
                            {"baseline_seed_source_result", "a.json"},
                            {"team", "vision"}});
  auto const accepted = to_json(changed(baseline_change::accept, {seed}, history_of({100})).at(0));
  EXPECT_THAT(accepted.dump(), Not(mentions("baseline_seed")));
  EXPECT_EQ(accepted["baseline_reseed_batch_index"], 1);
  EXPECT_EQ(accepted["team"], "vision");
}

TEST(seeding, accepting_does_not_get_round_a_static_limit) {
  auto const history = history_of({100});
  policy const limits{
      .static_limits = {
          {.key = "min_tflops", .metric = "tflops", .is_minimum = true, .value = 70}}};
  EXPECT_THAT(refusal_of([&] {
                return changed(baseline_change::accept, {run_of(60, 10, history, limits)}, history);
              }),
              mentions("static limit"));
}

}  // namespace
}  // namespace perflane::test
