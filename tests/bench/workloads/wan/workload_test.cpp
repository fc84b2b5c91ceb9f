// The workloads of the Wan worker: their settings, their model folders and their checks.

#include <array>
#include <bit>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "bench/workloads/wan/two_ranks.hpp"
#include "bench/workloads/workload_driver.hpp"
#include "helpers/scratch.hpp"
#include "ops/reference/reference_backend.hpp"
#include "workloads/wan/small_check.hpp"
#include "workloads/wan/video_settings.hpp"

namespace perflane::bench {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

workload_config video_config(param_values const& params, param_values const& generation = {},
                             param_values const& init = {}, param_values const& model = {}) {
  return {settings_of("params", params), settings_of("model", model),
          settings_of("init_kwargs", init), settings_of("generation_kwargs", generation), "a tram"};
}

std::string refusal_of(workload_config config) {
  try {
    video_settings const read{config};
    return "(accepted)";
  } catch (bad_setting const& error) {
    return error.key() + " " + error.what();
  }
}

param_values toy_video() {
  return {{"height", 16}, {"width", 32}, {"num_frames", 5}, {"num_inference_steps", 2}};
}

TEST(video_settings, follow_fastvideo_where_a_config_is_silent) {
  auto config = video_config({}, {{"num_inference_steps", 1}});
  video_settings const read{config};
  EXPECT_EQ(read.request.text_type, dtype::fp32);
  EXPECT_EQ(read.request.text_placement, ops::placement::host);
  EXPECT_EQ(read.request.prompt.size(), 3);
  EXPECT_THAT(read.weights, HasSubstr("seeded"));
}

TEST(video_settings, refuse_what_would_not_be_the_video_asked_for) {
  using texts = std::vector<std::string>;
  EXPECT_THAT(refusal_of(video_config({}, {{"height", 490}})),
              AllOf(HasSubstr("generation_kwargs.height"), HasSubstr("480")));
  EXPECT_THAT(refusal_of(video_config({}, {{"num_frames", 48}})),
              AllOf(HasSubstr("num_frames"), HasSubstr("45")));
  EXPECT_THAT(refusal_of(video_config({}, {}, {{"text_encoder_precisions", texts{"fp16"}}})),
              HasSubstr("init_kwargs.text_encoder_precisions"));
  EXPECT_THAT(refusal_of(video_config({}, {}, {{"vae_precision", "fp32"}})),
              HasSubstr("one of bf16"));
  EXPECT_THAT(
      refusal_of(video_config({}, {}, {}, {{"model_path", "Wan-AI/Wan2.1-T2V-14B-Diffusers"}})),
      HasSubstr("no folder"));
  EXPECT_THAT(refusal_of(video_config({}, {}, {}, {{"model_path", std::string(5000, 'x')}})),
              HasSubstr("no folder"));
}

description described(param_values const& params, param_values const& init) {
  auto config = video_config(params, toy_video(), init);
  return create_workload("wan-t2v", config)->describe();
}

TEST(wan_t2v, takes_two_gpus_with_sp_size_2) {
  for (auto const& init : std::vector<param_values>{
           {{"sp_size", 2}},
           {{"num_gpus", 2}},
           {{"num_gpus", 2}, {"sp_size", -1}, {"tp_size", -1}},
           {{"num_gpus", 2}, {"sp_size", 2}, {"tp_size", 1}, {"vae_sp", true}}}) {
    auto const about = described({}, init);
    EXPECT_EQ(about.gpus, 2);
    EXPECT_TRUE(about.uses_gpu_link);
    EXPECT_THAT(about.skip_reason, testing::AnyOf("", HasSubstr("not built")));
    EXPECT_EQ(about.libraries.contains("nccl"), about.skip_reason.empty());
  }
}

TEST(wan_t2v, skips_other_layouts_by_name) {
  EXPECT_THAT(described({}, {{"tp_size", 2}}).skip_reason, HasSubstr("tp_size 2"));
  EXPECT_THAT(described({}, {{"sp_size", 4}}).skip_reason, HasSubstr("sp_size 4 on 4 GPUs"));
  EXPECT_THAT(described({}, {{"num_gpus", 4}, {"sp_size", 2}}).skip_reason,
              HasSubstr("sp_size 2 on 4 GPUs"));
  EXPECT_THAT(described({}, {{"num_gpus", 2}, {"sp_size", 1}}).skip_reason,
              HasSubstr("sp_size 1 on 2 GPUs"));
}

TEST(wan_t2v, on_one_gpu_has_neither_nccl_nor_the_link_in_its_identity) {
  for (bool const two_ranks : {false, true}) {
    auto const about = described({{"two_ranks_on_one_device", two_ranks}}, {{"num_gpus", 1}});
    EXPECT_EQ(about.gpus, 1);
    EXPECT_FALSE(about.uses_gpu_link);
    EXPECT_FALSE(about.libraries.contains("nccl"));
  }
}

TEST(wan_t2v, never_runs_on_fewer_gpus_than_its_config_counts) {
  for (auto const* const key : {"num_gpus", "sp_size", "tp_size"}) {
    EXPECT_THAT(refusal_of(video_config({{"two_ranks_on_one_device", true}}, {}, {{key, 2}})),
                HasSubstr("params.two_ranks_on_one_device uses one device"));
    EXPECT_THAT(refusal_of(video_config({{"backend", "reference"}}, {}, {{key, 2}})),
                HasSubstr("params.backend uses no GPU"));
  }
}

TEST(wan_t2v, refuses_to_split_one_token) {
  EXPECT_THAT(refusal_of(video_config({}, {{"height", 16}, {"width", 16}, {"num_frames", 1}},
                                      {{"sp_size", 2}})),
              HasSubstr("generation_kwargs.width gives one token"));
}

TEST(wan_t2v, two_ranks_make_the_video_of_one_and_report_their_efficiency) {
  auto const sound_run = [](bool two_ranks) {
    auto config = video_config(
        {{"backend", "reference"}, {"shape", "tiny"}, {"two_ranks_on_one_device", two_ranks}},
        {{"height", 16}, {"width", 48}, {"num_frames", 1}, {"num_inference_steps", 1}});
    auto work = create_workload("wan-t2v", config);
    expect_sound(*work);
    return work;
  };
  auto const split = sound_run(true);
  EXPECT_EQ(split->digest(), sound_run(false)->digest());
  auto const taken = split->run().metrics;
  EXPECT_DOUBLE_EQ(taken.at("scaling_efficiency"),
                   100 * taken.at("one_rank_dit_time_s") / taken.at("dit_time_s"));
}

TEST(wan_t2v, runs_on_the_reference_back_end) {
  for (auto const& [params, model] : std::vector<std::pair<param_values, param_values>>{
           {{{"backend", "reference"}, {"shape", "tiny"}}, {}},
           {{{"backend", "reference"}}, {{"model_path", WAN_SAVED "/model"}}}}) {
    auto config = video_config(params, toy_video(), {}, model);
    expect_sound(*create_workload("wan-t2v", config));
  }
}

/// Forgets the bias of every residual.
class faulty_backend final : public ops::reference_backend {
 public:
  void add_norm(ops::tensor const& out, ops::tensor const& sum, ops::residual const& in,
                ops::norm const& how) override {
    reference_backend::add_norm(out, sum, {in.x, in.branch, in.adaln_gate}, how);
  }
};

TEST(small_check, fails_for_a_faulty_operator) {
  models::wan::generation const in_fp32{.type = dtype::fp32, .text_type = dtype::fp32};
  faulty_backend faulty;
  EXPECT_THAT(check_stages_against_reference(faulty, in_fp32), fails_with("denoising"));
}

/// Leaves out the last key of a long sequence, as a kernel with a wrong mask would.
class short_sighted_backend final : public ops::reference_backend {
 public:
  void attention(ops::tensor const& out, ops::attention_inputs const& in) override {
    auto seen = in;
    auto const keys = std::min(in.key.shape[0], ops::long_sequence_keys);
    seen.key = in.key.slice(0, 0, keys);
    seen.value = in.value.slice(0, 0, keys);
    reference_backend::attention(out, seen);
  }
};

TEST(small_check, fails_for_attention_that_is_wrong_only_in_a_long_sequence) {
  short_sighted_backend faulty;
  EXPECT_THAT(
      check_stages_against_reference(faulty, {.type = dtype::fp32, .text_type = dtype::fp32}),
      fails_with("long attention"));
}

rank_backends reference_ranks(std::unique_ptr<comm::transport> between) {
  return {{std::make_shared<ops::reference_backend>(), std::make_shared<ops::reference_backend>()},
          std::move(between)};
}

TEST(two_ranks, equal_one_to_the_bit_on_the_reference_back_end) {
  expect_two_ranks_to_equal_one(reference_ranks(std::make_unique<comm::host_transport>()),
                                dtype::fp32, 0.0);
}

/// Loses all that one rank sends in its nth message.
class lossy_transport final : public comm::host_transport {
 public:
  lossy_transport(int from, int nth) : from_{from}, until_loss_{nth} {}

