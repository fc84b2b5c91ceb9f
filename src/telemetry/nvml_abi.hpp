#pragma once

// The little of NVML's ABI that is used. NVIDIA keeps it stable by renaming what changes, and
// declaring it here lets the command build without the CUDA Toolkit. tests/nvml compares each
// declaration with nvml.h.

#include <cstdint>

namespace perflane::nvml_abi {

using status = int;
using device = void*;

inline constexpr status success = 0;
inline constexpr status insufficient_size = 7;
inline constexpr status library_not_found = 12;
inline constexpr status function_not_found = 13;

inline constexpr int clock_sm = 1;
inline constexpr int clock_memory = 2;
inline constexpr int temperature_gpu = 0;
inline constexpr int threshold_slowdown = 1;
inline constexpr int threshold_gpu_max = 3;
inline constexpr int ecc_corrected = 0;
inline constexpr int ecc_uncorrected = 1;
inline constexpr int ecc_volatile = 0;
inline constexpr int p2p_nvlink = 2;
inline constexpr int p2p_ok = 0;

struct utilization {
  unsigned gpu;
  unsigned memory;
};

struct memory {
  std::uint64_t total;
  std::uint64_t free;
  std::uint64_t used;
};

struct temperature {
  unsigned version = unsigned{sizeof(temperature)} | 1U << 24U;
  int sensor_type = temperature_gpu;
  int celsius = 0;
};

struct process_info {
  unsigned pid;
  std::uint64_t memory_used;
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct process_sample {
  unsigned pid;
  std::uint64_t time_us;
  unsigned sm_percent;
  unsigned memory_percent;
  unsigned encoder_percent;
  unsigned decoder_percent;
};

/// One of the library's functions that give a `status`.
template <typename... Parameters>
struct function {
  char const* name;
};

inline constexpr function<> init{"nvmlInit_v2"};
inline constexpr function<> shutdown{"nvmlShutdown"};
inline constexpr function<char*, unsigned> driver_version{"nvmlSystemGetDriverVersion"};
inline constexpr function<unsigned*> device_count{"nvmlDeviceGetCount_v2"};
inline constexpr function<char const*, device*> handle_by_uuid{"nvmlDeviceGetHandleByUUID"};
inline constexpr function<unsigned, device*> handle_by_index{"nvmlDeviceGetHandleByIndex_v2"};
inline constexpr function<device, unsigned*, unsigned*> mig_mode{"nvmlDeviceGetMigMode"};
inline constexpr function<device, device, int, int*> p2p_status{"nvmlDeviceGetP2PStatus"};
inline constexpr function<device, memory*> memory_info{"nvmlDeviceGetMemoryInfo"};
inline constexpr function<device, std::uint64_t*> energy{"nvmlDeviceGetTotalEnergyConsumption"};
inline constexpr function<device, unsigned*> power_usage{"nvmlDeviceGetPowerUsage"};
inline constexpr function<device, unsigned*> power_limit{"nvmlDeviceGetEnforcedPowerLimit"};
inline constexpr function<device, utilization*> utilization_rates{"nvmlDeviceGetUtilizationRates"};
inline constexpr function<device, int, unsigned*> clock_info{"nvmlDeviceGetClockInfo"};
inline constexpr function<device, temperature*> temperature_v{"nvmlDeviceGetTemperatureV"};
inline constexpr function<device, int, unsigned*> threshold{"nvmlDeviceGetTemperatureThreshold"};
inline constexpr function<device, std::uint64_t*> event_reasons{
    "nvmlDeviceGetCurrentClocksEventReasons"};
inline constexpr function<device, unsigned*, process_info*> running_processes{
    "nvmlDeviceGetComputeRunningProcesses_v3"};
inline constexpr function<device, process_sample*, unsigned*, std::uint64_t> process_utilization{
    "nvmlDeviceGetProcessUtilization"};
inline constexpr function<device, int, int, std::uint64_t*> ecc_errors{
    "nvmlDeviceGetTotalEccErrors"};

// CUDA 13 deprecates these two. They serve the drivers of CUDA 12 that lack their successors.
inline constexpr function<device, int, unsigned*> old_temperature{"nvmlDeviceGetTemperature"};
inline constexpr function<device, std::uint64_t*> old_event_reasons{
    "nvmlDeviceGetCurrentClocksThrottleReasons"};

using error_string = char const*(status);
inline constexpr char const* error_string_name = "nvmlErrorString";

}  // namespace perflane::nvml_abi
