// A stand-in for libnvidia-ml.so.1 with three GPUs: an idle card, a busy one, and one that answers
// as a GB10 does. The busy card is not first, so that matching by index would read the wrong one.
//
// STAND_IN_* variables set the readings; "none" is NOT_SUPPORTED. A variable may hold several
// values, as SCRIPTED_RATE may: the nth is in force once the nth scripted worker has set up (they
// count themselves in the file SCRIPTED_TALLY), and the last from then on.

#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "telemetry/nvml_abi.hpp"

/// Defined by spark/preload.cpp, whose readings come before any variable's.
extern "C" [[gnu::weak]] bool simulated_reading(char const* name, std::uint64_t* value);

namespace {

constexpr int success = 0;
constexpr int not_supported = 3;
constexpr int not_found = 6;
constexpr int insufficient_size = 7;
constexpr int function_not_found = 13;
constexpr int version_mismatch = 25;

struct card {
  std::string_view uuid;
  unsigned watts;
  bool has_memory;
};

constexpr std::array<card, 3> cards{
    {{"GPU-idle", 30, true}, {"GPU-busy", 500, true}, {"GPU-spark", 80, false}}};

std::optional<std::uint64_t> setting(char const* name, std::optional<std::uint64_t> fallback) {
  if (std::uint64_t value = 0; simulated_reading != nullptr && simulated_reading(name, &value)) {
    return value;
  }
  char const* const values = std::getenv(name);
  if (values == nullptr) {
    return fallback;
  }
  char const* const tally = std::getenv("SCRIPTED_TALLY");
  struct stat file {};
  auto turn = tally != nullptr && ::stat(tally, &file) == 0 ? file.st_size : 0;
  std::istringstream words{values};
  std::string word;
  words >> word;
  for (; turn > 1 && !words.eof(); --turn) {
    words >> word;
  }
  return word == "none" ? std::nullopt
                        : std::optional<std::uint64_t>{std::stoull(word, nullptr, 0)};
}

template <typename T>
int answer(T* target, std::optional<std::uint64_t> value) {
  *target = static_cast<T>(value.value_or(0));
  return value ? success : not_supported;
}

/// An old driver has only the calls that CUDA 13 deprecates, and any other only their successors.
bool is_old_driver() { return setting("STAND_IN_OLD_DRIVER", 0) > 0U; }

/// A reading that the GB10 lacks.
std::optional<std::uint64_t> if_discrete(card const* device, std::uint64_t value) {
  return device->has_memory ? std::optional{value} : std::nullopt;
}

std::optional<std::uint64_t> throttle_mask(card const* device) {
  return setting("STAND_IN_THROTTLE", device->watts > 400 ? 4 : 0);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVML's names.
extern "C" {

int nvmlInit_v2() { return success; }
int nvmlShutdown() { return success; }
char const* nvmlErrorString(int code) {
  return code == not_supported ? "Not Supported" : "Not Found";
}
int nvmlDeviceGetCount_v2(unsigned* count) { return answer(count, cards.size()); }

int nvmlSystemGetDriverVersion(char* text, unsigned length) {
  auto const version = std::to_string(setting("STAND_IN_DRIVER_BRANCH", 580).value()) + ".95.05";
  std::strncpy(text, version.c_str(), length);
  return success;
}

int nvmlDeviceGetHandleByUUID(char const* uuid, card const** device) {
  // "GPU-spark-2" is another unit that answers as "GPU-spark" does.
  *device = std::ranges::find_if(
      cards, [&](card const& known) { return std::string_view{uuid}.starts_with(known.uuid); });
  return *device == cards.end() ? not_found : success;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, card const** device) {
  *device = &cards.at(index);
  return success;
}

int nvmlDeviceGetMigMode(card const* device, unsigned* current, unsigned* pending) {
  *pending = 0;
  return answer(current, setting("STAND_IN_MIG", if_discrete(device, 0)));
}

/// Only the idle and the busy card may have NVLink between them.
int nvmlDeviceGetP2PStatus(card const* first, card const* second, int /*capability*/, int* status) {
  constexpr std::uint64_t p2p_ok = 0;
  constexpr std::uint64_t p2p_not_supported = 5;
  auto const nvlink = setting("STAND_IN_NVLINK", 0);
  bool const linked = nvlink > 0U && first->has_memory && second->has_memory;
  return answer(status, nvlink ? std::optional{linked ? p2p_ok : p2p_not_supported} : std::nullopt);
}

int nvmlDeviceGetEnforcedPowerLimit(card const* device, unsigned* milliwatts) {
  auto const watts = setting("STAND_IN_POWER_LIMIT_W", if_discrete(device, 700));
  return answer(milliwatts, watts ? std::optional{*watts * 1000} : std::nullopt);
}

int nvmlDeviceGetPowerUsage(card const* device, unsigned* milliwatts) {
  auto const watts = setting("STAND_IN_WATTS", device->watts);
  return answer(milliwatts, watts ? std::optional{*watts * 1000} : std::nullopt);
}

int nvmlDeviceGetTotalEnergyConsumption(card const* device, std::uint64_t* millijoules) {
  std::chrono::duration<double, std::milli> const uptime =
      std::chrono::steady_clock::now().time_since_epoch();
  return answer(millijoules, setting("STAND_IN_ENERGY_MJ",
                                     static_cast<std::uint64_t>(uptime.count() * device->watts)));
}

int nvmlDeviceGetUtilizationRates(card const* device, std::array<unsigned, 2>* gpu_and_memory) {
  gpu_and_memory->back() = device->has_memory ? 37 : 0;
  return answer(gpu_and_memory->data(), setting("STAND_IN_BUSY_PERCENT", 0));
}

int nvmlDeviceGetClockInfo(card const* device, int clock, unsigned* mhz) {
  return answer(mhz, clock == 1 ? setting("STAND_IN_SM_MHZ", 1980) : if_discrete(device, 2619));
}

int nvmlDeviceGetTemperature(card const* /*device*/, int /*sensor*/, unsigned* celsius) {
  return is_old_driver() ? answer(celsius, setting("STAND_IN_TEMPERATURE_C", 61))
                         : function_not_found;
}

int nvmlDeviceGetTemperatureV(card const* /*device*/, std::array<int, 3>* version_sensor_celsius) {
  if (version_sensor_celsius->front() != 0x100000c) {
    return version_mismatch;
  }
  return is_old_driver()
             ? function_not_found
             : answer(&version_sensor_celsius->back(), setting("STAND_IN_TEMPERATURE_C", 61));
}

int nvmlDeviceGetTemperatureThreshold(card const* /*device*/, int threshold, unsigned* celsius) {
  return answer(
      celsius,
      setting(threshold == 1 ? "STAND_IN_SLOWDOWN_C" : "STAND_IN_MAX_OPERATING_C", std::nullopt));
}

int nvmlDeviceGetMemoryInfo(card const* device, std::array<std::uint64_t, 3>* total_free_used) {
  constexpr std::uint64_t total = 80'000'000'000;
  auto const used = setting("STAND_IN_MEMORY_USED_BYTES", if_discrete(device, 50'000'000'000));
  if (used) {
    *total_free_used = {total, total - *used, *used};
  }
  return used ? success : not_supported;
}

int nvmlDeviceGetTotalEccErrors(card const* device, int kind, int /*counter*/,
                                std::uint64_t* count) {
  return answer(count, setting(kind == 0 ? "STAND_IN_ECC_CORRECTED" : "STAND_IN_ECC_UNCORRECTED",
                               if_discrete(device, 0)));
}

int nvmlDeviceGetCurrentClocksThrottleReasons(card const* device, std::uint64_t* mask) {
  return is_old_driver() ? answer(mask, throttle_mask(device)) : function_not_found;
}

int nvmlDeviceGetCurrentClocksEventReasons(card const* device, std::uint64_t* mask) {
  return is_old_driver() ? function_not_found : answer(mask, throttle_mask(device));
}

int nvmlDeviceGetComputeRunningProcesses_v3(card const* /*device*/, unsigned* count,
                                            perflane::nvml_abi::process_info* list) {
  auto const room = *count;
  auto const code = answer(count, setting("STAND_IN_PROCESSES", 0));
  if (siginfo_t child{}; setting("STAND_IN_NEIGHBOUR_PERCENT", std::nullopt)) {
    // The neighbour, and the caller's program for as long as that runs.
    *count = ::waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 ? 2 : 1;
  }
  for (unsigned i = 0; i < std::min(*count, room); ++i) {
    list[i].pid = i + 1;
  }
  return *count > room ? insufficient_size : code;
}

int nvmlDeviceGetProcessUtilization(card const* /*device*/,
                                    perflane::nvml_abi::process_sample* samples, unsigned* count,
                                    std::uint64_t /*since_us*/) {
  *count = 3;
  samples[0].pid = 1;
  samples[1] = {.pid = 2, .sm_percent = 50};
  samples[2] = {.pid = 9999, .sm_percent = 15};  // A desktop, which has no CUDA context.
  return answer(&samples[0].sm_percent, setting("STAND_IN_NEIGHBOUR_PERCENT", std::nullopt));
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
