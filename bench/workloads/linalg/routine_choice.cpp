#include "workloads/linalg/routine_choice.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include <perflane/cuda/device.hpp>

#include "workloads/linalg/decomposition.hpp"

namespace perflane::bench::linalg {
namespace {

/// A first solve also loads its kernels. One longer than this hides that, and is not repeated.
constexpr double long_solve_s = 10.0;

/// A later candidate must be this much faster, so that noise does not decide.
constexpr double winning_ratio = 1.02;

}  // namespace

plan_key routine_key(problem kind, std::int64_t size) {
  return {.gpu = device_model(),
          .library = "cuSOLVER " + cusolver_version(),
          .problem = fmt::format("{} fp32 with vectors, n {}", problem_name(kind), size)};
}

routine_trial try_routine(cusolver_context const& library, routine const& how, std::int64_t size,
                          gpu_timer& timer) {
  try {
    decomposition const work{library, how, size};
    auto const solve = [&] { work.solve(); };
    routine_trial trial{.time_s = timer.elapsed(solve), .accuracy = work.check_output()};
    if (trial.accuracy.passed && trial.time_s < long_solve_s) {
      trial.time_s = timer.elapsed(solve);
    }
    return trial;
  } catch (cusolver_error const& error) {
    return {.accuracy = {false, error.what()}};
  }
}

routine_choice choose_routine(std::span<routine const> candidates,
                              std::function<routine_trial(routine const&)> const& trial,
                              plan_cache const& cache, plan_key const& key) {
  routine_choice choice{.chosen = candidates.front()};
  if (candidates.size() == 1) {
    return choice;
  }
  auto const cached = std::ranges::find(candidates, cache.find(key).value_or(""), &routine::name);
  if (cached != candidates.end()) {
    return {.chosen = *cached};
  }

  std::optional<double> best_s;
  for (auto const& candidate : candidates) {
    auto const [time_s, accuracy] = trial(candidate);
    choice.trials += fmt::format("{}{} {}", choice.trials.empty() ? "" : "; ", candidate.name,
                                 accuracy.passed ? fmt::format("{:.3g} s", time_s)
                                                 : fmt::format("rejected ({})", accuracy.detail));
    if (accuracy.passed && (!best_s || time_s * winning_ratio < *best_s)) {
      best_s = time_s;
      choice.chosen = candidate;
    }
  }
  if (best_s) {
    cache.store(key, std::string{choice.chosen.name});
  }
  return choice;
}

}  // namespace perflane::bench::linalg
