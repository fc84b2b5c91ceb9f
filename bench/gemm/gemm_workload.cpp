#include "gemm/gemm_workload.hpp"

#include <utility>

#include <fmt/format.h>

#include <perflane/checks.hpp>
#include <perflane/cuda/device.hpp>

namespace perflane::bench {
namespace {

// A smaller rested GEMM lasts a few tens of microseconds, too short to repeat within the limits.
constexpr double min_gated_flops = 4e10;

}  // namespace

void gemm_workload::add_shape(std::string prefix, ops::matmul_shape shape) {
  shapes_.push_back({std::move(prefix), shape});
}

description gemm_workload::describe() const {
  std::string const name{format_->name};
  std::string const unit = format_->types.input == dtype::int8 ? "TOPS" : "TFLOPS";
  description about{.device_bytes = ops::cublaslt_context::workspace_bytes,
                    .warmups = window_ ? 1 : 2,
                    .samples = window_ ? 3 : 21,
                    .libraries = {{"cublaslt", ops::cublaslt_version()},
                                  {"cuda_runtime", cuda_runtime_version()}}};
  if (name != "fp32") {
    about.features.push_back(name);
  }
  for (auto const& [prefix, shape] : shapes_) {
    about.device_bytes += checked_gemm::device_bytes(*format_, shape);
    about.metrics.push_back({.name = prefix + "tflops",
                             .unit = unit,
                             .direction = better::higher,
                             .kind = metric_kind::compute,
                             .gated = shape.flops() >= min_gated_flops,
                             .peak = name});
    if (window_) {
      // Power follows the chip's temperature, and so the room's.
      about.metrics.push_back({.name = prefix + "tflops_per_watt",
                               .unit = unit + "/W",
                               .direction = better::higher,
                               .kind = metric_kind::efficiency,
                               .gated = false,
                               .per_watt_of = prefix + "tflops"});
    }
  }
  return about;
}

void gemm_workload::set_up() {
  gpu_ = std::make_unique<resources>();
  auto const cache = plan_cache::from_environment();
  for (auto const& [prefix, shape] : shapes_) {
    gpu_->gemms.emplace_back(gpu_->context, *format_, shape).tune(gpu_->timer, cache);
  }
}

output_check gemm_workload::check() {
  for (auto const& gemm : gpu_->gemms) {
    gemm.poison_output();
    gemm.launch();
  }
  auto result = check_outputs();
  for (auto const& gemm : gpu_->gemms) {
    gemm.poison_output();  // What check_after_timing finds is then the timed launches' work.
  }
  return result;
}

sample gemm_workload::run() {
  sample taken;
  for (std::size_t i = 0; i < shapes_.size(); ++i) {
    auto const launch = [&gemm = gpu_->gemms[i]] { gemm.launch(); };
    double const time_s =
        window_ ? gpu_->timer.sustained(launch, *window_) : gpu_->timer.rested(launch);
    taken.time_s += time_s;
    taken.metrics[shapes_[i].prefix + "tflops"] = shapes_[i].shape.flops() / time_s * 1e-12;
  }
  return taken;
}

output_check gemm_workload::check_after_timing() { return check_outputs(); }

std::map<std::string, std::string> gemm_workload::notes() const {
  std::map<std::string, std::string> facts{
      {"timing",
       window_
           ? fmt::format("sustained: launches back to back for {} s", window_->count())
           : fmt::format("rested: one launch after {} ms idle, L2 flushed", default_rest.count())},
      {"inputs", fmt::format("seeded normal, standard deviation {}", format_->input_stddev)}};
  for (std::size_t i = 0; gpu_ && i < gpu_->gemms.size(); ++i) {
    facts[shapes_[i].prefix + "plan"] = gpu_->gemms[i].plan();
  }
  return facts;
}

output_check gemm_workload::check_outputs() const {
  std::vector<named_check> parts;
  for (std::size_t i = 0; i < shapes_.size(); ++i) {
    auto const [m, n, k] = shapes_[i].shape;
    parts.push_back({fmt::format("{} {}x{}x{}", format_->name, m, n, k),
                     gpu_->gemms[i].check_output(*format_)});
  }
  return combine(parts);
}

}  // namespace perflane::bench
