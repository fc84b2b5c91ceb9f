// The workload `sdxl-t2i` on the reference back end: its settings, figures and checks.

#include <filesystem>
#include <tuple>

#include "bench/workloads/storage/on_drive.hpp"
#include "helpers/scratch.hpp"
#include "models/weights/safetensors.hpp"
#include "ops/reference/reference_backend.hpp"
#include "support/files.hpp"
#include "support/json_text.hpp"
#include "workloads/diffusion/picture.hpp"
#include "workloads/sdxl/image_settings.hpp"
#include "workloads/sdxl/miniature.hpp"

namespace perflane::bench {
namespace {

workload_config image_config(std::string const& folder, param_values generation = {}) {
  generation.insert({{"height", 16},
                     {"width", 24},
                     {"num_inference_steps", 3},
                     {"negative_prompt", std::string{"Blurred, and far too long to fit"}}});
  return {.params = settings_of("params", {{"backend", std::string{"reference"}}, {"batch", 2}}),
          .model = settings_of("model", {{"model_path", folder}}),
          .generation_kwargs = settings_of("generation_kwargs", generation),
          .prompt = "A red tram!"};
}

/// The key and the message with which a config is refused, or "".
std::string image_refusal(workload_config config) {
  try {
    std::ignore = image_settings{config};
    return "";
  } catch (bad_setting const& error) {
    return error.key() + ": " + error.what();
  }
}

TEST(text_to_image, is_sound_for_a_model_folder_and_counts_images_and_steps) {
  auto config = image_config(SDXL_SAVED "/model");
  auto const work = create_workload("sdxl-t2i", config);
  expect_sound(*work);
  auto const figures = work->run().metrics;
  EXPECT_DOUBLE_EQ(figures.at("throughput") * figures.at("latency"), 2 * 60);
  EXPECT_DOUBLE_EQ(figures.at("steps_per_second") * figures.at("unet_time_s"), 3);
  EXPECT_EQ(work->notes().at("prompts"), "the folder's tokenizers");
}

TEST(strip_of_frames, has_four_from_the_first_to_the_last_and_shrinks_them_by_their_means) {
  ops::reference_backend device;
  ops::context const memory{device, {}};
  constexpr std::int64_t in_frame = 2 * 1024 * 3;
  std::vector<float> video(7 * in_frame);
  for (std::int64_t i = 0; i < std::ssize(video); ++i) {
    auto const frame = i / in_frame;
    float const lower_green = i % in_frame < in_frame / 2 ? -1.0F : 1.0F;
    video[i] = std::array{static_cast<float>(frame) / 3 - 1, lower_green, NAN}.at(i % 3);
  }
  auto const strip = strip_of(memory, ops::host_view(video, {7, 2, 1024, 3}));
  ASSERT_THAT(strip, testing::FieldsAre(1, 2048, testing::SizeIs(2048 * 3)));
  for (std::size_t i = 0; i < 4; ++i) {
    EXPECT_THAT((std::vector<int>{&strip.bytes[(512 * i + 511) * 3],
                                  &strip.bytes[(512 * i + 511) * 3] + 3}),
                testing::ElementsAre(static_cast<int>(85 * i), 128, 0));
  }
}

TEST(text_to_image, gives_each_encoder_the_padded_ids_that_diffusers_does) {
  auto config = image_config(SDXL_SAVED "/model");
  auto const request = image_settings{config}.request;
  models::safetensors const saved{SDXL_SAVED "/outputs.safetensors"};
  for (std::size_t i = 0; auto const* const name : {"ids", "ids_2"}) {
    auto const ids = saved.at(name);
    EXPECT_THAT(request.prompt.at(i),
                testing::ElementsAreArray(ids[0].data<std::int32_t>(), ids.width()));
    EXPECT_THAT(request.negative_prompt.at(i++),
                testing::ElementsAreArray(ids[1].data<std::int32_t>(), ids.width()));
  }
}

TEST(text_to_image, names_a_setting_that_it_cannot_use) {
  using testing::StartsWith;
  std::string const folder = SDXL_SAVED "/model";
  EXPECT_THAT(image_refusal(image_config(folder, {{"width", 20}})),
              StartsWith("generation_kwargs.width"));
  EXPECT_THAT(image_refusal(image_config(folder, {{"num_inference_steps", 1}})),
              StartsWith("generation_kwargs.num_inference_steps"));
  EXPECT_THAT(image_refusal(image_config(folder, {{"num_inference_step", 2}})),
              testing::HasSubstr("is unknown; SDXL takes height, width, num_inference_steps"));
  EXPECT_THAT(image_refusal(image_config(SDXL_SAVED "/outputs.safetensors")),
              testing::HasSubstr("not a one-file checkpoint"));
  EXPECT_THAT(image_refusal(image_config("")), StartsWith("model.model_path"));
}

class sdxl_folder : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::copy(SDXL_SAVED "/model", scratch.path(),
                          std::filesystem::copy_options::recursive);
  }
  [[nodiscard]] std::string refusal() const { return image_refusal(image_config(scratch.path())); }

