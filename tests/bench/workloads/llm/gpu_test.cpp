#include "fixtures/gpu_test.hpp"

#include "bench/workloads/llm/real_checkpoint.hpp"
#include "fixtures/scratch_cache.hpp"
#include "models/decoder/shape.hpp"
#include "ops/cuda/cuda_backend.hpp"

namespace perflane::bench {
namespace {

using namespace std::string_literals;

class text_on_gpu : public gpu_test {
 protected:
  static void expect_sound_with(param_values params) {
    params.insert({{"batch", 3}, {"prompts", 4}, {"new_tokens", 5}});
    expect_sound(*create_workload("text-generation", params));
  }

  scratch_cache cache;
};

TEST_F(text_on_gpu, a_miniature_of_every_known_model_is_sound) {
  for (auto const name : models::known_decoders()) {
    SCOPED_TRACE(name);
    expect_sound_with({{"model", std::string{name}}, {"shape", "tiny"s}});
  }
}

TEST_F(text_on_gpu, a_batch_of_32_is_sound) {
  for (auto const name : models::known_decoders()) {
    SCOPED_TRACE(name);
    expect_sound_with(
        {{"model", std::string{name}}, {"shape", "tiny"s}, {"batch", 32}, {"prompts", 33}});
  }
}

TEST_F(text_on_gpu, int8_experts_are_sound) {
  expect_sound_with({{"model", "mixtral-8x7b"s}, {"shape", "tiny"s}, {"experts", "int8"s}});
}

TEST_F(text_on_gpu, quantised_weights_are_sound_at_depth) {
  for (std::string const name : {"phi-2", "qwen3-8b", "qwen3-30b-a3b", "gpt-oss-20b"}) {
    for (std::string const format : {"int8", "int4"}) {
      SCOPED_TRACE(testing::Message{} << name << " in " << format);
      expect_sound(*create_workload("token-rates", {{"model", name},
                                                    {"shape", "tiny"s},
                                                    {"weights", format},
                                                    {"depth", 150},
                                                    {"prompt_tokens", 70},
                                                    {"new_tokens", 3}}));
    }
  }
}

TEST_F(text_on_gpu, a_long_text_is_sound) {
  for (std::string const name : {"qwen3-8b", "qwen3-30b-a3b", "gpt-oss-20b"}) {
    SCOPED_TRACE(name);
    expect_sound(*create_workload("token-rates", {{"model", name},
                                                  {"shape", "tiny"s},
                                                  {"weights", "int8"s},
                                                  {"depth", 1100},
                                                  {"prompt_tokens", 0},
                                                  {"new_tokens", 3}}));
  }
}

TEST_F(text_on_gpu, model_folders_of_odd_widths_are_sound) {
  for (std::string const family : {"llama", "mixtral", "phi", "opt"}) {
    SCOPED_TRACE(family);
    expect_sound_with({{"model", DECODERS_SAVED "/" + family}, {"prompt_tokens", 11}});
  }
}

TEST_F(smollm2, answers_all_questions_as_transformers_does_on_gpu) {
  if (int count = 0; cudaGetDeviceCount(&count) != cudaSuccess) {
    GTEST_SKIP() << "no GPU";
  }
  ops::cuda_backend device{ops::tuning::first_plan};
  expect_saved_answers(device, 200, 20);
}

}  // namespace
}  // namespace perflane::bench
