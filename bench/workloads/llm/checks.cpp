#include "workloads/llm/checks.hpp"

#include <algorithm>
#include <set>

#include <perflane/checks.hpp>

#include "ops/agreement.hpp"
#include "ops/reference/reference_backend.hpp"
#include "workloads/llm/prompts.hpp"

namespace perflane::bench {
namespace {

using models::token_list;

constexpr double fp32_limit = 1e-4;
/// The miniature's error limit: its two layers round to BF16 some twenty times, each by up to 2^-9.
constexpr double miniature_limit = 0.03;
// In PyTorch, narrow models of the full depth err by up to 0.03 in BF16, and by 0.5 or more with
// another prompt in the cache. With experts it is 0.3 and 1.2, since rounding changes a token's
// route wherever two of them nearly tie.
constexpr double recomputed_limit = 0.1;
constexpr double recomputed_with_experts_limit = 0.7;

constexpr ops::memory_plan miniature_memory{.device_bytes = std::size_t{128} << 20U,
                                            .host_bytes = std::size_t{1} << 20U};

/// The first two prompts cross the end of a pass, which has too many rows for the kernels of
/// decoding, and give two blocks of attention some keys. The others have one token, and fill the
/// last batch.
models::text_request miniature_request(std::int64_t batch, std::int64_t capacity,
                                       std::int64_t vocab_size) {
  models::text_request request{.batch = batch, .new_tokens = 4, .prefill_rows = 48};
  if (capacity >= request.long_prompt_tokens) {
    request.long_prompt_tokens = request.prefill_rows;
  }
  for (auto const length : {5, 83}) {
    request.prompts.push_back(seeded_prompt(length, length, vocab_size));
  }
  while (request.prompts.size() < 3 || std::ssize(request.prompts) % batch != 0) {
    request.prompts.push_back(seeded_prompt(std::ssize(request.prompts), 1, vocab_size));
  }
  return request;
}

/// Calls `read` on the logits after `text`, from a prefill with an empty cache.
template <typename Read>
void with_recomputed(ops::context& context, models::decoder const& model, token_list text,
                     std::int64_t prefill_rows, Read const& read) {
  ops::arena::scope const on_device{context.device};
  ops::arena::scope const on_host{context.host};
  models::generator const once{
      context, model, {.prompts = {std::move(text)}, .prefill_rows = prefill_rows}};
  once.read_prompts(0);
  read(once.logits(0));
}

std::vector<float> recompute(ops::context& context, models::decoder const& model, token_list prompt,
                             std::span<std::int32_t const> continuation,
                             std::int64_t prefill_rows) {
  prompt.insert(prompt.end(), continuation.begin(), continuation.end());
  std::vector<float> logits;
  with_recomputed(context, model, std::move(prompt), prefill_rows,
                  [&](ops::tensor const& x) { logits = context.values_of(x); });
  return logits;
}

/// Adds the errors of the first two prompts and the last one, at every step.
void add_errors(ops::row_errors& errors, ops::backend& device, models::decoder_shape const& small,
                models::weight_types types, models::cache_size like) {
  auto const batch = like.slots;
  auto const request = miniature_request(batch, like.capacity, small.vocab_size);
  models::seeded_weights const weights;
  ops::reference_backend reference;
  ops::context expected{reference, miniature_memory};
  models::decoder const slow{
      expected, small, weights, {dtype::fp32, types.dense, types.experts}, request.cache()};
  ops::context actual{device, miniature_memory};
  device.fill_bytes(actual.device.unused(), poison_byte);
  models::decoder const model{
      actual,
      small,
      weights,
      types,
      {batch, std::clamp(like.capacity, request.cache().capacity, small.max_positions)}};
  models::generator const fast{actual, model, request};

  for (auto const i : {std::int64_t{0}, std::int64_t{1}, std::ssize(request.prompts) - 1}) {
    auto text = request.prompts[i];
    for (std::int64_t step = 0; step < request.new_tokens; ++step) {
      step == 0 ? fast.read_prompts(i / batch) : fast.step(i / batch);
      auto const logits = actual.values_of(fast.logits(i / batch)[i % batch]);
      errors.add(logits, recompute(expected, slow, text, {}, models::default_prefill_rows));
      // If the device chose another token than this, its next logits will not match.
      text.push_back(static_cast<std::int32_t>(std::ranges::max_element(logits) - logits.begin()));
    }
  }
}

}  // namespace

output_check check_miniature(ops::backend& device, models::decoder_shape const& shape,
                             models::weight_types types, models::cache_size real) {
  auto const batch = real.slots;
  auto small = models::miniature_of(shape);
  small.max_positions = 320;  // A cache this long has its keys split.
  if (!small.windows.empty()) {
    small.windows.front() = 19;  // The longest prompt outgrows it.
  }
  // A step's rows choose the kernels of its products, and all their KV heads that of attention.
  constexpr std::int64_t max_rows = 33;
  ops::row_errors errors;
  for (auto const rows :
       std::set{std::min(batch, max_rows),
                std::clamp<std::int64_t>(batch * shape.num_kv_heads / small.num_kv_heads, 1,
                                         max_rows)}) {
    add_errors(errors, device, small, types, {rows, real.capacity});
  }
  bool const rounds = types.type != dtype::fp32;
  // Rounding can change a route.
  return errors.check(rounds ? miniature_limit : fp32_limit,
                      rounds && shape.num_experts > 0 ? 0.25 : 0.0);
}

output_check check_recomputation(ops::context& context, models::decoder const& model,
                                 std::span<token_list const> prompts,
                                 std::span<token_list const> generated, ops::tensor const& logits,
                                 std::int64_t prefill_rows) {
  ops::row_errors errors;
  for (auto const i : std::set<std::size_t>{0, generated.size() - 1}) {
    auto const before_last = std::span{generated[i]}.first(generated[i].size() - 1);
    errors.add(context.values_of(logits[static_cast<std::int64_t>(i)]),
               recompute(context, model, prompts[i], before_last, prefill_rows));
  }
  double const rounded_limit =
      model.shape().num_experts > 0 ? recomputed_with_experts_limit : recomputed_limit;
  return errors.check(model.type() == dtype::fp32 ? fp32_limit : rounded_limit);
}

void plan_recomputation(ops::context& context, models::decoder const& model) {
  with_recomputed(context, model, token_list(model.capacity()), models::default_prefill_rows,
                  [](ops::tensor const&) {});
}

}  // namespace perflane::bench
