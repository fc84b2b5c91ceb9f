// The workload `image-captioning` on the reference back end: its settings, figures and checks.

#include <filesystem>

#include "bench/workloads/workload_driver.hpp"
#include "helpers/scratch.hpp"
#include "ops/reference/reference_backend.hpp"
#include "workloads/caption/caption_settings.hpp"
#include "workloads/caption/checks.hpp"
#include "workloads/caption/images.hpp"

namespace perflane::bench {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

param_values tiny_captions(param_values params = {}) {
  params.insert({{"backend", "reference"s},
                 {"model", BLIP2_SAVED "/model"s},
                 {"batch", 2},
                 {"images", 3},
                 {"prompt_tokens", 2},
                 {"new_tokens", 4}});
  return params;
}

caption_settings caption_settings_for(param_values const& params) {
  workload_config config{.params = settings_of("params", params)};
  return caption_settings{config};
}

std::unique_ptr<workload> sound_captions(param_values const& params) {
  auto work = create_workload("image-captioning", tiny_captions(params));
  expect_sound(*work);
  return work;
}

TEST(image_captioning, is_sound_for_a_miniature_of_the_published_model) {
  auto const work = sound_captions({{"model", "blip2-flan-t5-xl"s}, {"shape", "tiny"s}});
  EXPECT_THAT(work->describe().weights, testing::StartsWith("seeded"));
}

TEST(image_captioning, is_sound_for_a_model_folder_and_a_single_token) {
  EXPECT_THAT(sound_captions({{"new_tokens", 1}})->describe().weights, HasSubstr("safetensors in"));
}

TEST(image_captioning, counts_new_tokens_alone_and_splits_all_of_the_time) {
  auto const taken = sound_captions({})->run();
  EXPECT_DOUBLE_EQ(taken.metrics.at("throughput") * taken.time_s, 3);
  EXPECT_DOUBLE_EQ(taken.metrics.at("tokens_per_second") * taken.time_s, 3 * 4);
  double stages_s = 0;
  for (std::string const stage : caption_stages) {
    stages_s += taken.metrics.at(stage + "_time_s");
  }
  EXPECT_DOUBLE_EQ(stages_s, taken.time_s);
}

TEST(image_captioning, has_a_digest_that_repeats_and_covers_the_last_image) {
  auto const digest = sound_captions({})->digest().value();
  EXPECT_EQ(sound_captions({})->digest(), digest);
  EXPECT_NE(sound_captions({{"images", 2}})->digest(), digest);
}

TEST(image_captioning, plans_little_memory_beyond_weights_and_cache) {
  constexpr double weight_bytes = 2 * 3'942'446'592.0;
  constexpr double cached_image_bytes = (33 + 64) * (192 << 10);
  for (auto const batch : {1, 4}) {
    auto const planned =
        static_cast<double>(caption_settings_for({{"batch", batch}}).memory.device_bytes);
    EXPECT_NEAR(planned / (weight_bytes + batch * cached_image_bytes), 1.005, 0.005) << batch;
  }
}

TEST(image_captioning, refuses_settings_by_name) {
  auto const refused = [](param_values const& params) {
    return refused_key("image-captioning", params);
  };
  EXPECT_EQ(refused({{"model", "Salesforce/blip2-flan-t5-xl"s}}), "params.model");
  EXPECT_EQ(refused({{"batch", 4}, {"images", 3}}), "params.images");
  EXPECT_EQ(refused({{"new_tokens", 0}}), "params.new_tokens");
  EXPECT_EQ(refused({{"batch", 4}, {"images", 5000}}), "");
}

TEST(image_captioning, names_a_tensor_that_the_folder_lacks) {
  test::scratch_folder const folder;
  std::filesystem::copy(BLIP2_SAVED "/model/config.json", folder.path());
  std::filesystem::copy(BLIP2_SAVED "/outputs.safetensors", folder.path() / "model.safetensors");
  EXPECT_THAT(
      [&] {
        caption_settings_for(tiny_captions({{"model", folder.path().string()}}));
      },
      testing::ThrowsMessage<bad_setting>(HasSubstr("patch_embedding.weight is missing")));
}

/// Gives the last head the first one's keys, in attention to this many of them.
struct confused_backend final : ops::reference_backend {
  explicit confused_backend(std::int64_t count) : keys{count} {}

  void attention(ops::tensor const& out, ops::attention_inputs const& in) override {
    if (in.key.shape[0] == keys && out.shape[1] > 1) {
      copy(in.key.at(1, out.shape[1] - 1), in.key.at(1, 0));
    }
    reference_backend::attention(out, in);
  }

  std::int64_t keys;
};

/// Leaves the position biases out of a step, though not out of one pass over a caption.
struct unbiased_steps_backend final : ops::reference_backend {
  void attend_to_cache(ops::tensor const& out, ops::cached_attention const& in) override {
    auto changed = in;
    if (out.shape[0] == in.cache.keys.shape[0]) {
      changed.bias = {};
    }
    reference_backend::attend_to_cache(out, changed);
  }
};

struct wrong_choice_backend final : ops::reference_backend {
  void argmax_sample(ops::tensor const& tokens, ops::tensor const& output_ids,
                     ops::token_places const& places, ops::tensor const& logits) override {
    reference_backend::argmax_sample(tokens, output_ids, places, logits);
    tokens.data<std::int32_t>()[tokens.size() - 1] ^= 1;
  }
};

TEST(caption_checks, the_miniature_names_the_stage_that_is_broken) {
  auto const check = [](auto device) {
    return check_miniature_captions(device, caption_settings_for(tiny_captions()).model.shape,
                                    dtype::fp32);
  };
  // A miniature has 5 image tokens, 4 queries, and 6 tokens of text.
  EXPECT_THAT(check(confused_backend{5}), fails_with("vision_encoder: relative error"));
  EXPECT_THAT(check(confused_backend{4}), fails_with("qformer: relative error"));
  EXPECT_THAT(check(confused_backend{6}), fails_with("text_encoder: relative error"));
  EXPECT_THAT(check(unbiased_steps_backend{}), fails_with("text_decoder: relative error"));
  EXPECT_THAT(check(wrong_choice_backend{}), fails_with("text_decoder: relative error"));
}

class broken_captions : public testing::Test {
 protected:
  void SetUp() override {
    fill_images(device, model.pixels(), 0);
    model.capture_passes(2);
  }

  caption_settings asked = caption_settings_for(tiny_captions());
  unbiased_steps_backend device;
  ops::context memory{device, asked.memory};
  models::blip2::captioner model{memory, asked.model.shape, *asked.model.weights, dtype::fp32,
                                 asked.request};
};

TEST_F(broken_captions, differ_from_recomputed_ones) {
  EXPECT_THAT(check_recomputed_captions(memory, model, model.caption(2).tokens),
              fails_with("relative error"));
}

TEST_F(broken_captions, repeat_until_a_pixel_changes_or_an_output_is_left_out) {
  auto const digests = [&] {
    std::ignore = model.caption(2);
    return stage_digests{memory, model.outputs(2)};
  };
  auto const first = digests();
  EXPECT_THAT(digests().check_repeats(first), passes());
  *model.pixels()[1].data<float>() += 0.01F;
  EXPECT_THAT(digests().check_repeats(first),
              fails_with("vision_encoder: the same work gave other"));
  model.fill_outputs(0xff);
  EXPECT_THAT(stage_digests(memory, model.outputs(2)).check_repeats(first),
              fails_with("not finite"));
}

}  // namespace
}  // namespace perflane::bench
