#include "sandbox.hpp"

namespace perflane::test {
namespace {

using a_summary = sandbox;

TEST_F(a_summary, covers_the_newest_runs_or_those_in_a_file) {
  add_config("good");
  add_config("limited");
  auto const earlier = folder.write("earlier.json", perflane({"run", "--json"}).output);
  add_config("limited", R"({"thresholds": {"default": {"max_time_s": 1e-9}}})");
  ASSERT_EQ(perflane({"run", "limited"}).exit_code, 1);

  EXPECT_EQ(perflane({"report", "--markdown", folder / "new/summary.md"}).text(), "");
  EXPECT_THAT(read_file(folder / "new/summary.md", 1U << 20U),
              mentions("1 failed, 1 without a baseline", "| `limited` | cpu | perflane |"));
  EXPECT_THAT(perflane({"report", "--markdown", "-", "--from", earlier}).output,
              testing::StartsWith("### Performance: 2 without a baseline"));
  EXPECT_THAT(perflane({"report", "--markdown", "-", "--lane", "gb10"}).errors,
              mentions("no record", "--lane"));
  EXPECT_THAT(perflane({"report", "--lane", "cpu"}).errors, mentions("--markdown"));
}

TEST_F(a_summary, and_the_other_reports_order_ids_by_their_numbers) {
  for (auto const* const id : {"a-batch1", "a-batch4", "a-batch16"}) {
    add_config(id);
  }
  ASSERT_THAT(perflane({"run"}), exits_with(0));
  auto const hardware = stored_records().at(0)["hardware_profile_id"].get<std::string>();
  for (auto const& command : {std::vector<std::string>{"report", "--markdown", "-"},
                              {"show", "batch"},
                              {"platforms", "cpu", hardware}}) {
    auto const text = perflane(command).output;
    ASSERT_THAT(text, mentions("a-batch4", "a-batch16"));
    EXPECT_LT(text.rfind("a-batch4"), text.rfind("a-batch16")) << text;
  }
}

}  // namespace
}  // namespace perflane::test
