// Runs one pass of a model's denoiser, and its decoder, for diffusion_accuracy.py to compare with
// diffusers.
//
//   diffusion-stages cuda|reference wan|cosmos|sdxl MODEL_FOLDER INPUTS.safetensors OUTPUT_FOLDER
//
// Each output is a file of raw FP32. Images have their channels last, and video latents first.

#include <cstdio>
#include <filesystem>
#include <map>

#include "models/cosmos/dit.hpp"
#include "models/sdxl/unet.hpp"
#include "models/sdxl/vae.hpp"
#include "models/sinusoids.hpp"
#include "models/wan/dit.hpp"
#include "models/wan/vae.hpp"
#include "models/weights/safetensors.hpp"
#include "ops/backend_choice.hpp"
#include "ops/dry/dry_backend.hpp"
#include "raw_file.hpp"

namespace {

namespace fs = std::filesystem;
namespace ops = perflane::ops;
namespace cosmos = perflane::models::cosmos;
namespace sdxl = perflane::models::sdxl;
namespace wan = perflane::models::wan;
using perflane::dtype;
using perflane::models::safetensors;
using perflane::models::sinusoids;

using named_outputs = std::map<std::string, ops::tensor>;

struct stage_job {
  /// One of the inputs on the device, in the model's type.
  [[nodiscard]] ops::tensor input(char const* name) const {
    auto const placed = context.device.take(type, inputs.at(name).shape);
    context.ops.upload(placed, inputs.at(name));
    return placed;
  }

  ops::context& context;
  dtype type;
  fs::path model;
  safetensors const& inputs;
};

named_outputs run_wan(stage_job const& job) {
  auto& context = job.context;
  auto const latent = context.constant(job.inputs.at("latent"));
  auto const velocity = context.device.take(dtype::fp32, latent.shape);
  auto const video = context.device.take(job.type, wan::video_shape(latent.shape));
  wan::dit const dit{context,
                     wan::read_dit_shape(job.model),
                     safetensors{job.model / "transformer"},
                     job.type,
                     latent.shape,
                     std::span{job.inputs.at("time").data<int const>(), 1},
                     *job.inputs.at("padding_rows").data<int const>()};
  dit.predict(velocity, dit.start_step(0, latent), dit.embed_text(job.input("text")));
  wan::vae_weights const vae{context, wan::read_vae_shape(job.model),
                             safetensors{job.model / "vae"}, job.type};
  wan::decode_video(context, vae, video, latent);
  return {{"velocity", velocity}, {"video", video}};
}

named_outputs run_cosmos(stage_job const& job) {
  auto const latent = job.context.constant(job.inputs.at("latent"));
  auto const velocity = job.context.device.take(dtype::fp32, latent.shape);
  std::array<double, 1> const sigma{*job.inputs.at("time").data<float>()};
  cosmos::dit const dit{job.context,
                        cosmos::read_dit_shape(job.model),
                        safetensors{job.model / "transformer"},
                        job.type,
                        latent.shape,
                        sigma,
                        cosmos::as_in_diffusers};
  dit.predict(velocity, dit.start_step(0, latent), dit.embed_text(job.input("text")));
  return {{"velocity", velocity}};
}

named_outputs run_sdxl(stage_job const& job) {
  auto& context = job.context;
  auto const shape = sdxl::read_model_shape(job.model);
  auto const latent = context.constant(job.inputs.at("latent"));
  auto const text = job.input("text");
  auto const padded =
      context.device.take(job.type, {1, latent.shape[0], latent.shape[1], sdxl::padded_channels});
  auto const noise = context.device.take(job.type, padded.shape);
  auto const time = context.device.take(job.type, {1, shape.unet.levels.front().channels});
  auto const image = context.device.take(
      job.type, {latent.shape[0] * shape.vae.ratio(), latent.shape[1] * shape.vae.ratio(), 3});
  context.ops.fill_bytes(padded, 0);
  context.ops.copy(padded[0].slice(2, 0, latent.width()), latent);
  context.ops.upload(
      time,
      ops::host_view(sinusoids(std::span{job.inputs.at("time").data<float>(), 1}, time.width()),
                     time.shape));

  sdxl::unet const unet{context, shape.unet, safetensors{job.model / "unet"}, job.type, text.shape};
  unet.read_prompts(text, job.input("conditions"));
  unet.predict(noise, padded, time);
  sdxl::vae_decoder{context, shape.vae, safetensors{job.model / "vae"}, job.type}.decode(image,
                                                                                         latent);
  return {{"noise", noise.slice(3, 0, latent.width())}, {"image", image}};
}

}  // namespace

int main(int argc, char** argv) {
  try {
    std::map<std::string, named_outputs (*)(stage_job const&)> const models{
        {"wan", run_wan}, {"cosmos", run_cosmos}, {"sdxl", run_sdxl}};
    if (argc != 6 || !models.contains(argv[2])) {
      std::fputs(
          "usage: diffusion-stages cuda|reference wan|cosmos|sdxl MODEL_FOLDER INPUTS.safetensors "
          "OUTPUT_FOLDER\n",
          stderr);
      return 2;
    }
    perflane::settings params{"params", {{"backend", {std::string{argv[1]}}}}};
    perflane::bench::backend_choice const choice{params};
    safetensors const inputs{argv[4]};
    ops::dry_backend counter;
    ops::context rehearsal{counter, ops::dry_backend::unlimited};
    models.at(argv[2])({rehearsal, choice.type(), argv[3], inputs});

    auto const device = choice.open();
    ops::context context{*device, rehearsal.peak()};
    for (auto const& [name, output] :
         models.at(argv[2])({context, choice.type(), argv[3], inputs})) {
      perflane::bench::save_raw(fs::path{argv[5]} / name, context.values_of(output));
    }
    return 0;
  } catch (std::exception const& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
