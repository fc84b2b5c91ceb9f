// Preloaded, it puts the wall clock ahead by CLOCK_SKEW_S seconds, and makes the monotonic one
// run CLOCK_SPEED times as fast.

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved.
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  auto const result = ::syscall(SYS_clock_gettime, clock, time);
  char const* const skew =
      std::getenv("CLOCK_SKEW_S");  // NOLINT(concurrency-mt-unsafe): never set.
  if (clock == CLOCK_REALTIME && skew != nullptr) {
    time->tv_sec += std::strtol(skew, nullptr, 10);
  }
  char const* const speed = std::getenv("CLOCK_SPEED");  // NOLINT(concurrency-mt-unsafe): as above.
  if (clock == CLOCK_MONOTONIC && speed != nullptr) {
    constexpr long second = 1'000'000'000;
    auto const fast = (time->tv_sec * second + time->tv_nsec) * std::strtol(speed, nullptr, 10);
    *time = {.tv_sec = fast / second, .tv_nsec = fast % second};
  }
  return static_cast<int>(result);
}
