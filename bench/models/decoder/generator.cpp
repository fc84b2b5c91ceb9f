#include "models/decoder/generator.hpp"

#include <algorithm>
#include <set>

namespace perflane::models {
namespace {

using ops::tensor;

/// The inputs have this many lists for the prompts, and as many for the rows.
constexpr std::int64_t lists = 3;

/// A GPU compiles attention for each shape of a long run, which takes most of a second.
constexpr std::size_t max_run_shapes = 64;

/// The parts of `runs` in `count` rows from `first`, with rows counted from there.
std::vector<ops::token_run> runs_within(std::span<ops::token_run const> runs, std::int64_t first,
                                        std::int64_t count) {
  std::vector<ops::token_run> parts;
  for (auto const& run : runs) {
    auto const begin = std::max(run.first_row, first);
    auto const end = std::min(run.first_row + run.count, first + count);
    if (begin < end) {
      parts.push_back(
          {begin - first, end - begin, run.slot, run.first_position + begin - run.first_row});
    }
  }
  return parts;
}

}  // namespace

cache_size text_request::cache() const {
  return {.slots = std::min(batch, std::ssize(prompts)),
          .capacity =
              std::ssize(*std::ranges::max_element(prompts, {}, &token_list::size)) + new_tokens};
}

generator::generator(ops::context& context, decoder const& model, text_request request)
    : context_{&context}, model_{&model}, request_{std::move(request)} {
  ops::require(!request_.prompts.empty() && request_.batch > 0 && request_.new_tokens > 0,
               "there is nothing to generate");
  auto const [slots, capacity] = request_.cache();
  ops::require(slots <= model.slots() && capacity - 1 <= model.capacity(),
               "the cache is too small");
  std::int64_t most_inputs = 0;
  for (std::span<token_list const> left{request_.prompts}; !left.empty();) {
    batches_.push_back(pack(left.first(std::min(slots, std::ssize(left)))));
    left = left.subspan(batches_.back().prompts.size());
    most_inputs = std::max(most_inputs, batches_.back().inputs.size());
  }
  if (run_shapes() > max_run_shapes) {
    for (auto& batch : batches_) {
      batch.long_runs.clear();
    }
  }
  inputs_ = context.device.take(dtype::int32, {most_inputs});
  latest_tokens_ = context.device.take(dtype::int32, {slots});
  output_ids_ = context.device.take(dtype::int32, {slots, capacity});
  logits_ = context.device.take(model.type(), {slots, model.shape().vocab_size});
}

generator::prompt_batch generator::pack(std::span<token_list const> prompts) const {
  token_list own_slots;
  token_list last_positions;
  token_list last_rows;
  token_list tokens;
  token_list slots;
  token_list positions;
  run_list long_runs;
  for (auto const& prompt : prompts) {
    ops::require(std::ssize(prompt) > request_.cached_tokens, "a prompt has no token to read");
    own_slots.push_back(static_cast<std::int32_t>(own_slots.size()));
    auto position = static_cast<std::int32_t>(request_.cached_tokens);
    if (std::ssize(prompt) >= request_.long_prompt_tokens) {
      long_runs.push_back(
          {std::ssize(tokens), std::ssize(prompt) - position, own_slots.back(), position});
    }
    for (auto const token : std::span{prompt}.subspan(position)) {
      ops::require(token >= 0 && token < model_->shape().vocab_size,
                   "a token id is outside the vocabulary");
      tokens.push_back(token);
      slots.push_back(own_slots.back());
      positions.push_back(position++);
    }
    last_positions.push_back(positions.back());
    last_rows.push_back(static_cast<std::int32_t>(tokens.size() - 1));
  }
  auto const multiple = request_.row_multiple;
  auto const rows = (std::ssize(tokens) + multiple - 1) / multiple * multiple;
  tokens.resize(rows, 0);
  slots.resize(rows, ops::padding_slot);
  positions.resize(rows, 0);

  token_list all;
  for (auto const* const list :
       {&own_slots, &last_positions, &last_rows, &tokens, &slots, &positions}) {
    all.insert(all.end(), list->begin(), list->end());
  }
  auto const inputs = context_->host.take(dtype::int32, {std::ssize(all)});
  context_->ops.upload(inputs, ops::host_view(all));
  return {prompts, rows, inputs, long_runs};
}

/// How many lengths and first positions the long runs of all passes have between them.
std::size_t generator::run_shapes() const {
  std::set<std::pair<std::int64_t, std::int64_t>> shapes;
  for (auto const& batch : batches_) {
    for (std::int64_t first = 0; first < batch.rows; first += request_.prefill_rows) {
      for (auto const& run : runs_within(batch.long_runs, first, request_.prefill_rows)) {
        shapes.emplace(run.count, run.first_position);
      }
    }
  }
  return shapes.size();
}

ops::token_places generator::latest_places(prompt_batch const& batch) const {
  return {inputs_.slice(0, 0, batch.size()), inputs_.slice(0, batch.size(), batch.size())};
}

void generator::fetch_inputs(prompt_batch const& batch) const {
  context_->ops.fetch(inputs_.slice(0, 0, batch.inputs.size()), batch.inputs);
}

void generator::prefill(prompt_batch const& batch) const {
  auto& memory = context_->device;
  ops::arena::scope const temporaries{memory};
  auto const states = memory.take(model_->type(), {batch.rows, model_->shape().hidden_size});
  auto const last_states = memory.take(model_->type(), {batch.size(), states.width()});
  auto const by_row = inputs_.slice(0, lists * batch.size(), lists * batch.rows).split_width(lists);
  for (std::int64_t first = 0; first < batch.rows; first += request_.prefill_rows) {
    auto const count = std::min(request_.prefill_rows, batch.rows - first);
    auto const part = by_row.slice(1, first, count);
    auto const runs = runs_within(batch.long_runs, first, count);
    model_->forward(
        states.slice(0, first, count), part[0],
        {.slots = part[1], .positions = part[2], .is_prefill = true, .long_runs = runs});
  }
  context_->ops.gather(last_states, states, inputs_.slice(0, 2 * batch.size(), batch.size()));
  sample_tokens(batch, last_states);
  context_->ops.fill_bytes(model_->expert_visits(), 0);  // From here on, those of decoding.
}

void generator::sample_tokens(prompt_batch const& batch, tensor const& states) const {
  auto const logits = logits_.slice(0, 0, batch.size());
  model_->lm_head(logits, states);
  context_->ops.argmax_sample(latest_tokens_.slice(0, 0, batch.size()), output_ids_,
                              latest_places(batch), logits);
}

void generator::read_prompts(std::size_t batch) const {
  fetch_inputs(batches_.at(batch));
  prefill(batches_.at(batch));
}

void generator::step(std::size_t batch) const {
  auto const& own = batches_.at(batch);
  ops::arena::scope const temporaries{context_->device};
  auto const states =
      context_->device.take(model_->type(), {own.size(), model_->shape().hidden_size});
  model_->forward(states, latest_tokens_.slice(0, 0, own.size()), latest_places(own));
  sample_tokens(own, states);
}

tensor generator::logits(std::size_t batch) const {
  return logits_.slice(0, 0, batches_.at(batch).size());
}

void generator::capture_passes() {
  for (std::size_t i = 0; i < batches_.size(); ++i) {
    auto const& batch = batches_[i];
    if (prefills_.contains(batch.extent())) {
      continue;
    }
    read_prompts(i);
    prefills_[batch.extent()] = context_->ops.capture([this, &batch] { prefill(batch); });
    if (request_.new_tokens > 1 && !steps_.contains(batch.size())) {
      step(i);
      steps_[batch.size()] = context_->ops.capture([this, i] { step(i); });
    }
  }
}

generated_batch generator::generate(std::size_t batch) {
  auto const& own = batches_.at(batch);
  context_->ops.fill_bytes(output_ids_, 0xff);  // no_token
  generated_batch made;
  made.laps_s = context_->ops.time_laps(request_.new_tokens, [&](std::size_t lap) {
    if (lap == 0) {
      fetch_inputs(own);
    }
    (lap == 0 ? prefills_.at(own.extent()) : steps_.at(own.size()))();
  });

  auto const output_ids = context_->integers_of(output_ids_);
  auto const steps = request_.new_tokens - 1;
  auto bytes = steps * model_->shared_bytes() +
               context_->integers_of(model_->expert_visits()).front() * model_->expert_bytes();
  for (std::int64_t slot = 0; slot < own.size(); ++slot) {
    auto const length = std::ssize(own.prompts[slot]);
    auto const first = output_ids.begin() + slot * output_ids_.width() + length;
    made.tokens.emplace_back(first, first + request_.new_tokens);
    for (std::int64_t step = 1; step <= steps; ++step) {
      bytes += model_->attended_bytes(length + step);
    }
  }
  made.decoding_bytes = static_cast<double>(bytes);
  return made;
}

}  // namespace perflane::models
