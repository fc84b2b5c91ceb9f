#include "workloads/caption/caption_settings.hpp"

#include <fmt/format.h>

#include "models/tokens.hpp"
#include "workloads/caption/checks.hpp"

namespace perflane::bench {

namespace blip2 = models::blip2;

caption_settings::caption_settings(workload_config& config)
    : backend{config.params},
      model{models::read_checkpoint<blip2::model_shape>(
          config, blip2::published_name,
          {{blip2::published_name}, blip2::known_shape, blip2::read_shape})},
      request{.prompt = seeded_prompt(0, config.params.integer("prompt_tokens", 1, {1, 512}),
                                      model.shape.language.vocab_size),
              .batch = config.params.integer("batch", 1, {1, 256}),
              .new_tokens = config.params.integer("new_tokens", 64, {1, 1024})},
      images{config.params.integer("images", request.batch, {1, 100'000})} {
  if (images < request.batch) {
    config.params.reject("images",
                         fmt::format("is {}; write at least one batch, {}", images, request.batch));
  }
  models::load_or_reject(config.params, "model", [&] {
    memory = plan_checked_captions(model.shape, *model.weights, backend.type(), request);
  });
}

}  // namespace perflane::bench
