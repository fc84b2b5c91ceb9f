// A stand-in for libnvidia-ml.so.1 with three GPUs: an idle card, a busy one, and one that answers
// as a GB10 does. The busy card is not first, so that matching by index would read the wrong one.
// STAND_IN_* variables give them faults.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

constexpr int success = 0;
constexpr int not_supported = 3;
constexpr int not_found = 6;
constexpr int insufficient_size = 7;

struct card {
  std::string_view uuid;
  unsigned watts;

  bool has_memory;
};

constexpr std::array<card, 3> cards{
    {{"GPU-idle", 30, true}, {"GPU-busy", 500, true}, {"GPU-spark", 80, false}}};

unsigned setting(char const* name, unsigned fallback) {
  char const* const value = std::getenv(name);
  return value == nullptr ? fallback : static_cast<unsigned>(std::strtoul(value, nullptr, 0));
}

template <typename T>
int answer(T* target, T value, bool supported = true) {
  *target = supported ? value : T{};
  return supported ? success : not_supported;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVML's names.
extern "C" {

int nvmlInit_v2() { return success; }
int nvmlShutdown() { return success; }
char const* nvmlErrorString(int code) {
  return code == not_supported ? "Not Supported" : "Not Found";
}
int nvmlDeviceGetCount_v2(unsigned* count) { return answer(count, unsigned{cards.size()}); }

int nvmlSystemGetDriverVersion(char* text, unsigned length) {
  std::strncpy(text, "580.95.05", length);
  return success;
}

int nvmlDeviceGetHandleByUUID(char const* uuid, card const** device) {
  *device = std::ranges::find(cards, std::string_view{uuid}, &card::uuid);
  return *device == cards.end() ? not_found : success;
}

int nvmlDeviceGetPowerUsage(card const* device, unsigned* milliwatts) {
  return answer(milliwatts, device->watts * 1000);
}

int nvmlDeviceGetTotalEnergyConsumption(card const* device, std::uint64_t* millijoules) {
  std::chrono::duration<double, std::milli> const uptime =
      std::chrono::steady_clock::now().time_since_epoch();
  return answer(millijoules, static_cast<std::uint64_t>(uptime.count() * device->watts));
}

int nvmlDeviceGetUtilizationRates(card const* /*device*/, std::array<unsigned, 2>* rates) {
  return answer(rates, {setting("STAND_IN_BUSY_PERCENT", 0), 0});
}

int nvmlDeviceGetClockInfo(card const* device, int clock, unsigned* mhz) {
  return clock == 1 ? answer(mhz, setting("STAND_IN_SM_MHZ", 1980))
                    : answer(mhz, 2619U, device->has_memory);
}

int nvmlDeviceGetTemperature(card const* /*device*/, int /*sensor*/, unsigned* celsius) {
  return answer(celsius, 61U);
}

int nvmlDeviceGetMemoryInfo(card const* device, std::array<std::uint64_t, 3>* total_free_used) {
  return answer(total_free_used, {80'000'000'000, 30'000'000'000, 50'000'000'000},
                device->has_memory);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(card const* device, std::uint64_t* mask) {
  return answer(mask, std::uint64_t{setting("STAND_IN_THROTTLE", device->watts > 400 ? 4 : 0)});
}

int nvmlDeviceGetComputeRunningProcesses_v3(card const* /*device*/, unsigned* count,
                                            void* /*list*/) {
  *count = setting("STAND_IN_PROCESSES", 0);
  return *count == 0 ? success : insufficient_size;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
