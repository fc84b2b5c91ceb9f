// A published checkpoint of the Llama kind, against transformers 5.27's greedy tokens in FP32.

#include <cstdlib>

#include <gmock/gmock.h>

#include "models/decoder/generator.hpp"
#include "models/weights/safetensors.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::models {
namespace {

TEST(smollm2, writes_what_transformers_writes) {
  char const* const folder = std::getenv("PERFLANE_SMOLLM2_DIR");
  if (folder == nullptr) {
    GTEST_SKIP() << "PERFLANE_SMOLLM2_DIR does not name a folder with SmolLM2-135M-Instruct";
  }
  // "Question: A tram has 4 cars with 25 seats each. How many seats are there?\nAnswer:", and
  // "The three primary colours are".
  text_request const request{
      .prompts = {{17872, 42,  330, 31059, 553, 216,   36,  5989, 351, 216, 34,    37,
                   14670, 971, 30,  1073,  800, 14670, 359, 665,  47,  198, 21350, 42},
                  {504, 1296, 3003, 14797, 359}},
      .batch = 2,
      .new_tokens = 12};
  ops::reference_backend device;
  ops::context memory{device, {.device_bytes = 560'000'000, .host_bytes = 4096}};
  decoder const model{memory,
                      read_decoder_shape(model_config{std::string{folder} + "/config.json"}),
                      safetensors{folder},
                      {dtype::fp32},
                      request.cache()};
  generator writer{memory, model, request};
  writer.capture_passes();

  // " There are 4 cars with 25 seats each.", and " the primary colours, which are the three primary
  // colors of the".
  EXPECT_THAT(writer.generate(0).tokens,
              testing::ElementsAre(
                  token_list{1385, 359, 216, 36, 5989, 351, 216, 34, 37, 14670, 971, 30},
                  token_list{260, 3003, 14797, 28, 527, 359, 260, 1296, 3003, 4683, 282, 260}));
}

}  // namespace
}  // namespace perflane::models
