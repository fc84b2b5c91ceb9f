#include "fixtures/gpu_test.hpp"

#include "bench/workloads/workload_driver.hpp"
#include "fixtures/scratch_cache.hpp"
#include "models/decoder/shape.hpp"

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

TEST_F(text_on_gpu, model_folders_of_odd_widths_are_sound) {
  for (std::string const family : {"llama", "mixtral", "phi", "opt"}) {
    SCOPED_TRACE(family);
    expect_sound_with({{"model", DECODERS_SAVED "/" + family}, {"prompt_tokens", 11}});
  }
}

}  // namespace
}  // namespace perflane::bench
