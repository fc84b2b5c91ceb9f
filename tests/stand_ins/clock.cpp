// Preloaded, it puts the wall clock ahead by CLOCK_SKEW_S seconds.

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
  return static_cast<int>(result);
}
