#include <memory>
#include <vector>

#include <perflane/checks.hpp>
#include <perflane/cuda/device.hpp>
#include <perflane/cuda/timer.hpp>

#include "common/bandwidth.hpp"
#include "workloads/memory/host_link.hpp"

namespace perflane::bench {
namespace {

memory_kind read_host_memory(settings& params) {
  auto const name = params.choice("memory", "pinned", {"pinned", "pageable", "managed"});
  if (name == "pinned") {
    return memory_kind::pinned;
  }
  return name == "managed" ? memory_kind::managed : memory_kind::pageable;
}

copier read_copier(settings& params) {
  auto const name = params.choice("method", "memcpy", {"memcpy", "kernel"});
  return name == "kernel" ? copier::kernel : copier::copy_engine;
}

/// Copies from the host to the device and back, and for pinned memory both ways at once.
class transfer final : public workload {
 public:
  explicit transfer(workload_config& config)
      : bytes_{read_bytes(config.params, 512 * mebibyte)},
        memory_{read_host_memory(config.params)},
        method_{read_copier(config.params)} {
    if (memory_ == memory_kind::pageable && method_ == copier::kernel) {
      config.params.reject("method", R"(cannot be "kernel" for pageable memory; write "memcpy")");
    }
    if (memory_ == memory_kind::managed) {
      limit_managed_bytes(config.params, bytes_);
    }
  }

  [[nodiscard]] description describe() const override {
    // Pageable and managed copies go at the pace of the driver's host threads, which wanders.
    bool const gated = pinned() && bytes_ >= min_gated_bytes;
    description about{.device_bytes = 2 * bytes_,
                      .host_bytes = 2 * bytes_,
                      .metrics = {bandwidth_metric("to_device_gbps", gated, "host_link"),
                                  bandwidth_metric("to_host_gbps", gated, "host_link")},
                      .samples = 7,
                      .libraries = {{"cuda_runtime", cuda_runtime_version()}},
                      .only_moves_data = true};
    if (pinned()) {
      about.metrics.push_back(bandwidth_metric("both_ways_gbps", false, "host_link", 0.5));
    }
    if (memory_ == memory_kind::managed) {
      about.features.emplace_back("managed_memory");
      about.device_bytes *= 2;  // The host's buffers may migrate.
    }
    return about;
  }

  void set_up() override { gpu_ = std::make_unique<resources>(memory_, method_, bytes_); }

  [[nodiscard]] output_check check() override {
    auto& link = gpu_->link;
    link.poison_destinations();
    link.to_device();
    link.to_host();
    std::vector<named_check> parts{{"to device", link.check_device_destination()},
                                   {"to host", link.check_host_destination()}};
    if (pinned()) {
      link.poison_destinations();
      link.both_ways();
      parts.push_back({"both ways, to device", link.check_device_destination()});
      parts.push_back({"both ways, to host", link.check_host_destination()});
    }
    link.poison_destinations();
    return combine(parts);
  }

  [[nodiscard]] sample run() override {
    auto& link = gpu_->link;
    sample taken;
    auto const measure = [&](char const* name, std::size_t bytes, launcher const& launch) {
      double const time_s = time_copy(launch);
      taken.time_s += time_s;
      taken.metrics[name] = gigabytes_per_second(bytes, time_s);
    };
    link.return_pages_to_host();
    measure("to_device_gbps", bytes_, [&] { link.to_device(); });
    measure("to_host_gbps", bytes_, [&] { link.to_host(); });
    if (pinned()) {
      measure("both_ways_gbps", 2 * bytes_, [&] { link.both_ways(); });
    }
    return taken;
  }

  [[nodiscard]] output_check check_after_timing() override {
    return combine({{"to device", gpu_->link.check_device_destination()},
                    {"to host", gpu_->link.check_host_destination()}});
  }

  [[nodiscard]] std::optional<std::uint64_t> digest() override {
    return gpu_->link.digest_destinations();
  }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return {{"timing", pinned() ? rested_copy_note : "events around one copy, host work included"},
            {"bytes_counted", pinned() ? "once; both_ways_gbps adds the two directions" : "once"}};
  }

 private:
  struct resources {
    resources(memory_kind memory, copier method, std::size_t bytes)
        : link{memory, method, bytes, stream} {}

    cuda_stream stream;
    gpu_timer timer{stream};
    host_link link;
  };

  [[nodiscard]] bool pinned() const { return memory_ == memory_kind::pinned; }

  [[nodiscard]] double time_copy(launcher const& launch) {
    if (!pinned()) {
      return gpu_->timer.elapsed(launch);  // It can block the host, so the stream must not be held.
    }
    launch();  // The timed copy then follows one of its own kind, as it does in other tools.
    return gpu_->timer.rested(launch, copy_rest);
  }

  std::size_t bytes_;
  memory_kind memory_;
  copier method_;
  std::unique_ptr<resources> gpu_;
};

registration<transfer> const transfer_entry{"transfer", "memory"};

}  // namespace
}  // namespace perflane::bench
