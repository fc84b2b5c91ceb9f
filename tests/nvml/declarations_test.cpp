// Our declarations of NVML's ABI beside NVIDIA's own. Nothing is linked or called.

#include <cstddef>
#include <type_traits>

#include <gtest/gtest.h>

#include "telemetry/nvml_abi.hpp"
#include "telemetry/summary.hpp"

#ifdef HAVE_NVML_H
#include <nvml.h>

namespace perflane::nvml_abi {
namespace {

/// Whether a function that expects the type `Theirs` can be given the type `Ours`.
template <typename Ours, typename Theirs>
constexpr bool passes_for() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return passes_for<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else if constexpr (std::is_void_v<Ours>) {
    return std::is_class_v<Theirs>;  // We never look inside it.
  } else {
    return !std::is_pointer_v<Ours> && !std::is_pointer_v<Theirs> &&
           sizeof(Ours) == sizeof(Theirs) && std::is_class_v<Ours> == std::is_class_v<Theirs> &&
           (std::is_enum_v<Theirs> || std::is_signed_v<Ours> == std::is_signed_v<Theirs>);
  }
}

template <typename... Ours, typename... Theirs>
constexpr bool has_signature(function<Ours...> /*ours*/,
                             std::type_identity<nvmlReturn_t(Theirs...)> /*theirs*/) {
  return (passes_for<Ours, Theirs>() && ...);
}

// NOLINTBEGIN(cppcoreguidelines-macro-usage): only a macro can spell a name, and take its type.
#define EXPECT_DECLARES(ours, theirs) \
  EXPECT_STREQ((ours).name, #theirs); \
  EXPECT_TRUE(has_signature(ours, std::type_identity<decltype(theirs)>{})) << #theirs
#define EXPECT_MEMBER(ours, member, theirs, their_member)            \
  EXPECT_EQ(offsetof(ours, member), offsetof(theirs, their_member)); \
  EXPECT_TRUE((passes_for<decltype(ours::member), decltype(theirs::their_member)>()))
// NOLINTEND(cppcoreguidelines-macro-usage)

TEST(nvml_h, declares_each_function_as_we_do) {
  EXPECT_DECLARES(init, nvmlInit_v2);
  EXPECT_DECLARES(shutdown, nvmlShutdown);
  EXPECT_DECLARES(driver_version, nvmlSystemGetDriverVersion);
  EXPECT_DECLARES(device_count, nvmlDeviceGetCount_v2);
  EXPECT_DECLARES(handle_by_uuid, nvmlDeviceGetHandleByUUID);
  EXPECT_DECLARES(handle_by_index, nvmlDeviceGetHandleByIndex_v2);
  EXPECT_DECLARES(mig_mode, nvmlDeviceGetMigMode);
  EXPECT_DECLARES(p2p_status, nvmlDeviceGetP2PStatus);
  EXPECT_DECLARES(memory_info, nvmlDeviceGetMemoryInfo);
  EXPECT_DECLARES(energy, nvmlDeviceGetTotalEnergyConsumption);
  EXPECT_DECLARES(power_usage, nvmlDeviceGetPowerUsage);
  EXPECT_DECLARES(power_limit, nvmlDeviceGetEnforcedPowerLimit);
  EXPECT_DECLARES(utilization_rates, nvmlDeviceGetUtilizationRates);
  EXPECT_DECLARES(clock_info, nvmlDeviceGetClockInfo);
  EXPECT_DECLARES(temperature_v, nvmlDeviceGetTemperatureV);
  EXPECT_DECLARES(threshold, nvmlDeviceGetTemperatureThreshold);
  EXPECT_DECLARES(event_reasons, nvmlDeviceGetCurrentClocksEventReasons);
  EXPECT_DECLARES(running_processes, nvmlDeviceGetComputeRunningProcesses_v3);
  EXPECT_DECLARES(process_utilization, nvmlDeviceGetProcessUtilization);
  EXPECT_DECLARES(ecc_errors, nvmlDeviceGetTotalEccErrors);
  EXPECT_STREQ(error_string_name, "nvmlErrorString");
  EXPECT_TRUE((std::is_same_v<decltype(nvmlErrorString), char const*(nvmlReturn_t)>));
  EXPECT_TRUE((passes_for<status, nvmlReturn_t>()));
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  EXPECT_DECLARES(old_temperature, nvmlDeviceGetTemperature);
  EXPECT_DECLARES(old_event_reasons, nvmlDeviceGetCurrentClocksThrottleReasons);
#pragma GCC diagnostic pop
  EXPECT_FALSE(has_signature(power_usage,
                             std::type_identity<decltype(nvmlDeviceGetTotalEnergyConsumption)>{}))
      << "A counter of 64 bits would overrun one of 32.";
}

TEST(nvml_h, lays_out_each_structure_as_we_do) {
  EXPECT_MEMBER(utilization, gpu, nvmlUtilization_t, gpu);
  EXPECT_MEMBER(utilization, memory, nvmlUtilization_t, memory);
  EXPECT_MEMBER(memory, total, nvmlMemory_t, total);
  EXPECT_MEMBER(memory, free, nvmlMemory_t, free);
  EXPECT_MEMBER(memory, used, nvmlMemory_t, used);
  EXPECT_MEMBER(temperature, version, nvmlTemperature_v1_t, version);
  EXPECT_MEMBER(temperature, sensor_type, nvmlTemperature_v1_t, sensorType);
  EXPECT_MEMBER(temperature, celsius, nvmlTemperature_v1_t, temperature);
  EXPECT_EQ(temperature{}.version, nvmlTemperature_v1);
  EXPECT_MEMBER(process_info, pid, nvmlProcessInfo_t, pid);
  EXPECT_MEMBER(process_sample, pid, nvmlProcessUtilizationSample_t, pid);
  EXPECT_MEMBER(process_sample, sm_percent, nvmlProcessUtilizationSample_t, smUtil);
}

TEST(nvml_h, has_our_constants) {
  EXPECT_EQ(success, NVML_SUCCESS);
  EXPECT_EQ(insufficient_size, NVML_ERROR_INSUFFICIENT_SIZE);
  EXPECT_EQ(library_not_found, NVML_ERROR_LIBRARY_NOT_FOUND);
  EXPECT_EQ(function_not_found, NVML_ERROR_FUNCTION_NOT_FOUND);
  EXPECT_EQ(clock_sm, NVML_CLOCK_SM);
  EXPECT_EQ(clock_memory, NVML_CLOCK_MEM);
  EXPECT_EQ(temperature_gpu, NVML_TEMPERATURE_GPU);
  EXPECT_EQ(threshold_slowdown, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN);
  EXPECT_EQ(threshold_gpu_max, NVML_TEMPERATURE_THRESHOLD_GPU_MAX);
  EXPECT_EQ(ecc_corrected, NVML_MEMORY_ERROR_TYPE_CORRECTED);
  EXPECT_EQ(ecc_uncorrected, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
  EXPECT_EQ(ecc_volatile, NVML_VOLATILE_ECC);
  EXPECT_EQ(p2p_nvlink, NVML_P2P_CAPS_INDEX_NVLINK);
  EXPECT_EQ(p2p_ok, NVML_P2P_STATUS_OK);
}

TEST(nvml_h, has_the_throttle_reasons_in_our_order) {
  auto const bit = [](throttle_reason reason) { return 1LL << static_cast<unsigned>(reason); };
  EXPECT_EQ(bit(throttle_reason::idle), nvmlClocksEventReasonGpuIdle);
  EXPECT_EQ(bit(throttle_reason::application_clocks),
            nvmlClocksEventReasonApplicationsClocksSetting);
  EXPECT_EQ(bit(throttle_reason::power_cap), nvmlClocksEventReasonSwPowerCap);
  EXPECT_EQ(bit(throttle_reason::hardware_slowdown), nvmlClocksThrottleReasonHwSlowdown);
  EXPECT_EQ(bit(throttle_reason::sync_boost), nvmlClocksEventReasonSyncBoost);
  EXPECT_EQ(bit(throttle_reason::software_thermal), nvmlClocksEventReasonSwThermalSlowdown);
  EXPECT_EQ(bit(throttle_reason::hardware_thermal), nvmlClocksThrottleReasonHwThermalSlowdown);
  EXPECT_EQ(bit(throttle_reason::power_brake), nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
  EXPECT_EQ(bit(throttle_reason::display_clocks), nvmlClocksEventReasonDisplayClockSetting);
}

}  // namespace
}  // namespace perflane::nvml_abi
#else
TEST(nvml_h, is_at_hand) { GTEST_SKIP() << "no nvml.h of CUDA 13 was found; run .ci/nvidia"; }
#endif
