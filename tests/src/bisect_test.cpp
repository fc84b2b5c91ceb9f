// The search for slow commits, on a seeded machine and through the real judge of pairs.

#include <fmt/format.h>

#include "bisect/search.hpp"
#include "helpers/expectations.hpp"
#include "simulated_lane.hpp"

namespace perflane::test {
namespace {

/// Commits are named by their numbers, from 0 for GOOD.
class bisecting : public testing::Test {
 protected:
  /// Pairs the ends and searches, as the command does.
  bisect::search_result search(std::size_t commits = 64) {
    bisect::commit_line line;
    for (std::size_t i = 0; i <= commits; ++i) {
      line.push_back(std::to_string(i));
    }
    auto const ends = setting.compare(line.front(), line.back(),
                                      {.margin = setting.margin, .most_pairs = setting.most_pairs});
    return ends.status == status::regression ? find_steps(line, ends.loss, setting)
                                             : bisect::search_result{};
  }

  static std::vector<std::string> named(bisect::search_result const& found) {
    std::vector<std::string> commits(found.steps.size());
    std::ranges::transform(found.steps, commits.begin(), &slow_commit::commit);
    return commits;
  }

  /// How many searches name just the one commit with this step, and how many name any other.
  std::pair<int, int> right_and_wrong(int trials, double step) {
    std::pair counts{0, 0};
    for (int trial = 0; trial < trials; ++trial) {
      auto const culprit = 1 + draws.below(64);
      steps = {{culprit, step}};
      auto const found = named(search());
      auto const hits = std::ranges::count(found, std::to_string(culprit));
      counts.first += found.size() == 1 && hits == 1 ? 1 : 0;
      counts.second += std::ssize(found) > hits ? 1 : 0;
    }
    fmt::print("A step of {}% at {}% of noise: {} right and {} wrong of {}, in {:.1f} pairs each\n",
               100 * step, 100 * noise, counts.first, counts.second, trials,
               static_cast<double>(pairs) / trials);
    return counts;
  }

  std::map<std::size_t, double> steps;
  std::set<std::string> broken;
  double noise = 0.005;
  std::size_t pairs = 0;
  std::size_t pairs_until_stopped = SIZE_MAX;
  std::set<std::string> built;
  seeded_draws draws;
  bisect::search_setting setting{
      .compare = [this](auto const& base, auto const& head,
                        auto const& terms) { return compare(base, head, terms); },
      .merged_line = [](auto const&, auto const&) { return bisect::commit_line{}; }};

 private:
  measurement process(std::string const& commit) {
    built.insert(commit);
    auto time_s = std::exp(noise * draws.normal());
    for (auto const& [since, loss] : steps) {
      time_s *= std::stoul(commit) >= since ? 1 + loss : 1;
    }
    return broken.contains(commit) ? measurement{.failure = run_failure{.text = "crashed"}}
                                   : measurement_of(time_s, {.name = "time_s", .unit = "s"});
  }

  bisect::paired_loss compare(std::string const& base, std::string const& head,
                              pair_terms const& terms) {
    for (std::vector<measured_pair> taken; ++pairs < pairs_until_stopped;) {
      taken.push_back({process(base), process(head)});
      if (auto const judged = judge_pairs(taken, {}, terms)) {
        return bisect::worst_loss(judged->result);
      }
    }
    throw bisect::search_stopped{};
  }
};

TEST_F(bisecting, finds_three_percent_among_64_commits_at_half_a_percent_of_noise) {
  auto const [right, wrong] = right_and_wrong(1000, 0.03);
  EXPECT_GE(right, 980);
  EXPECT_LE(wrong, 5);
}

TEST_F(bisecting, buys_more_pairs_on_a_noisy_machine) {
  noise = 0.015;
  auto const [right, wrong] = right_and_wrong(100, 0.03);
  EXPECT_GE(right, 90);
  EXPECT_LE(wrong, 1);
}

TEST_F(bisecting, names_nothing_in_unchanged_code) {
  EXPECT_EQ(right_and_wrong(1000, 0).second, 0);
}

TEST_F(bisecting, reports_both_of_two_steps_however_unequal_or_close) {
  for (auto const& both : std::vector<decltype(steps)>{
           {{9, 0.04}, {50, 0.04}}, {{20, 0.3}, {21, 0.04}}, {{1, 0.04}, {64, 0.3}}}) {
    steps = both;
    auto const found = search();
    ASSERT_THAT(named(found), ElementsAre(std::to_string(both.begin()->first),
                                          std::to_string(both.rbegin()->first)));
    EXPECT_NEAR(found.steps[0].loss, both.begin()->second, 0.01);
    EXPECT_NEAR(found.steps[1].loss, both.rbegin()->second, 0.01);
  }
}

TEST_F(bisecting, steps_round_broken_commits_and_keeps_those_that_may_be_the_cause) {
  steps = {{40, 0.05}};
  broken = {"16", "31", "32", "33", "41", "48"};
  auto const clear = search();
  ASSERT_THAT(named(clear), ElementsAre("40"));
  EXPECT_THAT(clear.steps[0].untested, testing::IsEmpty());

  broken = {"39", "40"};
  auto const hidden = search();
  ASSERT_THAT(named(hidden), ElementsAre("41"));
  EXPECT_THAT(hidden.steps[0].untested, ElementsAre("39", "40"));
}

TEST_F(bisecting, looks_past_a_slowdown_that_was_reverted_or_says_that_it_could_not) {
  steps = {{2, 0.5}, {5, 1 / 1.5 - 1}, {7, 0.1}};
  auto const past = search(8);
  EXPECT_THAT(named(past), ElementsAre("7"));
  EXPECT_THAT(past.open, testing::IsEmpty());

  steps = {{2, 0.5}, {60, 1 / 1.5 - 1}, {62, 0.1}};
  auto const hidden = search();
  ASSERT_THAT(hidden.open, testing::Not(testing::IsEmpty()));
  EXPECT_EQ(hidden.open.back().reason, bisect::open_reason::gain);
  EXPECT_EQ(hidden.open.back().bad, "64");
}

TEST_F(bisecting, blames_no_commit_for_a_gradual_loss) {
  noise = 0;
  for (std::size_t i = 1; i <= 64; ++i) {
    steps[i] = 0.002;
  }
  auto const found = search();
  EXPECT_THAT(named(found), testing::IsEmpty());
  ASSERT_EQ(found.open.size(), 8);
  EXPECT_EQ(found.open[0].reason, bisect::open_reason::gradual);
}

TEST_F(bisecting, tries_a_suspect_first_without_believing_it) {
  steps = {{23, 0.05}};
  setting.suspects = {"23"};
  EXPECT_THAT(named(search()), ElementsAre("23"));
  EXPECT_THAT(built, ElementsAre("0", "22", "23", "64"));
  setting.suspects = {"50"};
  EXPECT_THAT(named(search()), ElementsAre("23"));
}

TEST_F(bisecting, says_how_far_it_got_when_it_is_stopped) {
  noise = 0;
  steps = {{23, 0.05}};
  pairs_until_stopped = 9 + 12 + 12 + 2;  // The ends, and two splits.
  auto const found = search();
  EXPECT_THAT(named(found), testing::IsEmpty());
  ASSERT_EQ(found.open.size(), 1);
  EXPECT_EQ(found.open[0].good + ".." + found.open[0].bad, "16..32");
}

}  // namespace
}  // namespace perflane::test
