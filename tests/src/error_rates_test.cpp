// The gate's error rates, from seeded runs through the real judge. docs/results.md quotes the lines
// that these tests print.

#include <cmath>
#include <numbers>
#include <random>

#include <fmt/format.h>

#include "gate/paired.hpp"
#include "helpers/expectations.hpp"
#include "sample_records.hpp"

namespace perflane::test {
namespace {

enum class tails { normal, students_t3 };

/// The standard library's distributions differ between vendors; its engine does not.
class noisy_machine {
 public:
  noisy_machine(tails shape, double deviation) : shape_{shape}, deviation_{deviation} {}

  /// The rate of one process, if the code is slower by `slowdown`.
  double rate(double slowdown = 0.0) {
    return 100 / (1 + slowdown) * (1 + deviation_ * unit_noise());
  }

  /// Twenty eligible runs, the first five of them seeds.
  std::vector<record> const& new_history() {
    for (std::size_t i = 0; i < history_.size(); ++i) {
      history_[i].measured.readings.front().value = rate();
      history_[i].seeded = i < 5 ? std::optional{promotion{}} : std::nullopt;
    }
    return history_;
  }

 private:
  double uniform() { return (static_cast<double>(engine_() >> 11U) + 0.5) * 0x1p-53; }
  double normal() {
    auto const radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// Of variance 1.
  double unit_noise() {
    auto const value = normal();
    if (shape_ == tails::normal) {
      return value;
    }
    double chi_squared = 0;
    for (int i = 0; i < 3; ++i) {
      chi_squared += std::pow(normal(), 2);
    }
    return value / std::sqrt(chi_squared);
  }

  tails shape_;
  double deviation_;
  std::mt19937_64 engine_{2026};
  std::vector<record> history_ = history_of(std::vector<double>(20, 100));
};

template <typename Trial>
double share_of(int trials, std::string const& what, Trial trial) {
  int count = 0;
  for (int i = 0; i < trials; ++i) {
    count += trial() ? 1 : 0;
  }
  auto const share = static_cast<double>(count) / trials;
  fmt::print("{}: {} of {} ({:.2f}%)\n", what, count, trials, 100 * share);
  return share;
}

class error_rates : public testing::Test {
 protected:
  [[nodiscard]] bool one_comparison_fails(noisy_machine& machine, double slowdown) const {
    auto const& history = machine.new_history();
    return judge(measurement_of(machine.rate(slowdown)), subject, history, {}).status !=
           status::pass;
  }

  [[nodiscard]] bool a_live_run_fails(noisy_machine& machine, double slowdown) const {
    auto const& history = machine.new_history();
    std::vector<measurement> attempts;
    std::optional<judgement> judged;
    while (!judged) {
      attempts.push_back(measurement_of(machine.rate(slowdown)));
      judged = judge_attempts(attempts, subject, history, {});
    }
    return judged->result.status != status::pass;
  }

  [[nodiscard]] double suites_that_fail(noisy_machine machine, std::string const& what) const {
    return share_of(2000, "unchanged suites of 50 that fail, " + what, [&] {
      bool failed = false;
      for (int i = 0; i < 50; ++i) {
        failed = a_live_run_fails(machine, 0) || failed;
      }
      return failed;
    });
  }

  static double paired_runs_that_give(status wanted, noisy_machine machine, double slowdown) {
    constexpr int trials = 5000;
    std::size_t all_pairs = 0;
    auto const share = share_of(
        trials, fmt::format("ab at {:g}% slower gives {}", 100 * slowdown, status_names[wanted]),
        [&] {
          std::vector<measured_pair> pairs;
          std::optional<judgement> judged;
          while (!judged) {
            pairs.push_back(
                {measurement_of(machine.rate()), measurement_of(machine.rate(slowdown))});
            judged = judge_pairs(pairs, {}, std::nullopt, pairs.size() == 40);
          }
          all_pairs += pairs.size();
          return judged->result.status == wanted;
        });
    fmt::print("  after {:.1f} pairs on average\n", static_cast<double>(all_pairs) / trials);
    return share;
  }

  identity subject = sample_identity();
  noisy_machine usual{tails::normal, 0.005};
  noisy_machine heavy_tailed{tails::students_t3, 0.005};
};

TEST_F(error_rates, of_one_comparison) {
  EXPECT_LE(share_of(40'000, "false alarms", [&] { return one_comparison_fails(usual, 0); }),
            0.005);
  EXPECT_GE(
      share_of(10'000, "3% slowdowns caught", [&] { return one_comparison_fails(usual, 0.03); }),
      0.90);
  EXPECT_GE(
      share_of(10'000, "3% slowdowns confirmed", [&] { return a_live_run_fails(usual, 0.03); }),
      0.85);
}

TEST_F(error_rates, of_a_suite_with_normal_noise) {
  EXPECT_LE(suites_that_fail(usual, "normal"), 0.01);
}

TEST_F(error_rates, of_a_suite_with_heavy_tails) {
  EXPECT_LE(suites_that_fail(heavy_tailed, "t(3) of deviation 0.5%"), 0.01);
}

TEST_F(error_rates, of_a_suite_with_heavy_tails_scaled_by_half_a_percent) {
  EXPECT_LE(suites_that_fail({tails::students_t3, 0.005 * std::sqrt(3)}, "0.5% times t(3)"), 0.01);
}

TEST_F(error_rates, stay_low_on_a_noisy_machine) {
  noisy_machine noisy{tails::normal, 0.03};
  EXPECT_LE(
      share_of(10'000, "false alarms at 3% noise", [&] { return a_live_run_fails(noisy, 0); }),
      0.005);
}

TEST_F(error_rates, of_paired_runs) {
  EXPECT_GE(paired_runs_that_give(status::pass, usual, 0), 0.99);
  EXPECT_GE(paired_runs_that_give(status::regression, usual, 0.02), 0.95);
}

}  // namespace
}  // namespace perflane::test
