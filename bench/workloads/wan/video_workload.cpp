#include "workloads/wan/video_workload.hpp"

#include <fstream>

#include <fmt/format.h>

#include "common/metrics.hpp"
#include "common/units.hpp"
#include "workloads/diffusion/timed_stages.hpp"

namespace perflane::bench {
namespace {

constexpr stage_names video_stages{"text_encoder", "dit", "vae_decode"};

/// The most memory that this process has had resident.
double peak_host_bytes() {
  std::ifstream status{"/proc/self/status"};
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return 1024 * kibibytes;
}

}  // namespace

description video_workload::describe_on(int devices) const {
  auto const& backend = job().backend;
  auto about = backend.describe(job().cost.memory);
  about.gpus *= devices;
  about.warmups = 0;  // The check has just made a video, and its graphs are uploaded.
  about.weights = job().weights;
  if (job().has_tokenizer) {  // The encoder's time depends on these counts.
    about.inputs["prompts"] = token_counts();
  }

  auto& all = about.metrics;
  all = {{.name = "latency", .unit = "s", .kind = metric_kind::model_latency},
         model_rate_metric("throughput", "frames/s", true),
         {.name = "memory", .unit = "MiB", .kind = metric_kind::peak_memory}};
  for (std::string const stage : video_stages) {
    all.push_back(stage_time_metric(stage + "_time_s", true));
  }
  for (std::string const stage : video_stages) {
    auto const type = stage == video_stages[0] ? job().request.text_type : job().request.type;
    all.push_back(compute_metric(stage + "_tflops", false, backend.peak(std::string{name_of(type)}),
                                 stage == video_stages[dit_stage] ? 1.0 / devices : 1.0));
  }
  // Tuning raises it, so a run with an empty plan cache would fail a gate on it.
  all.push_back({.name = "peak_host_memory_gb",
                 .unit = "GB",
                 .kind = metric_kind::peak_memory,
                 .gated = false,
                 .scope = memory_scope::host});
  if (backend.on_gpu()) {
    all.push_back({.name = "energy_per_video_j",
                   .unit = "J",
                   .kind = metric_kind::efficiency,
                   .gated = false,
                   .energy_over = "latency"});
  }
  return about;
}

output_check video_workload::check() {
  poison_outputs();
  stages_ = pipeline_->stages();
  for (auto& stage : stages_) {
    stage();
    stage = backend_->capture(stage);
  }
  std::vector<named_check> parts{{"small shape", miniature_}};
  if (auto const more = check_more()) {
    parts.push_back(*more);
  }
  first_.emplace(*context_, pipeline_->video());
  parts.push_back({"video", first_->check_varied()});
  poison_outputs();
  return combine(parts);
}

sample video_workload::run() {
  auto taken = time_stages(*backend_, stages_, video_stages, job().cost);
  taken.metrics["throughput"] = static_cast<double>(job().request.frames) / taken.time_s;
  taken.metrics["memory"] = peak_device_bytes(*context_) / mebibyte;
  taken.metrics["peak_host_memory_gb"] = peak_host_bytes() * 1e-9;
  return taken;
}

output_check video_workload::check_after_timing() {
  picture_->keep(*context_, pipeline_->video());
  return ops::output_digest{*context_, pipeline_->video()}.check_repeats(*first_);
}

std::map<std::string, std::string> video_workload::notes() const {
  auto const& request = job().request;
  return picture_->added_to(
      {{"timing", job().backend.on_gpu() ? "wall time of three CUDA graphs, each between events"
                                         : "host clock"},
       {"text_encoder",
        fmt::format("{}, {}; {}", name_of(request.text_type),
                    request.text_placement == ops::placement::host ? "offloaded" : "resident",
                    token_counts())},
       {"plan", backend_->plans()}});
}

void video_workload::poison_outputs() {
  for (auto const& output :
       {pipeline_->texts(), pipeline_->latent(), pipeline_->video(), context_->device.unused()}) {
    backend_->fill_bytes(output, poison_byte);
  }
}

std::string video_workload::token_counts() const {
  return fmt::format("{} and {} {}tokens", job().request.prompt.size(),
                     job().request.negative_prompt.size(), job().has_tokenizer ? "" : "stand-in ");
}

}  // namespace perflane::bench
