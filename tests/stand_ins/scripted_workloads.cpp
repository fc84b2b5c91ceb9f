// Workloads that report and misbehave as the environment tells them, so that tests of the runner
// need no clock and no GPU. The environment is not in the recipe, just as a change of code is not.

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <perflane/workload.hpp>

#include "../../fixtures/worker/canary.hpp"
#include "../../fixtures/worker/memory_use.hpp"

namespace {

std::string variable(char const* name, char const* fallback = "") {
  char const* const value = std::getenv(name);
  return value == nullptr ? fallback : value;
}

/// With SCRIPTED_TALLY, the nth process takes the nth word of a variable, and later ones the last.
std::string for_this_turn(char const* name, char const* fallback = "") {
  auto const tally = variable("SCRIPTED_TALLY");
  std::istringstream words{variable(name, fallback)};
  std::string word;
  for (auto turn = tally.empty() ? 1 : std::filesystem::file_size(tally); turn > 0; --turn) {
    words >> word;
  }
  return word;
}

std::uint64_t device_bytes_leaked = 0;

template <int Gpus>
class scripted : public perflane::workload {
 public:
  explicit scripted(perflane::workload_config& config)
      : size_{config.params.integer("size", 1, {1, 1000})},
        feature_{config.params.choice("feature", "fp16", {"fp16", "fp8"})},
        bytes_{config.params.integer("bytes", 0, {0, std::numeric_limits<std::int64_t>::max()})} {}

  [[nodiscard]] perflane::description describe() const override {
    perflane::description about{.gpus = Gpus,
                                .libraries = {{"script", variable("SCRIPTED_VERSION", "1")}}};
    about.metrics.push_back({.name = "tflops",
                             .unit = "TFLOPS",
                             .direction = perflane::better::higher,
                             .kind = perflane::metric_kind::compute,
                             .peak = Gpus > 0 ? "fp16" : ""});
    about.samples = std::stoi(variable("SCRIPTED_SAMPLES", "3"));
    about.uses_gpu_link = !variable("SCRIPTED_USES_LINK").empty();
    about.only_moves_data = Gpus == 0 || !variable("SCRIPTED_ONLY_MOVES_DATA").empty();
    (Gpus > 0 ? about.device_bytes : about.host_bytes) = bytes_;
    if (Gpus > 0) {
      about.features = {feature_};
      about.metrics.push_back({.name = "tflops_per_watt",
                               .unit = "TFLOPS/W",
                               .direction = perflane::better::higher,
                               .kind = perflane::metric_kind::efficiency,
                               .gated = false,
                               .per_watt_of = "tflops"});
      about.metrics.push_back(
          {.name = "tflop_per_wh", .unit = "TFLOP/Wh", .gated = false, .per_watt_of = "tflops"});
      about.metrics.push_back(
          {.name = "energy_j", .unit = "J", .gated = false, .energy_over = "time_s"});
    }
    return about;
  }

  void set_up() override {
    std::fputs("scripted: setting up\n", stderr);
    if (auto const marker = variable("SCRIPTED_EXCLUSIVE"); !marker.empty()) {
      if (!std::filesystem::create_directory(marker)) {
        throw std::runtime_error{"another timed run is under way"};
      }
      std::this_thread::sleep_for(std::chrono::milliseconds{200});
      std::filesystem::remove(marker);
    }
    if (auto const tally = variable("SCRIPTED_TALLY"); !tally.empty()) {
      std::ofstream{tally, std::ios::app} << '.';
    }
    rate_ = std::stod(for_this_turn("SCRIPTED_RATE", "100"));
    fault_ = for_this_turn("SCRIPTED_FAULT");
  }

  [[nodiscard]] perflane::output_check check() override {
    return {.passed = fault_ != "wrong", .detail = "element 7 against the script"};
  }

  [[nodiscard]] perflane::sample run() override {
    if (++runs_ == 2) {
      misbehave();
    }
    if (fault_ == "leak" || (fault_ == "late_buffer" && runs_ == 3)) {
      hoard_.emplace_back(std::size_t{4} << 20U, 'x');
    } else if (fault_ == "device_leak") {
      device_bytes_leaked += std::size_t{4} << 20U;
    }
    std::this_thread::sleep_for(
        std::chrono::duration<double>{std::stod(variable("SCRIPTED_PAUSE_S", "0"))});
    perflane::sample taken{.time_s = std::stod(variable("SCRIPTED_TIME_S", "0.001")) *
                                     static_cast<double>(size_)};
    if (fault_ != "unreported") {
      taken.metrics["tflops"] = rate_ + runs_ * std::stod(variable("SCRIPTED_CREEP", "0"));
    }
    return taken;
  }

  [[nodiscard]] perflane::output_check check_after_timing() override {
    return {.passed = fault_ != "wrong_later", .detail = "element 9 changed"};
  }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return {{"plan", "the \"first\" \u00e9"}, {"runs", std::to_string(runs_)}};
  }

  [[nodiscard]] std::vector<std::string> plans() const override { return {notes().at("plan")}; }

  [[nodiscard]] std::optional<std::uint64_t> digest() override {
    return fault_ == "other_bits" ? 0xbad : 0x600d;
  }

 private:
  void misbehave() const {
    if (fault_ == "throw") {
      throw std::runtime_error{"cudaErrorIllegalAddress in a kernel"};
    }
    if (fault_ == "crash") {
      std::raise(SIGKILL);
    }
    if (fault_ == "quit") {
      std::_Exit(0);
    }
    // As a user or a power cut would end the runner in the middle of a run.
    if (fault_.starts_with("signal=")) {
      ::kill(::getppid(), std::stoi(fault_.substr(fault_.find('=') + 1)));
      ::pause();
    }
    if (fault_ == "hang") {
      ::pause();
    }
  }

  std::int64_t size_;
  std::string feature_;
  std::int64_t bytes_;
  std::string fault_;
  double rate_ = 0.0;
  std::vector<std::string> hoard_;
  int runs_ = 0;
};

perflane::registration<scripted<0>> const host_entry{"scripted", "memory"};
perflane::registration<scripted<1>> const gpu_entry{"scripted-gpu", "gemm"};

}  // namespace

void perflane_gpu_canary(perflane::canary_sample* times) {
  *times = {.compute_s = std::stod(variable("SCRIPTED_CANARY_S", "0.001")), .memory_s = 0.001};
}

std::uint64_t perflane_gpu_used_bytes() { return 2'000'000'000 + device_bytes_leaked; }