  test::scratch_folder scratch;
};

TEST_F(sdxl_folder, has_stand_in_tokens_only_if_it_lacks_both_tokenizers) {
  std::filesystem::remove_all(scratch.path() / "tokenizer");
  EXPECT_THAT(refusal(), testing::HasSubstr("tokenizer holds no tokenizer"));
  std::filesystem::remove_all(scratch.path() / "tokenizer_2");
  auto config = image_config(scratch.path());
  EXPECT_FALSE(image_settings{config}.has_tokenizers);
}

TEST_F(sdxl_folder, is_refused_by_the_key_that_is_wrong_or_not_implemented) {
  struct change {
    char const* file;
    char const* key;
    char const* value;
  };
  for (auto const& each : std::initializer_list<change>{
           {"unet/config.json", "in_channels", "9"},
           {"unet/config.json", "addition_embed_type", "null"},
           {"unet/config.json", "attention_head_dim", "[1, 3, 3]"},
           {"unet/config.json", "up_block_types", R"(["UpBlock2D", "UpBlock2D", "UpBlock2D"])"},
           {"unet/config.json", "cross_attention_dim", "12"},
           {"vae/config.json", "block_out_channels", "[6, 10]"},
           {"text_encoder/config.json", "hidden_act", R"("relu")"},
           {"text_encoder_2/config.json", "eos_token_id", "7"},
           {"scheduler/scheduler_config.json", "prediction_type", R"("v_prediction")"}}) {
    auto const original = read_file(scratch.path() / each.file, 1 << 20);
    auto changed = json::parse(original);
    changed[each.key] = json::parse(each.value);
    scratch.write(each.file, changed.dump());
    EXPECT_THAT(refusal(), testing::HasSubstr(each.key));
    scratch.write(each.file, original);
  }
}

using loading_sdxl = storage::on_drive;

TEST_F(loading_sdxl, counts_the_files_and_fails_when_one_bit_is_wrong) {
  for (std::string const access : {"mapped", "read"}) {
    SCOPED_TRACE(access);
    auto const work = create("sdxl-load", {{"backend", std::string{"reference"}},
                                           {"shape", std::string{"tiny"}},
                                           {"access", access}});
    expect_sound(*work);
    auto const one_file = static_cast<std::streamoff>(std::filesystem::file_size(scratch_path()));
    EXPECT_GT(storage::bytes_in(work->run()), one_file);
    flip_a_bit(one_file - 1);
    EXPECT_THAT(work->check(), fails_with("differs"));
  }
}

TEST_F(loading_sdxl, has_files_of_the_published_size) {
  auto const host_bytes = [&](std::string const& access) {
    return static_cast<double>(create("sdxl-load", {{"access", access}})->describe().host_bytes);
  };
  // All four networks have 3,435 million parameters. The first encoder's last layer is never run.
  EXPECT_NEAR(host_bytes("read") - host_bytes("mapped"), 2 * (3435e6 - 7e6), 2e6);
}

/// Gives every image the first prompt's time bias.
class one_bias_backend final : public ops::reference_backend {
 public:
  void group_norm(ops::tensor const& out, ops::grouped_images const& in,
                  ops::norm const& how) override {
    auto const first = in.image_bias ? in.image_bias.slice(0, 0, 1) : ops::tensor{};
    reference_backend::group_norm(out, {in.x, in.groups, in.bias, first}, how);
  }
};

TEST(miniature_images, fail_for_a_faulty_operator) {
  one_bias_backend faulty;
  EXPECT_THAT(check_miniature_images(faulty, dtype::fp32, true), fails_with("denoising"));
}

}  // namespace
}  // namespace perflane::bench
