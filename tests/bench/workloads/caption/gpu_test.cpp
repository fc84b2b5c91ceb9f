#include "fixtures/gpu_test.hpp"

#include "bench/workloads/workload_driver.hpp"
#include "fixtures/scratch_cache.hpp"

namespace perflane::bench {
namespace {

using namespace std::string_literals;

class captions_on_gpu : public gpu_test {
 protected:
  /// The last batch is a single image.
  static void expect_captions_sound(param_values params) {
    params.insert({{"batch", 3}, {"images", 4}, {"new_tokens", 12}});
    expect_sound(*create_workload("image-captioning", params));
  }

  scratch_cache cache;
};

TEST_F(captions_on_gpu, a_miniature_of_the_published_model_is_sound) {
  expect_captions_sound({{"shape", "tiny"s}});
}

TEST_F(captions_on_gpu, a_model_folder_of_odd_widths_is_sound) {
  expect_captions_sound({{"model", BLIP2_SAVED "/model"s}, {"prompt_tokens", 6}});
}

}  // namespace
}  // namespace perflane::bench
