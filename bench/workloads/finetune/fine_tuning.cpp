// The workload `fine-tuning`: whole training steps of a decoder, with LoRA, QLoRA or every weight.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <perflane/checks.hpp>

#include "common/metrics.hpp"
#include "workloads/finetune/checks.hpp"
#include "workloads/finetune/finetune_settings.hpp"

namespace perflane::bench {
namespace {

constexpr std::int64_t max_checked_steps = 8;
constexpr std::size_t max_curve_points = 100;

/// The loss curve: a point for each step, or in a long run the mean of `steps_in_point` of them.
std::vector<double> curve_of(std::span<float const> losses, std::size_t steps_in_point) {
  std::vector<double> points;
  while (!losses.empty()) {
    auto const part = losses.first(std::min(steps_in_point, losses.size()));
    points.push_back(std::accumulate(part.begin(), part.end(), 0.0) /
                     static_cast<double>(part.size()));
    losses = losses.subspan(part.size());
  }
  return points;
}

metric reading(std::string name, std::string unit) {
  return {
      .name = std::move(name), .unit = std::move(unit), .kind = metric_kind::count, .gated = false};
}

class fine_tuning final : public workload {
 public:
  explicit fine_tuning(workload_config& config) : settings_{config} {}

  [[nodiscard]] description describe() const override {
    auto about = settings_.backend.describe(settings_.memory);
    if (settings_.backend.on_gpu()) {
      about.features = {precision()};
      // The power limiter slows one in three of the brief samples that adapters give.
      about.samples = settings_.recipe.method == models::finetune_method::full ? 3 : 5;
    }
    about.metrics = metrics();
    about.warmups = 0;  // The check has just trained.
    settings_.model.add_to(about);
    if (!settings_.data.identity.empty()) {
      about.inputs["data"] = settings_.data.identity;
    }
    return about;
  }

  void set_up() override {
    if (settings_.backend.on_gpu()) {  // First, so that its memory is free again for the model.
      checks_.push_back(
          {"miniature", check_miniature_step(*settings_.backend.open_untuned(),
                                             settings_.model.shape, settings_.recipe)});
    }
    backend_ = settings_.backend.open();
    context_.emplace(*backend_, settings_.memory);
    backend_->fill_bytes(context_->device.unused(), poison_byte);
    trainer_ = settings_.make_trainer(*context_);
    trainer_->capture_passes();
  }

  [[nodiscard]] output_check check() override {
    backend_->fill_bytes(context_->device.unused(), poison_byte);
    checked_ = trainer_->train(std::min(settings_.steps, max_checked_steps));
    learning_ = learning_in(checked_);
    checks_.push_back({"learning", learning_});
    return combine(checks_);
  }

  [[nodiscard]] sample run() override {
    timed_ = trainer_->train(settings_.steps);
    auto const steps = static_cast<double>(settings_.steps);
    double const time_s = timed_.forward_s + timed_.backward_s + timed_.optimizer_s;
    return {time_s,
            {{"throughput", steps * static_cast<double>(settings_.recipe.step_samples()) / time_s},
             {"tokens_per_second", static_cast<double>(trainer_->tokens()) / time_s},
             {"forward_time_s", timed_.forward_s / steps},
             {"backward_time_s", timed_.backward_s / steps},
             {"optimizer_time_s", timed_.optimizer_s / steps},
             {"tflops", steps * settings_.step_flops / time_s * 1e-12},
             {"trainable_percent", 100 * settings_.trained_share},
             {"peak_memory_gb", peak_device_bytes(*context_) * 1e-9},
             {"first_loss", reportable(timed_.losses.front())},
             {"last_loss", reportable(timed_.losses.back())}}};
  }

  [[nodiscard]] output_check check_after_timing() override {
    learning_ = learning_in(timed_);
    return learning_.passed ? check_same_losses(timed_.losses, checked_.losses, is_repeatable())
                            : learning_;
  }

  [[nodiscard]] std::optional<std::uint64_t> digest() override {
    return is_repeatable() ? std::optional{digest_of(std::as_bytes(std::span{timed_.losses}))}
                           : std::nullopt;
  }

  [[nodiscard]] std::vector<std::string> plans() const override { return {backend_->plans()}; }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    auto const& log = timed_.losses.empty() ? checked_ : timed_;
    auto const steps_in_point = (log.losses.size() + max_curve_points - 1) / max_curve_points;
    return {
        {"timing", settings_.backend.on_gpu()
                       ? "CUDA graphs for forward, backward and the optimizer, between events"
                       : "host clock"},
        {"data", settings_.data.origin},
        {"learning", learning_.detail},
        {"loss_curve", fmt::format("{:.5f}", fmt::join(curve_of(log.losses, steps_in_point), " "))},
        {"loss_curve_steps_per_point", std::to_string(steps_in_point)},
        {"loss_scale",
         fmt::format("{} at the end, {} steps skipped", log.loss_scale, log.skipped_steps)},
        {"plan", backend_->plans()}};
  }

 private:
  /// JSON has no NaN, and the check after timing must get to name the step.
  [[nodiscard]] static double reportable(float loss) {
    return std::isfinite(loss) ? loss : std::numeric_limits<float>::max();
  }

  /// Checks the run that has just ended.
  [[nodiscard]] output_check learning_in(models::training_log const& log) {
    // Seeded samples all follow one rule, so even those of a skipped step must gain.
    auto const step = settings_.data.identity.empty() ? 0 : first_trained_step(checked_);
    return check_learning(log, trainer_->loss_of(step), step);
  }

  [[nodiscard]] bool is_repeatable() const { return backend_->training().is_repeatable(); }
  [[nodiscard]] std::string precision() const {
    return std::string{name_of(settings_.recipe.type)};
  }

  [[nodiscard]] std::vector<metric> metrics() const {
    std::vector all{model_rate_metric("throughput", "samples/s", true),
                    model_rate_metric("tokens_per_second", "tokens/s", false),
                    stage_time_metric("forward_time_s", true),
                    stage_time_metric("backward_time_s", true),
                    // With adapters it takes microseconds, too few to gate.
                    stage_time_metric("optimizer_time_s",
                                      settings_.recipe.method == models::finetune_method::full),
                    compute_metric("tflops", false, settings_.backend.peak(precision())),
                    reading("trainable_percent", "%"), peak_memory_metric(true),
                    reading("first_loss", "nats"), reading("last_loss", "nats")};
    if (settings_.backend.on_gpu()) {
      all.push_back(energy_metric());
    }
    return all;
  }

  finetune_settings settings_;
  std::vector<named_check> checks_;
  std::unique_ptr<ops::backend> backend_;
  std::optional<ops::context> context_;
  std::unique_ptr<models::trainer> trainer_;
  models::training_log checked_;
  models::training_log timed_;
  output_check learning_;  // of the latest run that was checked
};

registration<fine_tuning> const fine_tuning_entry{"fine-tuning", "finetune"};

}  // namespace
}  // namespace perflane::bench
