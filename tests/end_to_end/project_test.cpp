// Another project's targets, from the list that perflane_add_tests() writes. tests/package has the
// tests that go through CMake.

#include <fmt/format.h>

#include "sandbox.hpp"

namespace perflane::test {
namespace {

class own_project : public sandbox {
 protected:
  own_project() {
    settings.erase("PERFLANE_CONFIGS");
    settings["PERFLANE_PROJECT"] = build_of("project", PLAIN_CASES);
  }

  [[nodiscard]] std::string build_of(std::string const& name, std::string const& program,
                                     std::string const& build_type = "release") const {
    json const target{{"name", "sums"},
                      {"program", program},
                      {"is_worker", false},
                      {"configs", folder / "configs"},
                      {"working_directory", folder / name}};
    json const list{{"toolchain", {{"build_type", build_type}, {"cuda_compiler", "NVIDIA 13.0"}}},
                    {"targets", {target}}};
    folder.write(name + "/perflane-project.json", list.dump());
    return folder / name;
  }

  void add_case(std::string const& name, json params = json::object()) const {
    params["case"] = name;
    add_config("a", json{{"workload_id", "sums"}, {"params", params}}.dump());
  }

  static constexpr char const* small_sum = "sum<int(*)[2]>/8/manual_time";
};

TEST_F(own_project, a_plain_case_is_gated_and_says_that_nothing_checked_its_output) {
  add_case(small_sum);
  ASSERT_EQ(perflane({"calibrate", "--runs", "2"}).exit_code, 0);
  auto const same = perflane({"run", "--json"}, {{"BENCHMARK_REPORT_AGGREGATES_ONLY", "true"}});
  auto const record = same.as_json().at(0);
  EXPECT_EQ(record["comparison_status"], "PASS");
  EXPECT_EQ(record["metrics"]["time_s"]["samples"], json::parse("[1.0, 1.0, 1.0, 1.0, 1.0]"));
  EXPECT_EQ(record["family"], "sums");
  EXPECT_THAT(same.errors, mentions("No output check came with a"));

  auto const slower = perflane({"run"}, {{"PLAIN_TIME", "1.5"}});
  EXPECT_EQ(slower.exit_code, 1);
  EXPECT_THAT(slower.output, mentions("REGRESSION"));
}

TEST_F(own_project, named_counters_become_metrics) {
  add_case(small_sum, {{"counters", {{"items_per_second", "higher"}, {"misses", "lower"}}}});
  auto const ran = perflane({"run", "--json"}, {{"PLAIN_TIME", "2"}});
  EXPECT_EQ(ran.exit_code, 0) << ran.text();
  auto const metrics = ran.as_json().at(0)["metrics"];
  EXPECT_EQ(metrics["items_per_second"]["value"], 4.0);
  EXPECT_EQ(metrics["misses"]["value"], 0.0);

  add_case(small_sum, {{"counters", {{"mises", "lower"}}}});
  EXPECT_THAT(perflane({"run"}).output, mentions("INFRA_ERROR", "no such counter", "misses"));
}

TEST_F(own_project, an_axis_covers_several_cases) {
  json const axes{{"case", {small_sum, "sum<int(*)[2]>/80/manual_time"}}};
  json const params{{"counters", {{"items_per_second", "higher"}}}};
  add_config("a", json{{"workload_id", "sums"}, {"params", params}, {"axes", axes}}.dump());
  auto const records = perflane({"run", "--json"}).as_json();
  EXPECT_EQ(records.at(0)["metrics"]["items_per_second"]["value"], 8.0);
  EXPECT_EQ(records.at(1)["metrics"]["items_per_second"]["value"], 80.0);
  EXPECT_EQ(stored_records().size(), 2);
}

TEST_F(own_project, another_build_type_is_another_cohort) {
  add_case(small_sum);
  ASSERT_EQ(perflane({"calibrate", "--runs", "2"}).exit_code, 0);
  auto const debug =
      perflane({"run", "--json", "--project", build_of("debug", PLAIN_CASES, "debug")},
               {{"PLAIN_TIME", "9"}});
  auto const record = debug.as_json().at(0);
  EXPECT_EQ(record["comparison_status"], "CALIBRATION_NEEDED");
  EXPECT_THAT(record["software_profile"].dump(), Not(HasSubstr("cuda_compiler")));
}

TEST_F(own_project, a_case_starts_in_its_working_folder) {
  add_case("reads_a_file/manual_time");
  auto const without = perflane({"run"});
  EXPECT_EQ(without.exit_code, 1);
  EXPECT_THAT(without.output, mentions("INFRA_ERROR", "input.txt is not here"));
  folder.write("project/input.txt", "");
  EXPECT_EQ(perflane({"run"}).exit_code, 0);
}

TEST_F(own_project, a_renamed_case_a_crash_and_a_missing_program_fail_with_the_cause) {
  add_case("sum<int(*)[2]>/8");
  auto const renamed = perflane({"run"});
  EXPECT_EQ(renamed.exit_code, 1);
  EXPECT_THAT(renamed.output, mentions("sums has no case", small_sum));
  add_case("crashes");
  EXPECT_THAT(perflane({"run"}).output, mentions("INFRA_ERROR", "crashed"));
  EXPECT_THAT(perflane({"run", "--project", build_of("unbuilt", folder / "absent")}).output,
              mentions("INFRA_ERROR", "build the target sums"));
}

TEST_F(own_project, cases_that_share_a_name_are_refused_under_a_config_and_under_ab) {
  add_case("twin/1/manual_time");
  auto const copy = folder / "copy";
  fs::copy_file(PLAIN_CASES, copy);
  for (auto const& result : {perflane({"run"}), perflane({"ab", PLAIN_CASES, copy, "^twin"})}) {
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.output, mentions("INFRA_ERROR", "several cases are named \"twin/1"));
  }
}

TEST_F(own_project, a_mistake_in_a_config_is_named) {
  for (auto const& [params, words] : std::vector<std::pair<char const*, char const*>>{
           {R"({})", "params.case"},
           {R"({"case": "x", "min_time": 1})", "min_time_s"},
           {R"({"case": "x", "min_time_s": 0})", "params.min_time_s"},
           {R"({"case": "x", "args": ["--benchmark_filter=y"]})", "params.args"},
           {R"({"case": "x", "counters": {"misses": "fewer"}})", R"("higher" or "lower")"}}) {
    add_config("a", fmt::format(R"({{"workload_id": "sums", "params": {}}})", params));
    auto const listed = perflane({"list"});
    EXPECT_EQ(listed.exit_code, 2) << params;
    EXPECT_THAT(listed.errors, mentions("a.json", words));
  }
  add_config("a", R"({"workload_id": "sumz"})");
  EXPECT_THAT(perflane({"list"}).errors, mentions("a.json", "sums"));
  EXPECT_THAT(perflane({"list", "--project", folder / "configs"}).errors,
              mentions("is not the build folder", "perflane_add_tests"));
}

TEST_F(own_project, ab_runs_each_side_with_its_own_program) {
  add_case(small_sum);
  auto const slower = folder.write(
      "slower", fmt::format("#!/bin/sh\nPLAIN_TIME=1.1 exec '{}' \"$@\"", PLAIN_CASES));
  fs::permissions(slower, fs::perms::owner_all);
  auto const head = build_of("head", slower);
  EXPECT_EQ(perflane({"ab", folder / "project", head}).exit_code, 1);
  EXPECT_EQ(perflane({"ab", head, folder / "project"}).exit_code, 0);
}

}  // namespace
}  // namespace perflane::test
