#include "ops/cuda/plan_choice.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <tuple>
#include <vector>

#include <perflane/cuda/error.hpp>

#include "common/candidate_screening.hpp"

namespace perflane::ops {
namespace {

/// The errors that a kernel causes, unlike those of a failing GPU or driver.
constexpr std::array kernel_faults{cudaErrorIllegalAddress,     cudaErrorMisalignedAddress,
                                   cudaErrorIllegalInstruction, cudaErrorInvalidAddressSpace,
                                   cudaErrorHardwareStackError, cudaErrorInvalidPc,
                                   cudaErrorLaunchFailure,      cudaErrorAssert};

/// How late the host may notice that a kernel has ended.
constexpr std::chrono::milliseconds host_delay{20};

/// Waits for a candidate's kernels, and throws bench::poisoned_context if one has faulted.
void await_trial(cudaStream_t stream) {
  auto const status = cudaStreamSynchronize(stream);
  if (std::ranges::count(kernel_faults, status) != 0) {
    throw bench::poisoned_context{cudaGetErrorString(status)};
  }
  PERFLANE_CUDA_CHECK(status);
}

}  // namespace

std::size_t choose_plan(std::span<std::string const> names,
                        std::function<void(std::size_t)> const& launch, cudaStream_t stream,
                        gpu_timer& timer, plan_cache const& cache, plan_key const& key) {
  PERFLANE_CUDA_CHECK(cudaStreamSynchronize(stream));  // No candidate is to blame for earlier work.
  using clock = std::chrono::steady_clock;
  auto shortest_trial = clock::duration::max();
  std::vector<clock::duration> waits(names.size());
  auto const trial = [&](std::size_t index) {
    auto const began = clock::now();
    try {
      launch(index);
    } catch (cuda_error const&) {
      std::ignore = cudaGetLastError();  // Else the next launch would be blamed for it.
      await_trial(stream);               // The library may have met its own first kernel's fault.
      throw;
    }
    auto const launched = clock::now();
    await_trial(stream);
    waits[index] = clock::now() - launched;
    shortest_trial = std::min(shortest_trial, launched - began + waits[index]);
  };
  auto screened = bench::screen_candidates(names, trial, cache, key);
  // Some convolutions are a hundred times slower than the best, and would take most of the tuning.
  // A candidate's kernels ran at least as long as the wait for them, and no longer than its trial.
  std::erase_if(screened.usable,
                [&](std::size_t index) { return waits[index] > 2 * shortest_trial + host_delay; });

  std::vector<launcher> candidates;
  candidates.reserve(screened.usable.size());
  for (auto const index : screened.usable) {
    candidates.emplace_back([&launch, index] { launch(index); });
  }
  auto const chosen = screened.usable[fastest_of(candidates, timer)];
  if (!screened.any_refused) {  // The one that refused may be the fastest next time.
    cache.store(key, names[chosen]);
  }
  return chosen;
}

}  // namespace perflane::ops
