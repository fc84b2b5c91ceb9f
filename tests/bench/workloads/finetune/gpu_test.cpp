#include "fixtures/gpu_test.hpp"

#include "bench/workloads/workload_driver.hpp"
#include "fixtures/scratch_cache.hpp"

namespace perflane::bench {
namespace {

class tuning_on_gpu : public gpu_test {
 protected:
  scratch_cache cache;
};

TEST_F(tuning_on_gpu, every_method_is_sound_for_a_miniature_of_both_models) {
  for (std::string const model : {"phi-2", "opt-1.3b"}) {
    for (std::string const method : {"lora", "qlora", "full"}) {
      SCOPED_TRACE(testing::Message{} << model << ' ' << method);
      expect_sound(*create_workload(
          "fine-tuning",
          {{"model", model}, {"method", method}, {"shape", std::string{"tiny"}}, {"tokens", 128}}));
    }
  }
}

}  // namespace
}  // namespace perflane::bench
