#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include "telemetry/nvml_abi.hpp"
#include "telemetry/snapshot.hpp"

namespace perflane {

/// The driver's management library, loaded at run time so that one build serves machines with and
/// without it. Devices are named by UUID: CUDA's numbering is not NVML's.
class nvml {
 public:
  explicit nvml(char const* library_name = "libnvidia-ml.so.1");
  nvml(nvml const&) = delete;
  nvml& operator=(nvml const&) = delete;
  nvml(nvml&&) = delete;
  nvml& operator=(nvml&&) = delete;
  ~nvml();

  [[nodiscard]] bool is_installed() const noexcept { return library_ != nullptr; }

  // Where NVML does not work these give 0, nothing, or readings that say why.
  [[nodiscard]] unsigned device_count() const;
  [[nodiscard]] std::string driver_version() const;
  [[nodiscard]] std::optional<std::uint64_t> free_bytes(std::string const& uuid) const;
  [[nodiscard]] std::optional<bool> have_nvlink(std::string const& uuid,
                                                std::string const& other_uuid) const;
  /// Whether a GPU has MIG on. It is named by NVML's number, since CUDA lists no GPU that has MIG
  /// on.
  [[nodiscard]] bool has_mig_on(unsigned index) const;
  [[nodiscard]] snapshot read(std::string const& uuid,
                              reading_depth depth = reading_depth::full) const;

 private:
  using status = nvml_abi::status;
  using device = nvml_abi::device;

  template <typename... Parameters>
  status call(nvml_abi::function<Parameters...> function,
              std::type_identity_t<Parameters>... arguments) const;
  status find(std::string const& uuid, device* found) const;
  [[nodiscard]] std::string describe(status code) const;
  void read_processes(device handle, snapshot& taken) const;

  void* library_;
  status started_ = 0;
};

}  // namespace perflane
