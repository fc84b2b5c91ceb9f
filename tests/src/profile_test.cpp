// From a trace to a profile, and from two profiles to the causes of their difference.

#include <random>
#include <sstream>

#include <fmt/format.h>

#include "helpers/expectations.hpp"
#include "helpers/scratch.hpp"
#include "profile/attribution.hpp"
#include "profile/difference.hpp"
#include "support/json_mapper.hpp"

namespace perflane::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

trace trace_of(std::string const& lines) {
  scratch_folder const folder;
  folder.write("1.cupti", lines);
  trace run;
  run.read_folder(folder / "");
  run.keep_timed_part();
  return run;
}

std::map<std::string, double> nanoseconds_in(trace const& run,
                                             std::optional<double> sample_s = {}) {
  profile made;
  add_run(made, run, sample_s);
  std::map<std::string, double> times{{"total", std::round(1e9 * made.total_s.at(0))}};
  for (auto const& entry : made.entries) {
    times[entry.name] = std::round(1e9 * entry.seconds.at(0));
  }
  return times;
}

TEST(a_trace, counts_only_timed_samples_and_each_moment_once) {
  auto const run = trace_of(
      "kernel 10 90 0 7 0 32 tuning\n"
      "kernel 140 180 0 7 0 32 b\n"  // It starts before `a` ends.
      "kernel 100 150 0 7 0 32 a\n"
      "copy 190 195 0 7 4096 0 memset\n"
      "kernel 195 0 0 7 0 32 unfinished\n"
      "timed 95 210 100\n"
      "kernel 300 400 0 7 0 32 check\nend\n");
  EXPECT_EQ(nanoseconds_in(run),
            (std::map<std::string, double>{
                {"a", 50}, {"b", 30}, {"memset", 5}, {"idle", 15}, {"total", 100}}));
  EXPECT_EQ(nanoseconds_in(run, 200e-9).at("a"), 100);
}

TEST(a_trace, averages_gpus_whose_processes_time_the_same_stretch) {
  auto const times =
      nanoseconds_in(trace_of("kernel 100 200 0 7 0 32 a\nkernel 100 160 1 7 0 32 a\ntimed 100 200 "
                              "100\ntimed 100 190 90\nend\n"));
  EXPECT_EQ(times, (std::map<std::string, double>{{"a", 80}, {"idle", 20}, {"total", 100}}));
}

TEST(a_trace, with_no_marks_leaves_out_the_waits_of_its_set_up) {
  auto const times = nanoseconds_in(trace_of(
      "kernel 1 2 0 7 0 32 seed\nkernel 1000 1100 0 7 0 32 gemm\nkernel 3000 3100 0 7 0 32 gemm\n"
      "kernel 5000 5010 0 7 0 32 relu\nkernel 5017 5117 0 7 0 32 gemm\n"
      "kernel 9000 9010 0 7 0 32 relu\nend\n"));
  EXPECT_EQ(times.at("idle"), 7);
  EXPECT_EQ(times.at("gemm"), 300);
}

TEST(a_trace, that_is_not_whole_is_refused) {
  auto const refusal = [](std::string const& lines) -> std::string {
    try {
      std::ignore = trace_of(lines);
    } catch (profiling_error const& error) {
      return error.what();
    }
    return {};
  };
  EXPECT_THAT(refusal("kernel 1 2 0 7 0 32 a\n"), mentions("killed"));
  EXPECT_THAT(refusal("problem CUPTI gave MULTIPLE_SUBSCRIBERS\n"), mentions("MULTIPLE", "nsys"));
}

TEST(a_trace, of_perf_has_functions_and_the_time_off_the_cpu) {
  std::istringstream lines{
      "  0     0.000000000: PERF_RECORD_COMM: perf-exec:42/42\n"
      " 42 5.000000100:        100      7f0b sum<double> (/opt/my tools/bench)\n"
      " 42 5.000000200:        100      7f0c [unknown] (/usr/lib/libblas.so.3)\n"
      " 42 5.000001000: PERF_RECORD_EXIT(42:42):(41:41)\n"};
  trace run;
  run.read_perf_script(lines);
  run.keep_timed_part();
  EXPECT_EQ(nanoseconds_in(run),
            (std::map<std::string, double>{{"sum<double>", 100},
                                           {"unnamed code in libblas.so.3", 100},
                                           {"idle", 800},
                                           {"total", 1000}}));
}

TEST(a_trace, becomes_a_timeline_whose_events_do_not_overlap) {
  scratch_folder const folder;
  write_timeline(trace_of("kernel 1000 6000 0 7 0 32 \"a\xff\nkernel 5000 9000 0 7 0 32 b\nend\n"),
                 folder / "t");
  auto const events = json::parse(read_system_file(folder / "t")).at("traceEvents");
  EXPECT_EQ(events.at(0)["name"], "\"a\uFFFD");
  EXPECT_EQ(events.at(1)["ts"], 5.0);
  EXPECT_EQ(events.at(1)["dur"], 3.0);
}