  void transfer(std::span<comm::message const> messages) override {
    for (auto const& sent : messages) {
      if (sent.from != from_ || --until_loss_ != 0) {
        host_transport::transfer({&sent, 1});
      }
    }
  }

 private:
  int from_;
  int until_loss_;
};

TEST(small_check, fails_for_one_lost_message) {
  models::wan::generation const unguided{
      .guidance = 1, .type = dtype::fp32, .text_type = dtype::fp32};
  auto const check_losing = [&](int from, int nth) {
    return check_two_ranks_against_reference(
        reference_ranks(std::make_unique<lossy_transport>(from, nth)), unguided);
  };
  // Each of the four passes takes five messages from each rank, after two from the first.
  EXPECT_THAT(check_losing(1, 8), fails_with("denoising"));
  EXPECT_THAT(check_losing(0, 22), fails_with("the ranks"));
}

class model_folder : public testing::Test {
 protected:
  model_folder() { fs::copy(WAN_SAVED "/model", scratch.path(), fs::copy_options::recursive); }

  void replace_text(std::string const& file, std::string const& from, std::string const& to) const {
    std::stringstream bytes;
    bytes << std::ifstream{scratch / file, std::ios::binary}.rdbuf();
    auto text = bytes.str();
    scratch.write(file, text.replace(text.find(from), from.size(), to));
  }

