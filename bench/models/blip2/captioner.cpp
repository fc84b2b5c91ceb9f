#include "models/blip2/captioner.hpp"

#include <algorithm>
#include <numeric>

namespace perflane::models::blip2 {
namespace {

using ops::tensor;

constexpr char const* language_prefix = "language_model.";

std::int64_t input_tokens(model_shape const& shape, caption_request const& request) {
  return shape.queries + std::ssize(request.prompt);
}

token_list counting(std::int64_t count) {
  token_list numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Views the start of a buffer of [batch, tokens, hidden_size] as [tokens, images, hidden_size].
tensor by_token(tensor const& room, std::int64_t images) {
  return room.slice(0, 0, images).reshape({room.shape[1], images, room.width()});
}

tensor images_first(tensor const& x) { return x.permute({1, 0, 2}); }

}  // namespace

captioner::captioner(ops::context& context, model_shape const& shape, weight_source const& weights,
                     dtype type, caption_request const& request)
    : context_{&context},
      vision_{context, shape, weights, type},
      qformer_{context, shape, weights, type},
      text_encoder_{context,        shape.language,         weights,
                    type,           ops::placement::device, input_tokens(shape, request),
                    language_prefix},
      text_decoder_{context,
                    shape.language,
                    weights,
                    text_encoder_.embedding(),
                    {request.batch, input_tokens(shape, request), request.new_tokens},
                    language_prefix} {
  auto const known = [&](auto token) { return token >= 0 && token < shape.language.vocab_size; };
  ops::require(!request.prompt.empty() && std::ranges::all_of(request.prompt, known),
               "a prompt needs one or more tokens of the vocabulary");
  auto& memory = context.device;
  auto const batch = request.batch;
  prompt_ = context.constant(ops::host_view(request.prompt));
  pixels_ = memory.take(dtype::fp32, {batch, colours, shape.image_size, shape.image_size});
  image_states_ = memory.take(type, {batch, shape.image_tokens(), shape.vision.hidden_size});
  features_ = memory.take(type, {batch, shape.queries, shape.language.hidden_size});
  encoded_ = memory.take(type, {batch, input_tokens(shape, request), shape.language.hidden_size});
  logits_ = memory.take(type, {batch, shape.language.vocab_size});
  latest_tokens_ = memory.take(dtype::int32, {batch});
  places_ = {context.constant(ops::host_view(counting(batch))), memory.take(dtype::int32, {batch})};
  output_ids_ = memory.take(dtype::int32, {batch, 1 + request.new_tokens});
}

by_stage<ops::work> captioner::passes_before_steps(std::int64_t images) const {
  return {[this, images] {
            vision_.encode(by_token(image_states_, images), pixels_.slice(0, 0, images));
          },
          [this, images] {
            qformer_.query(by_token(features_, images), by_token(image_states_, images));
          },
          [this, images] { encode_text(images); }, [this, images] { start_decoding(images); }};
}

void captioner::encode_text(std::int64_t images) const {
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  auto const out = encoded_.slice(0, 0, images);
  auto const x = context_->device.take(out.type, out.shape);
  auto const words = context_->device.take(out.type, {prompt_.size(), out.width()});
  auto const queries = features_.shape[1];
  ops.gather(words, text_encoder_.embedding(), prompt_);
  ops.copy(x.slice(1, 0, queries), images_first(by_token(features_, images)));
  ops.copy(x.slice(1, queries, prompt_.size()), images_first(for_each_image(words, images)));
  text_encoder_.encode_embedded(out.rows(), x.rows(), std::vector(images, out.shape[1]));
}

void captioner::start_decoding(std::int64_t images) const {
  static_assert(t5_decoder::start_token == 0);
  context_->ops.fill_bytes(latest_tokens_, 0);
  context_->ops.fill_bytes(places_.positions, 0);
  context_->ops.fill_bytes(output_ids_, 0xff);  // no_token
  text_decoder_.read_input(encoded_.slice(0, 0, images).rows());
}

void captioner::read_images(std::int64_t images) const {
  for (auto const& pass : passes_before_steps(images)) {
    pass();
  }
}

void captioner::step(std::int64_t images) const {
  ops::arena::scope const temporaries{context_->device};
  auto const states = context_->device.take(logits_.type, {images, encoded_.width()});
  auto const tokens = latest_tokens_.slice(0, 0, images);
  auto const logits = logits_.slice(0, 0, images);
  text_decoder_.forward(states, tokens, places_.slice(0, images));
  text_decoder_.lm_head(logits, states);
  context_->ops.argmax_sample(tokens, output_ids_, places_.slice(0, images), logits);
}

void captioner::capture_passes(std::int64_t images) {
  read_images(images);
  step(images);
  auto passes = passes_before_steps(images);
  for (auto& pass : passes) {
    pass = context_->ops.capture(pass);
  }
  captured_[images] = {passes, context_->ops.capture([this, images] { step(images); })};
}

captioned_batch captioner::caption(std::int64_t images) const {
  auto const& passes = captured_.at(images);
  auto const stages = passes.before_steps.size();
  auto const new_tokens = output_ids_.width() - 1;
  auto const laps_s = context_->ops.time_laps(stages + new_tokens, [&](std::size_t lap) {
    (lap < stages ? passes.before_steps.at(lap) : passes.step)();
  });

  captioned_batch made;
  for (std::size_t lap = 0; lap < laps_s.size(); ++lap) {
    made.stage_s.at(std::min(lap, stages - 1)) += laps_s[lap];
  }
  auto const output_ids = context_->integers_of(output_ids_);
  for (std::int64_t image = 0; image < images; ++image) {
    auto const first = output_ids.begin() + image * output_ids_.width() + 1;
    made.tokens.emplace_back(first, first + new_tokens);
  }
  return made;
}

by_stage<tensor> captioner::outputs(std::int64_t images) const {
  return {images_first(by_token(image_states_, images)), images_first(by_token(features_, images)),
          encoded_.slice(0, 0, images), logits_.slice(0, 0, images)};
}

void captioner::fill_outputs(unsigned char byte) const {
  for (auto const& output : {image_states_, features_, encoded_, logits_}) {
    context_->ops.fill_bytes(output, byte);
  }
}

tensor captioner::recompute(std::int64_t image, std::span<std::int32_t const> beginning) const {
  token_list tokens{t5_decoder::start_token};
  tokens.insert(tokens.end(), beginning.begin(), beginning.end());
  auto const rows = std::ssize(tokens);
  ops::require(rows < output_ids_.width(), "a caption is longer than its cache");
  auto const placed = [&](token_list const& list) {
    return context_->constant(ops::host_view(list));
  };
  auto const logits = context_->device.take(logits_.type, {1, logits_.width()});
  auto const states = context_->device.take(logits_.type, {rows, encoded_.width()});
  auto const ids = placed(tokens);
  text_decoder_.forward(
      states, ids,
      {placed(token_list(rows, static_cast<std::int32_t>(image))), placed(counting(rows))});
  text_decoder_.lm_head(logits, states.slice(0, rows - 1, 1));
  return logits;
}

}  // namespace perflane::models::blip2
