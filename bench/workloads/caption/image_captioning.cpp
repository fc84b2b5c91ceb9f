// The workload `image-captioning`: BLIP-2 writes a caption for each of some synthetic images.

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>
#include <optional>
#include <tuple>

#include <fmt/format.h>

#include <perflane/checks.hpp>

#include "common/metrics.hpp"
#include "models/tokens.hpp"
#include "workloads/caption/caption_settings.hpp"
#include "workloads/caption/checks.hpp"
#include "workloads/caption/images.hpp"

namespace perflane::bench {
namespace {

std::string time_of(char const* stage) { return fmt::format("{}_time_s", stage); }

class image_captioning final : public workload {
 public:
  explicit image_captioning(workload_config& config) : settings_{config} {}

  [[nodiscard]] description describe() const override {
    auto about = settings_.backend.describe(settings_.memory);
    about.metrics = {model_rate_metric("throughput", "images/s", true),
                     model_rate_metric("tokens_per_second", "tokens/s", false),
                     peak_memory_metric(true)};
    for (auto const* const stage : caption_stages) {
      about.metrics.push_back(stage_time_metric(time_of(stage), true));
    }
    if (settings_.backend.on_gpu()) {
      about.metrics.push_back(energy_metric());
    }
    about.warmups = 0;  // The check has just captioned a batch.
    if (settings_.backend.on_gpu() && settings_.images == settings_.request.batch) {
      about.samples = 11;  // Over a second in all, which a reading of energy needs.
    }
    settings_.model.add_to(about);
    return about;
  }

  void set_up() override {
    auto const& model = settings_.model;
    auto const type = settings_.backend.type();
    // First, so that its memory is free again before the model's is taken.
    miniature_ = check_miniature_captions(*settings_.backend.open_untuned(), model.shape, type);
    backend_ = settings_.backend.open();
    context_.emplace(*backend_, settings_.memory);
    backend_->fill_bytes(context_->device.unused(), poison_byte);
    model_.emplace(*context_, model.shape, *model.weights, type, settings_.request);
    fill_images(*backend_, model_->pixels(), 0);
    model_->capture_passes(batch());
    if (auto const left_over = settings_.images % batch(); left_over > 0) {
      model_->capture_passes(left_over);
    }
  }

  [[nodiscard]] output_check check() override {
    first_captions_ = caption_over_poison();
    first_outputs_.emplace(*context_, model_->outputs(batch()));
    auto const tokens = check_tokens(first_captions_, "image");
    if (!miniature_.passed || !tokens.passed) {
      return combine({{"miniature", miniature_}, {"tokens", tokens}});
    }
    return combine({{"miniature", miniature_},
                    {"cache against recomputing",
                     check_recomputed_captions(*context_, *model_, first_captions_)}});
  }

  [[nodiscard]] sample run() override {
    models::blip2::by_stage<double> stage_s{};
    captions_.clear();
    for (std::int64_t first = 0; first < settings_.images; first += batch()) {
      auto made = caption_from(first);
      std::ranges::transform(stage_s, made.stage_s, stage_s.begin(), std::plus{});
      std::ranges::move(made.tokens, std::back_inserter(captions_));
    }
    double const time_s = std::reduce(stage_s.begin(), stage_s.end());
    double const images_per_s = static_cast<double>(captions_.size()) / time_s;
    sample taken{
        time_s,
        {{"throughput", images_per_s},
         {"tokens_per_second", images_per_s * static_cast<double>(settings_.request.new_tokens)},
         {"peak_memory_gb", peak_device_bytes(*context_) * 1e-9}}};
    for (std::size_t stage = 0; stage < stage_s.size(); ++stage) {
      taken.metrics[time_of(caption_stages.at(stage))] = stage_s.at(stage);
    }
    return taken;
  }

  [[nodiscard]] output_check check_after_timing() override {
    if (auto tokens = check_tokens(captions_, "image"); !tokens.passed) {
      return tokens;
    }
    if (!std::equal(first_captions_.begin(), first_captions_.end(), captions_.begin())) {
      return {false, "the first batch's captions differ from those that were checked"};
    }
    // With seeded weights a caption depends little on its image, so tokens alone would hide much.
    std::ignore = caption_over_poison();
    return stage_digests{*context_, model_->outputs(batch())}.check_repeats(first_outputs_.value());
  }

  [[nodiscard]] std::optional<std::uint64_t> digest() override {
    return digest_of_tokens(captions_) + first_outputs_.value().hash();
  }

  [[nodiscard]] std::vector<std::string> plans() const override { return {backend_->plans()}; }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return {{"timing", settings_.backend.on_gpu()
                           ? "a CUDA graph for each stage and each step, between events"
                           : "host clock"},
            {"images", "seeded noise, made on the device outside the timed work"},
            {"plan", backend_->plans()}};
  }

 private:
  [[nodiscard]] std::int64_t batch() const { return settings_.request.batch; }

  [[nodiscard]] models::blip2::captioned_batch caption_from(std::int64_t first) {
    auto const images = std::min(batch(), settings_.images - first);
    fill_images(*backend_, model_->pixels().slice(0, 0, images), first);
    return model_->caption(images);
  }

  /// Poisons the outputs, and then captions the first batch.
  [[nodiscard]] std::vector<models::token_list> caption_over_poison() {
    model_->fill_outputs(poison_byte);
    backend_->fill_bytes(context_->device.unused(), poison_byte);
    return caption_from(0).tokens;
  }

  caption_settings settings_;
  output_check miniature_;
  std::unique_ptr<ops::backend> backend_;
  std::optional<ops::context> context_;
  std::optional<models::blip2::captioner> model_;
  std::vector<models::token_list> first_captions_;
  std::optional<stage_digests> first_outputs_;
  std::vector<models::token_list> captions_;
};

registration<image_captioning> const image_captioning_entry{"image-captioning", "caption"};

}  // namespace
}  // namespace perflane::bench