  [[nodiscard]] std::string refusal() const {
    return refusal_of(video_config({}, toy_video(), {}, {{"model_path", scratch.path().string()}}));
  }

  static constexpr char const* vae_file = "vae/diffusion_pytorch_model.safetensors";
  test::scratch_folder scratch;
};

TEST_F(model_folder, may_be_the_home_folder) {
  test::scoped_variable const home{"HOME", scratch.path().string()};
  for (auto const* const path : {"~", "~/"}) {
    auto config = video_config({}, toy_video(), {}, {{"model_path", path}});
    EXPECT_THAT(create_workload("wan-t2v", config)->describe().weights,
                HasSubstr(scratch.path().string()));
  }
}

TEST_F(model_folder, without_a_tokenizer_keeps_its_stand_ins_and_its_recipe) {
  auto config = video_config({}, toy_video(), {}, {{"model_path", scratch.path().string()}});
  EXPECT_EQ(video_settings{config}.request.prompt, stand_in_tokens("a tram", 50, 512));
  EXPECT_THAT(create_workload("wan-t2v", config)->describe().inputs, testing::IsEmpty());
}

class folder_with_tokenizer : public model_folder {
 protected:
  void SetUp() override {
    fs::copy(test::source_dir() + "/tests/bench/text/saved/t5", scratch / "tokenizer");
    if (refusal().find("this build lacks") != std::string::npos) {
      GTEST_SKIP() << "built without sentencepiece";
    }
  }

  [[nodiscard]] workload_config config_for(std::string prompt, std::string const& negative) const {
    auto generation = toy_video();
    generation["neg_prompt"] = negative;
    auto config = video_config({{"backend", "reference"}}, generation, {},
                               {{"model_path", scratch.path().string()}});
    config.prompt = std::move(prompt);
    return config;
  }
};

TEST_F(folder_with_tokenizer, gives_the_prompts_their_real_ids) {
  auto config = config_for(" a\u00A0red\n\n tram ", "");
  auto const request = video_settings{config}.request;
  // transformers' ids for "a red tram" and for "".
  EXPECT_THAT(request.prompt, testing::ElementsAre(4, 8, 14, 3, 22, 1));
  EXPECT_THAT(request.negative_prompt, testing::ElementsAre(1));
  auto const work = create_workload("wan-t2v", config);
  expect_sound(*work);
  EXPECT_EQ(work->describe().inputs.at("prompts"), "6 and 1 tokens");
  EXPECT_THAT(work->notes().at("text_encoder"), testing::EndsWith("; 6 and 1 tokens"));
}

TEST_F(folder_with_tokenizer, cuts_a_long_prompt_before_its_end_token) {
  auto config = config_for("a tram", std::string(600, 'o'));
  auto const ids = video_settings{config}.request.negative_prompt;
  ASSERT_EQ(ids.size(), 512);
  EXPECT_EQ(ids.back(), 1);
}

TEST_F(folder_with_tokenizer, never_falls_back_to_stand_ins) {
  scratch.write("tokenizer/added_tokens.json", R"({"tram": 50})");
  EXPECT_THAT(refusal(), HasSubstr("the tokenizer gives the id 50"));
  fs::remove(scratch / "tokenizer/spiece.model");
  EXPECT_THAT(refusal(),
              AllOf(HasSubstr("model.model_path"), HasSubstr("spiece.model: is missing")));
}

TEST_F(model_folder, a_missing_tensor_is_named) {
  replace_text(vae_file, "decoder.conv_in.bias", "decoder.conv_in.BIAS");
  EXPECT_THAT(refusal(), HasSubstr("the tensor decoder.conv_in.bias is missing"));
}

TEST_F(model_folder, a_misshapen_tensor_is_named) {
  replace_text("transformer/config.json", "\"ffn_dim\": 56", "\"ffn_dim\": 64");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("blocks.0.ffn.net.0.proj.weight is bf16[56, 40]"),
                               HasSubstr("[64, 40]")));
}

