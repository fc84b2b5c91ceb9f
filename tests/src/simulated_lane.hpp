#pragma once

// A seeded machine with several kinds of noise, and the runner's loops round the real judge.

#include <cmath>
#include <numbers>
#include <random>

#include "gate/paired.hpp"
#include "gate/sampling.hpp"
#include "gate/second_opinion.hpp"
#include "sample_records.hpp"

namespace perflane::test {

/// The standard library's distributions differ between vendors; its engine does not.
class seeded_draws {
 public:
  double uniform() { return (static_cast<double>(engine_() >> 11U) + 0.5) * 0x1p-53; }
  std::size_t below(std::size_t count) { return engine_() % count; }
  double normal() {
    auto const radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
  double students_t3() {
    double chi_squared = 0;
    for (int i = 0; i < 3; ++i) {
      chi_squared += std::pow(normal(), 2);
    }
    return normal() / std::sqrt(chi_squared / 3);
  }

 private:
  std::mt19937_64 engine_{2026};
};

/// Each is a share of the time that the work takes.
struct weather {
  double between_processes = 0.005;
  double between_days = 0;
  double between_cards = 0;  ///< The history has one card, and each job another.
  double warm_up = 0;        ///< Lost as a job goes on, two thirds of it within 40 processes.
  bool has_heavy_tails = false;
  double second_speed = 0;  ///< Lost by half of all processes.
};

/// One benchmark on the day of a job.
struct simulated_benchmark {
  std::vector<record> const* history = nullptr;
  double level = 1;  ///< The time that its work takes today, on this card.
  std::string card;
};

class simulated_lane {
 public:
  explicit simulated_lane(weather kind) : weather_{kind} {}

  seeded_draws draws;

  void start_job() { processes_ = 0; }

  /// The seeds that `calibrate` would take, then this many nightly runs, of which the real judge
  /// says which count.
  std::vector<record> new_history(int nights) {
    start_job();
    std::vector<record> history;
    simulated_benchmark const seeded{&history, 1 + weather_.between_days * draws.normal()};
    while (!are_enough_seeds(history)) {
      history.push_back(record_of(process(seeded, 0), {.status = status::pass}, 0));
      history.back().seeded = promotion{};
    }
    for (int night = 1; night <= nights; ++night) {
      // A benchmark keeps its place in the job, and so meets the same warmth each night.
      start_job();
      auto const judged = by_history({&history, 1 + weather_.between_days * draws.normal()}, 0);
      if (auto run = record_of(judged.reported, judged.result, night); run.eligible) {
        history.push_back(std::move(run));
      }
    }
    return history;
  }

  simulated_benchmark today(std::vector<record> const& history) {
    return {&history,
            (1 + weather_.between_days * draws.normal()) *
                (1 + weather_.between_cards * draws.normal()),
            weather_.between_cards > 0 ? "another" : ""};
  }

  judgement by_history(simulated_benchmark const& item, double slowdown) {
    std::vector<measurement> attempts;
    while (true) {
      attempts.push_back(process(item, slowdown));
      if (auto judged = judge_attempts(attempts, subject_, *item.history, {})) {
        attempts_ = attempts.size();
        return *judged;
      }
    }
  }

  /// Also counts `pairs`.
  status by_pairs(simulated_benchmark const& item, double slowdown, pair_terms const& terms = {}) {
    std::vector<measured_pair> taken;
    while (true) {
      auto& pair = taken.emplace_back();
      bool const base_is_first = draws.below(2) == 0;
      (base_is_first ? pair.base : pair.head) = process(item, base_is_first ? 0 : slowdown);
      (base_is_first ? pair.head : pair.base) = process(item, base_is_first ? slowdown : 0);
      ++pairs;
      if (auto const judged = judge_pairs(taken, {}, terms)) {
        return judged->result.status;
      }
    }
  }

  status as_pull_request(simulated_benchmark const& item, double slowdown, bool pairs_always) {
    auto const first = by_history(item, slowdown).result;
    return needs_a_pair(first, pairs_always)
               ? by_pairs(item, slowdown, {.least_pairs = pairs_to_clear(attempts_)})
               : first.status;
  }

  std::size_t pairs = 0;

 private:
  measurement process(simulated_benchmark const& item, double slowdown) {
    auto const noise = weather_.has_heavy_tails ? draws.students_t3() : draws.normal();
    auto const warmth = -std::expm1(-static_cast<double>(processes_++) / 40);
    auto measured = measurement_of(
        100 / (item.level * (1 + slowdown) * std::exp(weather_.between_processes * noise) *
               (1 + weather_.warm_up * warmth) *
               (1 + weather_.second_speed * static_cast<double>(draws.below(2)))));
    measured.machine_id = item.card;
    return measured;
  }

  [[nodiscard]] record record_of(measurement const& measured, verdict const& judged,
                                 int on_day) const {
    return compose_record({subject_, {.run_source = "scheduled_main"}, day(on_day), measured},
                          judged);
  }

  weather weather_;
  identity subject_ = sample_identity();
  std::size_t processes_ = 0;
  std::size_t attempts_ = 0;
};

}  // namespace perflane::test
