// The workload `sdxl-t2i`: one whole batch, from token ids to images on the device.

#include <optional>

#include <perflane/checks.hpp>

#include "common/metrics.hpp"
#include "ops/agreement.hpp"
#include "workloads/diffusion/picture.hpp"
#include "workloads/diffusion/timed_stages.hpp"
#include "workloads/sdxl/image_settings.hpp"
#include "workloads/sdxl/miniature.hpp"

namespace perflane::bench {
namespace {

constexpr stage_names image_stages{"text_encoder", "unet", "vae_decode"};

/// A right image may be mostly a plain background.
constexpr double least_varied_share = 0.01;

class text_to_image final : public workload {
 public:
  explicit text_to_image(workload_config& config) : settings_{config} {}

  [[nodiscard]] description describe() const override {
    auto about = settings_.backend.describe(settings_.cost.memory);
    about.metrics = {{.name = "latency", .unit = "s", .kind = metric_kind::model_latency},
                     model_rate_metric("throughput", "images/min", true),
                     model_rate_metric("steps_per_second", "steps/s", false),
                     peak_memory_metric(true)};
    for (std::string const stage : image_stages) {
      // The text takes a few milliseconds, at whatever clock the last image left.
      about.metrics.push_back(stage_time_metric(stage + "_time_s", stage != image_stages.front()));
      about.metrics.push_back(
          compute_metric(stage + "_tflops", false, settings_.backend.peak("bf16")));
    }
    if (settings_.backend.on_gpu()) {
      about.metrics.push_back(energy_metric());
    }
    if (settings_.backend.on_gpu() && settings_.request.batch == 1) {
      about.samples = 7;  // Some whole seconds, over which the power limiter's swings even out.
    }
    about.warmups = 0;  // The check has just made a batch, and its graphs are uploaded.
    about.weights = settings_.weights;
    about.inputs["model"] = settings_.model.shape.text_of_sizes();
    return about;
  }

  void set_up() override {
    picture_.emplace();
    auto const& request = settings_.request;
    // First, so that its memory is free again before the model's is taken.
    miniature_ = check_miniature_images(*settings_.backend.open_untuned(), request.type,
                                        request.is_guided());
    backend_ = settings_.backend.open();
    pipeline_.emplace(context_.emplace(*backend_, settings_.cost.memory), settings_.model, request);
  }

  /// Makes the first batch, which also plans every operator, so that graphs can be captured.
  [[nodiscard]] output_check check() override {
    poison_outputs();
    for (auto const& stage : pipeline_->stages()) {
      stage();
    }
    pipeline_->capture();
    first_.emplace(*context_, pipeline_->images());
    std::vector<named_check> checks{
        {"miniature", miniature_},
        {"latents", ops::output_digest{*context_, pipeline_->latents()}.check_varied()},
        {"images", first_->check_varied(least_varied_share)}};
    if (settings_.request.batch > 1) {
      checks.push_back({"last image against first", check_equal_images()});
    }
    poison_outputs();
    pipeline_->read_prompts();  // Spreads the poison to what the UNet keeps of the texts.
    return combine(checks);
  }

  [[nodiscard]] sample run() override {
    auto taken = time_stages(*backend_, pipeline_->stages(), image_stages, settings_.cost);
    taken.metrics["throughput"] = 60 * static_cast<double>(settings_.request.batch) / taken.time_s;
    taken.metrics["steps_per_second"] = settings_.request.steps / taken.metrics.at("unet_time_s");
    taken.metrics["peak_memory_gb"] = peak_device_bytes(*context_) * 1e-9;
    return taken;
  }

  [[nodiscard]] output_check check_after_timing() override {
    picture_->keep(*context_, pipeline_->images().slice(0, 0, 1));
    return ops::output_digest{*context_, pipeline_->images()}.check_repeats(*first_,
                                                                            least_varied_share);
  }

  [[nodiscard]] std::optional<std::uint64_t> digest() override { return first_->hash(); }

  [[nodiscard]] std::vector<std::string> plans() const override { return {backend_->plans()}; }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return picture_->added_to(
        {{"timing", settings_.backend.on_gpu()
                        ? "wall time of three stages, each between events; the text, a pass of "
                          "the UNet and the decoding are a CUDA graph each"
                        : "host clock"},
         {"prompts", settings_.has_tokenizers ? "the folder's tokenizers" : "stand-in tokens"},
         {"plan", backend_->plans()}});
  }

 private:
  /// Catches a tuned plan that goes wrong only in a large batch, which would give an error near 1.
  [[nodiscard]] output_check check_equal_images() const {
    pipeline_->predict_for_equal_images();
    auto const& all = pipeline_->prediction();
    return ops::check_against_reference(context_->values_of(all.at(1, all.shape[1] - 1)),
                                        context_->values_of(all.at(1, 0)), 0.1);
  }

  void poison_outputs() {
    for (auto const& output :
         {pipeline_->texts(), pipeline_->pooled(), pipeline_->prediction(), pipeline_->latents(),
          pipeline_->images(), context_->device.unused()}) {
      backend_->fill_bytes(output, poison_byte);
    }
  }

  image_settings settings_;
  output_check miniature_;
  std::unique_ptr<ops::backend> backend_;
  std::optional<ops::context> context_;
  std::optional<models::sdxl::pipeline> pipeline_;
  std::optional<ops::output_digest> first_;
  std::optional<picture_keeper> picture_;
};

registration<text_to_image> const text_to_image_entry{"sdxl-t2i", "sdxl"};

}  // namespace
}  // namespace perflane::bench
