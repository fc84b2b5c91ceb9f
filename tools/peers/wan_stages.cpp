// Runs one DiT pass and one decode on the GPU, for wan_accuracy.py to compare with diffusers.
//
//   wan-stages MODEL_FOLDER INPUTS.safetensors OUTPUT_FOLDER
//
// The inputs are `latent`, `text` and `timestep`. The outputs are raw FP32: `velocity` in the
// latent's shape, and `video` as [frames, height, width, 3].

#include <cstdio>
#include <filesystem>

#include "models/wan/dit.hpp"
#include "models/wan/vae.hpp"
#include "models/weights/safetensors.hpp"
#include "ops/cuda/cuda_backend.hpp"
#include "ops/dry/dry_backend.hpp"
#include "raw_file.hpp"

namespace {

namespace fs = std::filesystem;
namespace ops = perflane::ops;
namespace wan = perflane::models::wan;
using perflane::dtype;
using perflane::models::safetensors;

struct stage_outputs {
  ops::tensor velocity;
  ops::tensor video;
};

stage_outputs run_stages(ops::context& context, fs::path const& model, safetensors const& inputs) {
  auto const latent = context.constant(inputs.at("latent"));
  auto const text = context.device.take(dtype::bf16, inputs.at("text").shape);
  context.ops.upload(text, inputs.at("text"));
  stage_outputs const outputs{context.device.take(dtype::fp32, latent.shape),
                              context.device.take(dtype::bf16, wan::video_shape(latent.shape))};

  wan::dit const dit{context,
                     wan::read_dit_shape(model),
                     safetensors{model / "transformer"},
                     dtype::bf16,
                     latent.shape,
                     std::span{inputs.at("timestep").data<int const>(), 1}};
  dit.predict(outputs.velocity, latent, dit.embed_text(text), dit.embed_step(0));
  wan::vae_weights const vae{context, wan::read_vae_shape(model), safetensors{model / "vae"},
                             dtype::bf16};
  wan::decode_video(context, vae, outputs.video, latent);
  return outputs;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: wan-stages MODEL_FOLDER INPUTS.safetensors OUTPUT_FOLDER\n", stderr);
    return 2;
  }
  try {
    safetensors const inputs{argv[2]};
    ops::dry_backend counter;
    ops::context rehearsal{counter, ops::dry_backend::unlimited};
    run_stages(rehearsal, argv[1], inputs);

    ops::cuda_backend gpu{ops::tuning::timed};
    ops::context context{gpu, rehearsal.peak()};
    auto const outputs = run_stages(context, argv[1], inputs);
    perflane::bench::save_raw(fs::path{argv[3]} / "velocity", context.values_of(outputs.velocity));
    perflane::bench::save_raw(fs::path{argv[3]} / "video", context.values_of(outputs.video));
    return 0;
  } catch (std::exception const& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
