#include "workloads/caption/checks.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <perflane/checks.hpp>

#include "models/tokens.hpp"
#include "ops/dry/dry_backend.hpp"
#include "ops/reference/reference_backend.hpp"
#include "workloads/caption/images.hpp"

namespace perflane::bench {
namespace {

using models::token_list;
using models::blip2::by_stage;
using models::blip2::caption_request;
using models::blip2::captioner;
using models::blip2::model_shape;

constexpr double fp32_limit = 1e-4;
/// The miniature's error limit: its eight layers round to BF16 some eighty times, each by up to
/// 2^-9.
constexpr double miniature_limit = 0.03;
/// The error limit between two passes, each of which rounds some hundred times, in its own order.
constexpr double recomputed_limit = 0.1;

/// Combines the checks of all stages into one.
template <typename Check>
output_check check_stages(Check const& check_stage) {
  auto const named = [&](std::size_t stage) {
    return named_check{caption_stages.at(stage), check_stage(stage)};
  };
  return combine({named(0), named(1), named(2), named(3)});
}

std::vector<float> recomputed_logits(ops::context& context, captioner const& model,
                                     std::int64_t image, std::span<std::int32_t const> beginning) {
  ops::arena::scope const temporaries{context.device};
  return context.values_of(model.recompute(image, beginning));
}

}  // namespace

ops::memory_plan plan_checked_captions(model_shape const& shape,
                                       models::weight_source const& weights, dtype type,
                                       caption_request const& request) {
  ops::dry_backend counter;
  ops::context context{counter, ops::dry_backend::unlimited};
  captioner const model{context, shape, weights, type, request};
  model.read_images(request.batch);
  model.step(request.batch);
  std::ignore = model.recompute(0, token_list(request.new_tokens - 1));
  return context.peak();
}

output_check check_miniature_captions(ops::backend& device, model_shape const& shape, dtype type) {
  auto const small = miniature_of(shape);
  caption_request const request{
      .prompt = seeded_prompt(0, 2, small.language.vocab_size), .batch = 3, .new_tokens = 4};
  models::seeded_weights const weights;
  auto const memory = plan_checked_captions(small, weights, dtype::fp32, request);

  ops::context actual{device, memory};
  device.fill_bytes(actual.device.unused(), poison_byte);
  captioner const fast{actual, small, weights, type, request};
  fill_images(device, fast.pixels(), 0);
  fast.read_images(request.batch);
  auto const outputs = fast.outputs(request.batch);
  std::vector<std::vector<float>> logits;  // By step, then by image.
  for (std::int64_t step = 0; step < request.new_tokens; ++step) {
    fast.step(request.batch);
    for (std::int64_t image = 0; image < request.batch; ++image) {
      logits.push_back(actual.values_of(outputs.back()[image]));
    }
  }

  ops::reference_backend reference;
  ops::context expected{reference, memory};
  captioner const slow{expected, small, weights, dtype::fp32, request};
  by_stage<ops::row_errors> errors;
  for (std::int64_t image = 0; image < request.batch; ++image) {
    fill_images(reference, slow.pixels().slice(0, 0, 1), image);
    slow.read_images(1);
    for (std::size_t stage = 0; stage + 1 < errors.size(); ++stage) {
      errors.at(stage).add(actual.values_of(outputs.at(stage)[image]),
                           expected.values_of(slow.outputs(1).at(stage)));
    }
    token_list caption;
    for (std::int64_t step = 0; step < request.new_tokens; ++step) {
      auto const& own = logits[step * request.batch + image];
      errors.back().add(own, recomputed_logits(expected, slow, 0, caption));
      // If the device chose another token than this, its next logits will not match.
      caption.push_back(static_cast<std::int32_t>(std::ranges::max_element(own) - own.begin()));
    }
  }
  return check_stages([&](std::size_t stage) {
    return errors.at(stage).check(type == dtype::fp32 ? fp32_limit : miniature_limit);
  });
}

output_check check_recomputed_captions(ops::context& context, captioner const& model,
                                       std::span<token_list const> captions) {
  auto const logits = model.outputs(std::ssize(captions)).back();
  ops::row_errors errors;
  for (auto const image : std::set<std::int64_t>{0, std::ssize(captions) - 1}) {
    std::span const caption{captions[image]};
    errors.add(context.values_of(logits[image]),
               recomputed_logits(context, model, image, caption.first(caption.size() - 1)));
  }
  return errors.check(logits.type == dtype::fp32 ? fp32_limit : recomputed_limit);
}

stage_digests::stage_digests(ops::context const& context, by_stage<ops::tensor> const& outputs) {
  for (auto const& output : outputs) {
    digests_.emplace_back(context, output);
  }
}

output_check stage_digests::check_repeats(stage_digests const& earlier) const {
  return check_stages(
      [&](std::size_t stage) { return digests_[stage].check_repeats(earlier.digests_[stage]); });
}

std::uint64_t stage_digests::hash() const {
  std::uint64_t sum = 0;
  for (auto const& digest : digests_) {
    sum += digest.hash();
  }
  return sum;
}

}  // namespace perflane::bench
