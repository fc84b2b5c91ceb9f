// The workload `sdxl-load`: SDXL's four networks, from safetensors files on a drive to the device
// in the layouts that `sdxl-t2i` runs.

#include <optional>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include <perflane/checks.hpp>
#include <perflane/timing.hpp>

#include "common/metrics.hpp"
#include "models/weights/safetensors.hpp"
#include "models/weights/seeded_safetensors.hpp"
#include "workloads/sdxl/image_settings.hpp"
#include "workloads/storage/scratch_file.hpp"
#include "workloads/storage/test_folder.hpp"

namespace perflane::bench {
namespace {

using models::file_access;

class sdxl_loading final : public workload {
 public:
  explicit sdxl_loading(workload_config& config)
      : settings_{config},
        folder_{config, {}},
        access_{config.params.choice("access", "mapped", {"mapped", "read"}) == "read"
                    ? file_access::read
                    : file_access::mapped} {
    if (config.model.contains("model_path")) {
      config.model.reject("model_path",
                          "does not apply, since the files are written for the test; remove it");
    }
    for (auto& each : contents_) {
      each = std::make_shared<models::seeded_safetensors>();
    }
    std::ignore = models::sdxl::dry_pass(from([&](std::size_t i) { return contents_.at(i); }),
                                         settings_.request);
    for (auto const& each : contents_) {
      bytes_ += each->bytes();
    }
  }

  [[nodiscard]] description describe() const override {
    auto about = settings_.backend.describe(settings_.cost.memory);
    about.metrics = {time_metric("load_time_s", true), bandwidth_metric("gbps", false)};
    about.host_bytes += access_ == file_access::read ? bytes_ : 0;
    about.warmups = 0;  // The check has just loaded it once.
    about.samples = 3;
    about.weights = settings_.weights;
    about.storage = folder_.identity();
    about.only_moves_data = true;
    if (about.skip_reason.empty()) {
      about.skip_reason = folder_.obstacle(bytes_);
    }
    return about;
  }

  void set_up() override {
    if (auto const problem = folder_.obstacle(bytes_); !problem.empty()) {
      throw std::runtime_error{problem};
    }
    for (auto const& each : contents_) {
      auto const& file = files_.emplace_back(folder_.path(), false);
      each->write([&](std::string_view part) { file.append(part); });
    }
    backend_ = settings_.backend.open();
    auto const arena = context_.emplace(*backend_, settings_.cost.memory).device.unused();
    constexpr std::int64_t row = 64;  // An arena is whole blocks of 256 bytes.
    memory_ = ops::tensor::dense(arena.address, dtype::fp32, {arena.size() / row / 4, row});
  }

  /// The files must leave the same bits in the device's memory as seeded weights do.
  [[nodiscard]] output_check check() override {
    backend_->fill_bytes(memory_, poison_byte);
    load(settings_.model);
    expected_hash_ = backend_->summarise(memory_).hash;
    backend_->fill_bytes(memory_, poison_byte);
    std::ignore = run();
    auto verdict = check_after_timing();
    backend_->fill_bytes(memory_, poison_byte);
    return verdict;
  }

  [[nodiscard]] sample run() override {
    for (auto const& file : files_) {
      file.evict();
      if (file.is_cached()) {
        throw std::runtime_error{file.name() +
                                 " stays in the page cache, so no drive would be timed"};
      }
    }
    std::optional<models::sdxl::checkpoint> opened;  // Closing the files is no part of the loading.
    double const time_s = time_on_host([&] {
      load(opened.emplace(from([&](std::size_t i) {
        return std::make_shared<models::safetensors const>(
            fmt::format("/proc/self/fd/{}", files_.at(i).number()), access_);
      })));
    });
    return {time_s,
            {{"load_time_s", time_s}, {"gbps", static_cast<double>(bytes_) / time_s * 1e-9}}};
  }

  [[nodiscard]] output_check check_after_timing() override {
    bool const same = backend_->summarise(memory_).hash == expected_hash_;
    return {same, same ? "every byte on the device is as with seeded weights"
                       : "the device's memory differs from that with seeded weights"};
  }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    auto all = folder_.notes();
    all["timing"] = "host clock, from files that are not in the page cache";
    return all;
  }

 private:
  /// The model whose four networks come from `source_of(0)` to `source_of(3)`.
  template <typename SourceOf>
  [[nodiscard]] models::sdxl::checkpoint from(SourceOf const& source_of) const {
    return {settings_.model.shape, {source_of(0), source_of(1)}, source_of(2), source_of(3)};
  }

  void load(models::sdxl::checkpoint const& model) {
    ops::arena::scope const weights{context_->device};
    models::sdxl::pipeline const loaded{*context_, model, settings_.request};
    std::ignore = backend_->time([] {});  // Waits for the device.
  }

  image_settings settings_;
  storage::test_folder folder_;
  file_access access_;
  std::array<std::shared_ptr<models::seeded_safetensors>, 4> contents_;
  std::uint64_t bytes_ = 0;
  std::vector<storage::scratch_file> files_;
  std::unique_ptr<ops::backend> backend_;
  std::optional<ops::context> context_;
  ops::tensor memory_;  // the whole arena
  std::uint64_t expected_hash_ = 0;
};

registration<sdxl_loading> const sdxl_loading_entry{"sdxl-load", "sdxl"};

}  // namespace
}  // namespace perflane::bench