TEST_F(model_folder, a_cut_off_tensor_is_named) {
  fs::resize_file(scratch / vae_file, fs::file_size(scratch / vae_file) - 10);
  EXPECT_THAT(refusal(),
              HasSubstr("the tensor post_quant_conv.weight is cut off: the file ends 10 bytes"));
  fs::resize_file(scratch / vae_file, 100);
  EXPECT_THAT(refusal(), AllOf(HasSubstr(vae_file), HasSubstr("cut off in its header")));
}

TEST_F(model_folder, a_missing_shard_is_named) {
  fs::remove(scratch / "text_encoder/model-00002-of-00002.safetensors");
  EXPECT_THAT(
      refusal(),
      HasSubstr("model-00002-of-00002.safetensors is missing, and with it the tensor encoder."));
}

TEST_F(model_folder, an_index_and_a_header_may_list_thousands_of_tensors) {
  std::string unused_shards;
  std::string unused_tensors;
  for (int i = 0; i < 2000; ++i) {
    auto const key = "\"unused." + std::to_string(i) + "\": ";
    unused_shards += key + R"("unused.safetensors", )";
    unused_tensors += key + R"({"dtype": "F32", "shape": [0], "data_offsets": [0, 0]}, )";
  }
  auto const header = "{" + unused_tensors + R"("__metadata__": {}})";
  auto const length = std::bit_cast<std::array<char, 8>>(std::uint64_t{header.size()});
  scratch.write("text_encoder/unused.safetensors",
                std::string{length.data(), length.size()} + header);
  replace_text("text_encoder/model.safetensors.index.json", R"("weight_map": {)",
               R"("weight_map": {)" + unused_shards);
  EXPECT_EQ(refusal(), "(accepted)");
}

TEST_F(model_folder, a_damaged_entry_of_a_header_is_named) {
  replace_text(vae_file, R"("decoder.conv_in.bias":{"dtype")",
               R"("decoder.conv_in.bias":{"DTYPE")");
  EXPECT_THAT(refusal(),
              HasSubstr(vae_file + std::string{R"(: "decoder.conv_in.bias.dtype" is missing)"}));
}

TEST_F(model_folder, a_value_that_would_spoil_the_video_is_named) {
  struct edit {
    std::string file, key, from, to;
  };
  for (auto const& bad : std::vector<edit>{
           {"transformer/config.json", "eps", "1e-06", "-1e-06"},
           {"transformer/config.json", "eps", "1e-06", "true"},
           {"text_encoder/config.json", "layer_norm_epsilon", "1e-06", "1e60"},
           {"vae/config.json", "latents_std[0]", "2.8184", "true"},
           {"vae/config.json", "latents_mean[0]", "-0.7571", "1e60"},
           {"vae/config.json", "base_dim", R"("base_dim":)", R"("base_dim": 1, "was":)"}}) {
    replace_text(bad.file, bad.from, bad.to);
    EXPECT_THAT(refusal(), HasSubstr(bad.file + ": \"" + bad.key + "\" is"));
    fs::copy_file(WAN_SAVED "/model/" + bad.file, scratch / bad.file,
                  fs::copy_options::overwrite_existing);
  }
  fs::remove(scratch / "vae/config.json");
  fs::create_directory(scratch / "vae/config.json");
  EXPECT_THAT(refusal(), HasSubstr("vae/config.json: cannot be read"));
}

TEST_F(model_folder, a_file_in_another_encoding_is_named_in_plain_text) {
  for (auto const& [bytes, cause] :
       {std::pair{"\xFF\xFE{", "vae/config.json: is "},
        {"{\"z_dim\": \"Andr\xE9\"}", R"(vae/config.json: "z_dim" is "Andr)"}}) {
    scratch.write("vae/config.json", bytes);
    auto const message = refusal();
    EXPECT_THAT(message, HasSubstr(cause));
    EXPECT_EQ(message.find_first_of("\xFF\xE9"), std::string::npos);
  }
}

TEST_F(model_folder, other_faults_name_their_cause) {
  replace_text("vae/config.json", "{", "\xEF\xBB\xBF{ // edited\r\n");
  EXPECT_EQ(refusal(), "(accepted)");
  replace_text(vae_file, "\"F16\"", "\"I16\"");
  EXPECT_THAT(refusal(), HasSubstr("is \"I16\"; save it as"));
  scratch.write(vae_file, "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_THAT(refusal(), HasSubstr("git lfs pull"));
  replace_text("transformer/config.json", "\"image_dim\": null", "\"image_dim\": 1280");
  EXPECT_THAT(refusal(), HasSubstr("transformer/config.json: \"image_dim\" is 1280"));
}

}  // namespace
}  // namespace perflane::bench
