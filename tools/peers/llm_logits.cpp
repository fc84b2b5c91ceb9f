// Decodes one prompt with a model folder, for llm_accuracy.py to compare with transformers.
//
//   llm-logits cuda|reference MODEL_FOLDER PROMPT.safetensors NEW_TOKENS OUTPUT
//
// The output is raw FP32 [new tokens, vocabulary]: the logits that each token was chosen from.

#include <cstdio>

#include "models/weights/safetensors.hpp"
#include "raw_file.hpp"
#include "workloads/llm/text_settings.hpp"

namespace bench = perflane::bench;
namespace models = perflane::models;
namespace ops = perflane::ops;
using perflane::settings;
using perflane::workload_config;

int main(int argc, char** argv) {
  if (argc != 6) {
    std::fputs(
        "usage: llm-logits cuda|reference MODEL_FOLDER PROMPT.safetensors NEW_TOKENS OUTPUT\n",
        stderr);
    return 2;
  }
  try {
    models::safetensors const inputs{argv[3]};
    auto const prompt = inputs.at("prompt");
    workload_config config{.params = settings{"params",
                                              {{"backend", {std::string{argv[1]}}},
                                               {"model", {std::string{argv[2]}}},
                                               {"prompt_tokens", {prompt.size()}},
                                               {"new_tokens", {std::stol(argv[4])}}}}};
    bench::text_settings asked{config};
    std::copy_n(prompt.data<std::int32_t>(), prompt.size(), asked.request.prompts.front().begin());

    auto const device = asked.backend.open();
    ops::context context{*device, asked.memory};
    models::decoder const model{context, asked.model.shape, *asked.model.weights, asked.types,
                                asked.request.cache()};
    models::generator const writer{context, model, asked.request};
    std::vector<float> logits;
    for (std::int64_t step = 0; step < asked.request.new_tokens; ++step) {
      step == 0 ? writer.read_prompts(0) : writer.step(0);
      std::ranges::copy(context.values_of(writer.logits(0)), std::back_inserter(logits));
    }
    bench::save_raw(argv[5], logits);
    return 0;
  } catch (std::exception const& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