TEST(readable_names, drop_parameters_lambdas_and_inner_namespaces) {
  EXPECT_EQ(readable_name("_ZN3ops12_GLOBAL__N_14normILi32ESt6vectorIfSaIfEEEEvPT0_"),
            "ops::norm<32, vector<float, allocator<float>>>");
  EXPECT_EQ(
      readable_name("void at::native::elementwise<4, at::native::Gelu(at::Iterator&)::{lambda()#1}"
                    "::operator()() const::{lambda(float)#1}, std::array<char*, 2ul> >(int)"),
      "at::native::elementwise<4, Gelu, array<char*, 2ul>>");
  EXPECT_EQ(readable_name("nvjet_tst_256x128_64x4_1x2_h_bz_coopA_TNT"),
            "nvjet_tst_256x128_64x4_1x2_h_bz_coopA_TNT");
  EXPECT_EQ(readable_name("(odd)"), "(odd)");
  EXPECT_LE(readable_name(std::string(999, 'x')).size(), 160);
}

class two_profiles : public testing::Test {
 protected:
  /// Three runs with 0.3% of noise in each entry, whose `seconds` has its true time.
  profile runs_of(std::vector<profile_entry> entries) {
    profile made{.tool = "cupti", .total_s = {0, 0, 0}, .entries = std::move(entries)};
    for (auto& entry : made.entries) {
      entry.seconds.resize(3, entry.seconds.front());
      for (std::size_t run = 0; run < 3; ++run) {
        made.total_s[run] += entry.seconds[run] *= std::normal_distribution{1.0, 0.003}(random_);
      }
    }
    return made;
  }

  explanation explained() {
    return compare_profiles(runs_of(base), runs_of(head), least_change_in_turns).found;
  }

  std::vector<profile_entry> const base{{activity_kind::kernel, "attention", {0.60}, 30, 0, 168},
                                        {activity_kind::kernel, "gemm", {0.25}, 120, 0, 168},
                                        {activity_kind::kernel, "norm", {0.10}, 60, 0, 40},
                                        {activity_kind::idle, "idle", {0.05}}};
  std::vector<profile_entry> head = base;

 private:
  std::mt19937 random_{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp): the test is to repeat.
};

TEST_F(two_profiles, of_unchanged_code_hardly_ever_name_a_cause) {
  int named = 0;
  for (int i = 0; i < 1000; ++i) {
    named += explained().causes.empty() ? 0 : 1;
  }
  EXPECT_LE(named, 1);
  EXPECT_THAT(explained().in_words(3), ElementsAre(mentions("No kernel, copy or wait differs")));
}

TEST_F(two_profiles, name_a_slower_kernel_with_its_registers_spills_and_share) {
  head[2] = {activity_kind::kernel, "norm", {0.15}, 60, 0, 255, 96};
  auto const found = explained();
  ASSERT_EQ(found.causes.size(), 1);
  EXPECT_NEAR(found.share_of(found.causes[0]).value(), 1, 0.1);
  EXPECT_THAT(found.in_words(3),
              ElementsAre(mentions("`norm` is ", "% slower", "255 registers in place of 40",
                                   "spills", "96 bytes", "% of the loss"),
                          mentions("Unexplained")));
  EXPECT_EQ(as_json(read_as<explanation>({as_json(found), "stored"})), as_json(found));
}

TEST_F(two_profiles, rank_each_kind_of_cause_by_its_loss) {
  head[1].name = "other_gemm";
  head[1].seconds = {0.35};
  head[2] = {activity_kind::kernel, "norm", {0.18}, 108, 0, 40};
  head[3].seconds = {0.11};
  head.push_back({activity_kind::copy, "memset", {0.04}, 30, 3e9});
  head.push_back({activity_kind::kernel, "cast", {0.02}, 7});
  head[0].seconds = {0.57};
  std::vector<std::string> ranked;
  for (auto const& part : explained().causes) {
    ranked.push_back(fmt::format("{}: {} {}", cause_kind_names[part.kind], part.name, part.change));
  }
  EXPECT_THAT(ranked,
              ElementsAre("replaced: other_gemm replaces `gemm`",
                          "more_launches: norm is launched 108 times in place of 60",
                          "host_wait: The GPU waits longer for the host",
                          mentions("copies: memset moves", "30 calls"),
                          "new: cast is new, and launched 7 times", mentions("faster: attention")));
}

TEST_F(two_profiles, show_a_kernel_that_is_gone_but_not_one_that_was_only_renamed) {
  head[1].name = "renamed";
  head.erase(head.begin() + 2);
  auto const found = explained();
  ASSERT_EQ(found.causes.size(), 1);
  EXPECT_EQ(found.causes[0].kind, cause_kind::gone);
  EXPECT_EQ(found.share_of(found.causes[0]), std::nullopt);
}

TEST_F(two_profiles, do_not_blame_small_entries_for_a_loss_that_scaling_spread_over_all) {
  for (auto& entry : head) {
    entry.seconds.front() *= 1.5;
    entry.launches *= 1.5;
  }
  auto const found = explained();
  ASSERT_EQ(found.causes.size(), 1);
  EXPECT_EQ(found.causes[0].name, "attention");
  EXPECT_NEAR(found.unexplained_s(), 0.2, 0.01);
}

TEST_F(two_profiles, ask_for_more_runs_where_noise_hides_a_difference) {
  auto noisy = runs_of(head);
  noisy.entries[0].seconds = {0.6, 0.7, 0.62};
  auto const made = compare_profiles(runs_of(base), noisy, least_change_in_turns);
  EXPECT_THAT(made.found.causes, IsEmpty());
  EXPECT_TRUE(made.is_unsure);
}

}  // namespace
}  // namespace perflane::test
