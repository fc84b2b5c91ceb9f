#include <list>
#include <set>

#include "helpers/expectations.hpp"
#include "helpers/scratch.hpp"
#include "record/git_state.hpp"
#include "sample_records.hpp"

namespace perflane::test {
namespace {

provenance provenance_under(json const& variables) {
  std::list<scoped_variable> scope;
  for (auto const* const name :
       {"GITHUB_ACTIONS", "GITHUB_EVENT_NAME", "GITHUB_SHA", "GITHUB_REF", "GITHUB_REF_NAME",
        "BUILDKITE_COMMIT", "BUILDKITE_BRANCH", "BUILDKITE_PULL_REQUEST", "TEST_SCOPE",
        "PERF_RUN_SOURCE", "GITHUB_WORKSPACE"}) {
    scope.emplace_back(name, variables.value(name, ""));
  }
  return detect_provenance();
}

provenance on_github(char const* event, char const* ref, char const* ref_name) {
  return provenance_under({{"GITHUB_ACTIONS", "true"},
                           {"GITHUB_SHA", "abc"},
                           {"GITHUB_EVENT_NAME", event},
                           {"GITHUB_REF", ref},
                           {"GITHUB_REF_NAME", ref_name}});
}

TEST(provenance, on_github_only_a_schedule_is_trusted) {
  EXPECT_EQ(on_github("schedule", "refs/heads/main", "main").run_source, "scheduled_main");
  EXPECT_EQ(on_github("schedule", "refs/heads/master", "master").run_source, "scheduled_main");
  EXPECT_EQ(on_github("push", "refs/heads/main", "main").run_source, "unknown");
  EXPECT_EQ(on_github("pull_request_target", "refs/heads/main", "main").run_source, "pr");
  auto const pull = on_github("pull_request", "refs/pull/12/merge", "12/merge");
  EXPECT_EQ(pull.run_source, "pr");
  EXPECT_EQ(pull.pr_number, "12");
  EXPECT_EQ(pull.commit, "abc");
}

TEST(provenance, a_remotes_page_has_no_credentials_and_is_empty_when_unsure) {
  for (auto const* const remote :
       {"https://git.example.com/team/a.b", "https://ci:p@ss@git.example.com/team/a.b.git/",
        "git@git.example.com:team/a.b.git", "ssh://git@git.example.com/team/a.b.git"}) {
    EXPECT_EQ(web_page_of(remote), "https://git.example.com/team/a.b") << remote;
  }
  for (auto const* const remote :
       {"", "/", "../team/a", "file:///srv/team/a", "git@work:team/a",
        "git@example.com-work:team/a", "me@example.com:team/a", "git@example.com:/srv/a.git",
        "ssh://git@example.com:2222/team/a", "https://example.com/team/a?token=1",
        "https://user.name/pass@example.com/team/a"}) {
    EXPECT_EQ(web_page_of(remote), "") << remote;
  }
}

TEST_F(outside_cases, run_sources_equal_fastvideos) {
  for (auto const& item : vectors("run_source")) {
    EXPECT_EQ(provenance_under(item["env"]).run_source, item["expected"].get<std::string>())
        << item;
  }
}

TEST(record, only_a_pass_from_scheduled_main_is_eligible) {
  auto const eligible = [](status outcome, char const* source) {
    return compose_record({sample_identity(), {.run_source = source}, day(0), measurement_of(1)},
                          {.status = outcome})
        .eligible;
  };
  EXPECT_TRUE(eligible(status::pass, "scheduled_main"));
  EXPECT_FALSE(eligible(status::calibration_needed, "scheduled_main"));
  EXPECT_FALSE(eligible(status::regression, "scheduled_main"));
  EXPECT_FALSE(eligible(status::pass, "pr"));
  EXPECT_FALSE(eligible(status::pass, "local"));
}

TEST(record, a_missing_reading_is_null_with_a_reason) {
  auto const metric = to_json(run_of(0, 1)).at("metrics").at("tflops");
  EXPECT_EQ(metric["value"], nullptr);
  EXPECT_THAT(metric["reason"].get<std::string>(), mentions("a sample is 0"));
}

TEST(record, a_newer_schema_is_refused_by_name) {
  EXPECT_THAT(refusal_of([] {
                return edited(run_of(1, 1), {{"perflane_schema", 2}});
              }),
              mentions("perflane_schema", "is 2", "upgrade"));
  EXPECT_THAT(refusal_of([] {
                return edited(run_of(1, 1), {{"perflane_schema", "1"}});
              }),
              mentions("perflane_schema", "write the number 1"));
}

TEST_F(outside_cases, our_records_have_every_field_of_fastvideos) {
  auto const theirs = vectors("end_to_end")["normalized"];
  auto const ours = to_json(run_of(1, 1));
  // The runner's identity adds the rest; the end-to-end tests look at those.
  std::set<std::string> const from_identity{"gpu_type",
                                            "recipe",
                                            "hardware_profile",
                                            "software_profile",
                                            "environment_metadata",
                                            "environment_fingerprint"};
  for (auto const& field : theirs.items()) {
    EXPECT_TRUE(ours.contains(field.key()) || from_identity.contains(field.key())) << field.key();
  }
  EXPECT_EQ(parse_record({theirs, "theirs"}).measured.value("latency").value(), 39.263);
}

TEST(a_record, holds_no_token_that_a_worker_printed) {
  scoped_variable const token{"HF_TOKEN", "hf_abcdefgh\n"};
  scoped_variable const count{"MAX_TOKEN", "512"};
  measurement const crashed{.failure = run_failure{.text = "bad hf_abcdefgh"},
                            .log = "HF_TOKEN=hf_abcdefgh, 512 tokens"};
  run_result const run{.identity = sample_identity(), .time = day(1), .measured = crashed};
  auto const made = compose_record(run, judge_alone(run));
  EXPECT_THAT(to_json(made).dump(), Not(mentions("abcdefgh")));
  EXPECT_EQ(to_json(made).at("attempts").at(0).at("log"), "HF_TOKEN=***, 512 tokens");
}

TEST(a_record, keeps_unknown_fields_at_any_depth_when_a_member_changes) {
  auto run = edited(run_of(1, 1), {{"team", {{"owner", "vision"}}},
                                   {"metrics", {{"tflops", {{"p99", 3}}}}},
                                   {"timestamp", "2026-08-20T14:00:00+02:00"}});
  auto expected = to_json(run);
  EXPECT_EQ(expected["timestamp"], "2026-08-20T14:00:00+02:00");

  run.fleet = {"night", "node-1"};
  run.eligible = true;
  expected.update({{"fleet", {{"run", "night"}, {"node", "node-1"}}}, {"baseline_eligible", true}});
  EXPECT_EQ(to_json(run), expected);
  EXPECT_EQ(expected["team"]["owner"], "vision");
  EXPECT_EQ(expected["metrics"]["tflops"]["p99"], 3);
}

TEST(a_record, stores_what_a_workload_declares) {
  run_result run{.identity = sample_identity(), .time = day(1)};
  run.identity.kind = benchmark_kind::storage;
  run.identity.traits_are_declared = true;
  run.measured.readings = {
      make_reading({.name = "a", .kind = metric_kind::peak_memory, .scope = memory_scope::host},
                   {1}),
      make_reading({.name = "peak_host_gb", .kind = metric_kind::peak_memory}, {1}),
      make_reading({.name = "c", .unit = "J", .energy_over = "a"}, {1})};
  run.measured.failure = {failure_code::results_lost, "gone"};

  auto const read = edited(compose_record(run, {}), json::object());
  EXPECT_EQ(read.identity.kind, benchmark_kind::storage);
  EXPECT_EQ(read.measured.readings.at(0).spec.scope, memory_scope::host);
  EXPECT_EQ(read.measured.readings.at(1).spec.scope, memory_scope::device);
  EXPECT_EQ(read.measured.readings.at(2).spec.energy_over, "a");
  EXPECT_EQ(read.measured.failure.value().code, failure_code::results_lost);
}

TEST(a_record, whose_own_energy_is_missing_passes_no_gate) {
  json const energy{{"value", nullptr}, {"unit", "J"}, {"better", "lower"}};
  auto const run = edited(run_of(7, 1), {{"metrics", {{"energy", energy}}}});
  EXPECT_EQ(judge_alone(result_of(run)).status, status::infra_error);
}

TEST(a_record, whose_metrics_cannot_be_found_is_refused_even_from_a_store) {
  EXPECT_THAT(refusal_of([] {
                return edited(run_of(7, 1), {{"metrics", "7"}});
              }),
              mentions("metrics", "write an object"));
}

TEST(a_record, with_a_malformed_metric_is_read_from_a_store_and_refused_for_judging) {
  auto document = to_json(run_of(7, 1));
  document["metrics"]["tflops"]["better"] = "faster";
  EXPECT_EQ(parse_record({document, "r.json"}).measured.value("tflops"), 7);
  EXPECT_THAT(refusal_of([&] {
                return parse_record({document, "r.json"}, strictness::strict);
              }),
              mentions("r.json", "metrics.tflops.better", "lower, higher"));
}

}  // namespace
}  // namespace perflane::test
