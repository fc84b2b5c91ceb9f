// BLIP-2 on the reference back end, against what transformers computed with the same weights
// (saved/save_outputs.py), and against itself.

#include "models/blip2/captioner.hpp"

#include <gmock/gmock.h>

#include <perflane/checks.hpp>

#include "models/weights/safetensors.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::models::blip2 {
namespace {

class saved_blip2 : public testing::Test {
 protected:
  static constexpr std::int64_t images = 3;
  static constexpr std::int64_t new_tokens = 14;

  void SetUp() override {
    device.fill_bytes(memory.device.unused(), poison_byte);
    load(weights);
  }

  void load(weight_source const& source) {
    model = std::make_unique<captioner>(
        memory, shape, source, dtype::fp32,
        caption_request{memory.integers_of(saved.at("prompt")), images, new_tokens});
    device.upload(model->pixels(), saved.at("pixels"));
  }

  [[nodiscard]] token_list saved_caption(std::int64_t image) const {
    return memory.integers_of(saved.at("captions")[image]);
  }

  void expect_near(ops::tensor const& values, ops::tensor const& expected) const {
    EXPECT_THAT(memory.values_of(values),
                testing::Pointwise(testing::FloatNear(1e-4F), memory.values_of(expected)));
  }

  safetensors saved{BLIP2_SAVED "/outputs.safetensors"};
  safetensors weights{BLIP2_SAVED "/model"};
  model_shape shape = read_shape(model_config{BLIP2_SAVED "/model/config.json"});
  ops::reference_backend device;
  ops::context memory{device, {.device_bytes = 2 << 20}};
  std::unique_ptr<captioner> model;
};

TEST_F(saved_blip2, each_stage_matches) {
  model->read_images(images);
  for (std::size_t stage = 0;
       auto const* const name : {"vision_encoder", "qformer", "text_encoder"}) {
    SCOPED_TRACE(name);
    auto const output = model->outputs(images).at(stage++);
    EXPECT_EQ(output.shape, saved.at(name).shape);
    expect_near(output, saved.at(name));
  }
}

// The saved logits come from one pass over the whole caption, with no cache.
TEST_F(saved_blip2, each_cached_step_matches) {
  model->read_images(images);
  for (std::int64_t step = 0; step < new_tokens; ++step) {
    SCOPED_TRACE(step);
    model->step(images);
    expect_near(model->outputs(images).back(), saved.at("logits").at(1, step));
  }
}

TEST_F(saved_blip2, recomputing_matches_at_every_length) {
  model->read_images(images);
  auto const caption = saved_caption(1);
  for (std::int64_t length = new_tokens - 1; length >= 0; --length) {
    SCOPED_TRACE(length);
    expect_near(model->recompute(1, std::span{caption}.first(length)),
                saved.at("logits")[1][length]);
  }
  EXPECT_THROW(std::ignore = model->recompute(1, caption), std::invalid_argument);
}

TEST_F(saved_blip2, greedy_tokens_match_each_time) {
  model->capture_passes(images);
  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_THAT(model->caption(images).tokens,
                testing::ElementsAre(saved_caption(0), saved_caption(1), saved_caption(2)));
  }
}

TEST_F(saved_blip2, an_image_alone_equals_its_part_of_the_batch) {
  model->capture_passes(1);
  for (std::int64_t image = 0; image < images; ++image) {
    device.upload(model->pixels()[0], saved.at("pixels")[image]);
    EXPECT_THAT(model->caption(1).tokens, testing::ElementsAre(saved_caption(image)));
    expect_near(model->outputs(1).back(), saved.at("logits")[image][new_tokens - 1]);
  }
}

TEST_F(saved_blip2, a_tied_head_takes_a_scaled_input) {
  struct headless final : weight_source {
    explicit headless(weight_source const& all) : whole{&all} {}
    void fill(ops::backend& target, ops::tensor const& out,
              weight_spec const& spec) const override {
      whole->fill(target, out, spec);
    }
    [[nodiscard]] bool offers(std::string const& name) const override {
      return name != "language_model.lm_head.weight";
    }
    weight_source const* whole;
  };
  shape.language.tied_embeddings = shape.language.scales_output = true;
  load(headless{weights});
  model->read_images(1);
  auto const caption = saved_caption(0);
  expect_near(model->recompute(0, std::span{caption}.first(new_tokens - 1)),
              saved.at("tied_logits"));
}

TEST_F(saved_blip2, a_bad_prompt_is_refused) {
  for (auto const& bad : {token_list{}, token_list{61}, token_list{-1}}) {
    EXPECT_THROW((captioner{memory, shape, weights, dtype::fp32, {.prompt = bad}}),
                 std::invalid_argument);
  }
}

}  // namespace
}  // namespace perflane::models::blip2
