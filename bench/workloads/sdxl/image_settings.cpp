#include "workloads/sdxl/image_settings.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include <fmt/format.h>

#include "models/tokens.hpp"
#include "models/weights/checkpoint.hpp"
#include "models/weights/model_folder.hpp"
#include "text/tokenizer.hpp"

namespace perflane::bench {
namespace {

namespace fs = std::filesystem;
namespace sdxl = models::sdxl;

constexpr std::string_view published_sdxl = "stabilityai/stable-diffusion-xl-base-1.0";

sdxl::generation read_image_request(workload_config& config, std::int64_t side_multiple) {
  auto& given = config.generation_kwargs;
  auto const side = [&](char const* key, std::int64_t fallback) {
    auto const pixels = given.integer(key, fallback, {side_multiple, 2048});
    if (pixels % side_multiple != 0) {
      given.reject(key, fmt::format("is {}; write a multiple of {}, such as {}", pixels,
                                    side_multiple, pixels - pixels % side_multiple));
    }
    return pixels;
  };
  sdxl::generation request;
  request.height = side("height", request.height);
  request.width = side("width", request.width);
  request.batch = config.params.integer("batch", request.batch, {1, 32});
  // More would take a convolution's input past 2^31 values.
  if (auto const most = (32 << 20) / (request.height * request.width); request.batch > most) {
    config.params.reject("batch",
                         fmt::format("is {}; at this size, write at most {}", request.batch, most));
  }
  request.steps = static_cast<int>(given.integer("num_inference_steps", request.steps, {2, 200}));
  request.guidance = given.number("guidance_scale", request.guidance, {0, 100});
  request.seed = given.integer("seed", static_cast<std::int64_t>(request.seed),
                               {0, std::numeric_limits<std::int64_t>::max()});
  return request;
}

/// The tokenizers of the two encoders: both, or neither.
std::array<std::unique_ptr<tokenizer>, 2> find_clip_tokenizers(fs::path const& folder) {
  if (folder.empty()) {
    return {};
  }
  std::array found{find_tokenizer(folder / "tokenizer"), find_tokenizer(folder / "tokenizer_2")};
  auto const pads = [](auto const& words) { return words && words->padding_id(); };
  if ((found[0] || found[1]) && !std::ranges::all_of(found, pads)) {
    throw std::runtime_error{
        fmt::format("{} holds no tokenizer with a pad_token; copy it from the published model",
                    (folder / (pads(found[0]) ? "tokenizer_2" : "tokenizer")).string())};
  }
  return found;
}

models::token_list clip_tokens(tokenizer const* words, std::string_view text,
                               sdxl::clip_shape const& shape) {
  if (words == nullptr) {
    return stand_in_clip_tokens(text, shape);
  }
  auto ids = words->encode_truncated(text, shape.positions);
  ids.resize(shape.positions, words->padding_id().value());
  require_in_vocabulary(ids, shape.vocab_size);
  return ids;
}

}  // namespace

models::token_list stand_in_clip_tokens(std::string_view text, sdxl::clip_shape const& shape) {
  auto const end = static_cast<std::int32_t>(shape.vocab_size - 1);
  auto ids = seeded_tokens(models::seed_of(text),
                           std::min(shape.positions - 2, (std::ssize(text) + 3) / 4), end - 1);
  ids.insert(ids.begin(), end - 1);
  ids.resize(shape.positions, end);
  return ids;
}

image_settings::image_settings(workload_config& config) : backend{config.params} {
  bool const tiny = config.params.choice("shape", "full", {"full", "tiny"}) == "tiny";
  auto const folder = models::read_model_folder(config, published_sdxl);
  auto const from_files = [&](auto const& load) {
    return models::load_or_reject(config.model, "model_path", load);
  };
  if (folder.empty()) {
    model = sdxl::checkpoint::seeded(tiny ? sdxl::tiny_shape() : sdxl::model_shape{});
    weights = tiny ? "seeded, tiny shape" : "seeded, shapes of SDXL base 1.0";
  } else {
    model = from_files([&] { return sdxl::checkpoint::open(folder); });
    weights = "safetensors in " + folder.string();
  }
  request = read_image_request(config, model.shape.side_multiple());
  request.type = backend.type();
  auto const negative = config.generation_kwargs.text(
      "negative_prompt", config.generation_kwargs.text("neg_prompt", ""));
  config.generation_kwargs.reject_undeclared("SDXL");
  from_files([&] {
    auto const words = find_clip_tokenizers(folder);
    has_tokenizers = words[0] != nullptr;
    for (std::size_t i = 0; i < words.size(); ++i) {
      auto const& encoder = model.shape.text.at(i);
      request.prompt.at(i) = clip_tokens(words.at(i).get(), config.prompt, encoder);
      request.negative_prompt.at(i) = clip_tokens(words.at(i).get(), negative, encoder);
    }
    cost = sdxl::dry_pass(model, request);
  });
}

}  // namespace perflane::bench
