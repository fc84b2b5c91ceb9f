#include "ops/cuda/plan_choice.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <tuple>
#include <vector>

#include <perflane/cuda/error.hpp>
#include <perflane/cuda/stream.hpp>

#include "common/candidate_screening.hpp"

namespace perflane::ops {
namespace {

/// The errors that a kernel causes, unlike those of a failing GPU or driver.
constexpr std::array kernel_faults{cudaErrorIllegalAddress,     cudaErrorMisalignedAddress,
                                   cudaErrorIllegalInstruction, cudaErrorInvalidAddressSpace,
                                   cudaErrorHardwareStackError, cudaErrorInvalidPc,
                                   cudaErrorLaunchFailure,      cudaErrorAssert};

/// A trial that is over this much longer than twice the shortest shows that a candidate is
/// hopeless.
constexpr double hopeless_s = 0.005;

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
  // A first launch also loads the kernels, so a trial only bounds their time. They ran at most from
  // before the launch, and at least from its return, which an idle stream's event dates.
  cuda_stream const idle;
  cuda_event began;
  cuda_event returned;
  cuda_event ended;
  double shortest_s = std::numeric_limits<double>::infinity();
  std::vector<double> least_s(names.size());
  auto const trial = [&](std::size_t index) {
    began.record(stream);
    try {
      launch(index);
    } catch (cuda_error const&) {
      std::ignore = cudaGetLastError();  // Else the next launch would be blamed for it.
      await_trial(stream);               // The library may have met its own first kernel's fault.
      throw;
    }
    ended.record(stream);
    returned.record(idle);
    await_trial(stream);
    returned.synchronize();
    least_s[index] = ended.seconds_since(returned);
    shortest_s = std::min(shortest_s, ended.seconds_since(began));
  };
  auto screened = bench::screen_candidates(names, trial, cache, key);
  // Some convolutions are a hundred times slower than the best, and would take most of the tuning.
  std::erase_if(screened.usable,
                [&](std::size_t index) { return least_s[index] > 2 * shortest_s + hopeless_s; });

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
