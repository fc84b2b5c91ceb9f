// Captions one batch, for caption_versus_transformers.py to compare with transformers.
//
//   caption-stages cuda|reference MODEL_FOLDER IMAGES NEW_TOKENS OUTPUT
//
// The output is raw FP32: the pixels, the prompt's one token, the outputs of the vision encoder,
// the Q-Former and the text encoder, and then the logits of each step.

#include <algorithm>
#include <cstdio>
#include <iterator>

#include "raw_file.hpp"
#include "workloads/caption/caption_settings.hpp"
#include "workloads/caption/images.hpp"

namespace perflane::bench {
namespace {

std::vector<float> values_of_stages(caption_settings const& asked) {
  auto const device = asked.backend.open();
  ops::context context{*device, asked.memory};
  models::blip2::captioner const model{context, asked.model.shape, *asked.model.weights,
                                       asked.backend.type(), asked.request};
  fill_images(*device, model.pixels(), 0);
  auto all = context.values_of(model.pixels());
  all.push_back(static_cast<float>(asked.request.prompt.front()));
  auto const append = [&](ops::tensor const& x) {
    std::ranges::copy(context.values_of(x), std::back_inserter(all));
  };

  model.read_images(asked.images);
  auto const outputs = model.outputs(asked.images);
  std::for_each(outputs.begin(), outputs.end() - 1, append);
  for (std::int64_t step = 0; step < asked.request.new_tokens; ++step) {
    model.step(asked.images);
    append(outputs.back());
  }
  return all;
}

}  // namespace
}  // namespace perflane::bench

int main(int argc, char** argv) {
  if (argc != 6) {
    std::fputs("usage: caption-stages cuda|reference MODEL_FOLDER IMAGES NEW_TOKENS OUTPUT\n",
               stderr);
    return 2;
  }
  try {
    perflane::workload_config config{
        .params = perflane::settings{"params",
                                     {{"backend", {std::string{argv[1]}}},
                                      {"model", {std::string{argv[2]}}},
                                      {"batch", {std::stol(argv[3])}},
                                      {"new_tokens", {std::stol(argv[4])}}}}};
    perflane::bench::caption_settings const asked{config};
    perflane::bench::save_raw(argv[5], perflane::bench::values_of_stages(asked));
    return 0;
  } catch (std::exception const& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
