#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <perflane/checks.hpp>
#include <perflane/workload.hpp>

#include "ops/agreement.hpp"
#include "workloads/diffusion/picture.hpp"
#include "workloads/wan/video_job.hpp"

namespace perflane::bench {

/// Times whole generations, from token ids to a video on the device, and checks that they repeat.
/// A model's workload adds its settings, and a set_up that calls `load`.
class video_workload : public workload {
 public:
  [[nodiscard]] description describe() const override { return describe_on(1); }
  /// Makes the first video, which also plans every operator, so that the stages can be captured
  /// after it.
  [[nodiscard]] output_check check() override;
  [[nodiscard]] sample run() override;
  [[nodiscard]] output_check check_after_timing() override;
  [[nodiscard]] std::optional<std::uint64_t> digest() override { return first_->hash(); }
  [[nodiscard]] std::vector<std::string> plans() const override { return {backend_->plans()}; }
  [[nodiscard]] std::map<std::string, std::string> notes() const override;

 protected:
  static constexpr std::size_t dit_stage = 1;

  [[nodiscard]] virtual video_job const& job() const = 0;
  /// A further check, after the first video and before its digest is taken.
  [[nodiscard]] virtual std::optional<named_check> check_more() { return std::nullopt; }
  virtual void poison_outputs();

  /// The description when so many devices share the DiT.
  [[nodiscard]] description describe_on(int devices) const;

  /// Loads the model. `miniature` is the result of its check at a small shape.
  template <typename Pipeline, typename Checkpoint>
  Pipeline const& load(std::shared_ptr<ops::backend> device, Checkpoint const& model,
                       output_check const& miniature) {
    miniature_ = miniature;
    picture_.emplace();
    backend_ = std::move(device);
    auto const loaded = std::make_shared<Pipeline const>(
        context_.emplace(*backend_, job().cost.memory), model, job().request);
    pipeline_ = loaded;
    return *loaded;
  }

  [[nodiscard]] ops::context& context() { return *context_; }
  [[nodiscard]] models::stage_list& stages() { return stages_; }

 private:
  [[nodiscard]] std::string token_counts() const;

  output_check miniature_;
  std::shared_ptr<ops::backend> backend_;
  std::optional<ops::context> context_;
  std::shared_ptr<models::wan::video_pipeline const> pipeline_;
  models::stage_list stages_;
  std::optional<ops::output_digest> first_;
  std::optional<picture_keeper> picture_;
};

}  // namespace perflane::bench
