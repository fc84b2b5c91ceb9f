#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "models/decoder/decoder.hpp"
#include "models/token_list.hpp"

namespace perflane::models {

inline constexpr std::int64_t default_prefill_rows = 2048;

struct text_request {
  std::vector<token_list> prompts;
  std::int64_t batch = 1;
  /// Tokens to generate for every prompt: an end of text does not stop it.
  std::int64_t new_tokens = 1;
  /// The most rows in one pass of a prefill, which bounds the activations.
  std::int64_t prefill_rows = default_prefill_rows;
  /// A prefill's rows are rounded up to a multiple of this, so that few shapes need a plan and a
  /// graph.
  std::int64_t row_multiple = 64;
  /// The first tokens of each prompt, which the cache already holds and the prefill leaves out.
  std::int64_t cached_tokens = 0;
  /// The prefill of a prompt this long gets attention that is planned for its very length, unless
  /// the request would need too many such plans.
  std::int64_t long_prompt_tokens = 1024;

  /// A KV cache with a place for every token of a batch. The last new token never takes its own.
  [[nodiscard]] cache_size cache() const;
};

struct generated_batch {
  std::vector<token_list> tokens;  ///< Each prompt's new tokens.
  std::vector<double> laps_s;      ///< The time to the first token, then to each one after it.
  double decoding_bytes = 0.0;     ///< The bytes that the steps after the prefill had to read.
};

/// Greedy decoding of prompts, a batch at a time. A batch's prompts lie end to end, so that a short
/// one costs no padding to the longest.
class generator {
 public:
  /// The model must outlive the generator, and its cache hold all of a batch but the last new
  /// tokens.
  generator(ops::context& context, decoder const& model, text_request request);
  generator(generator const&) = delete;
  generator& operator=(generator const&) = delete;
  ~generator() = default;

  [[nodiscard]] std::size_t batches() const noexcept { return batches_.size(); }

  /// Runs each pass that a batch needs once, which plans its operators, and captures it.
  void capture_passes();

  /// Generates and times all the new tokens of one batch. capture_passes must come first.
  [[nodiscard]] generated_batch generate(std::size_t batch);

  /// Queues a batch's prefill, which samples the first new token of each prompt.
  void read_prompts(std::size_t batch) const;
  /// Queues one step of decoding, which samples the next token of each prompt.
  void step(std::size_t batch) const;

  /// The logits that the latest tokens were sampled from, [prompts, vocab_size].
  [[nodiscard]] ops::tensor logits(std::size_t batch) const;

 private:
  using run_list = std::vector<ops::token_run>;
  /// All that a prefill's operators depend on: its prompts, its rows and its long runs.
  using prefill_extent = std::tuple<std::int64_t, std::int64_t, run_list>;

  struct prompt_batch {
    std::span<token_list const> prompts;
    std::int64_t rows = 0;  // of the prefill, with padding
    ops::tensor inputs;     // in host placement, as `inputs_` takes them
    run_list long_runs;

    [[nodiscard]] std::int64_t size() const { return std::ssize(prompts); }
    [[nodiscard]] prefill_extent extent() const { return {size(), rows, long_runs}; }
  };

  [[nodiscard]] prompt_batch pack(std::span<token_list const> prompts) const;
  [[nodiscard]] std::size_t run_shapes() const;
  [[nodiscard]] ops::token_places latest_places(prompt_batch const& batch) const;
  void fetch_inputs(prompt_batch const& batch) const;
  void prefill(prompt_batch const& batch) const;
  void sample_tokens(prompt_batch const& batch, ops::tensor const& states) const;

  ops::context* context_;
  decoder const* model_;
  text_request request_;
  std::vector<prompt_batch> batches_;
  // For each prompt its slot, its latest position and its last row; then for each row of the
  // prefill its token, its slot and its position.
  ops::tensor inputs_;
  ops::tensor latest_tokens_;
  ops::tensor output_ids_;
  ops::tensor logits_;
  std::map<prefill_extent, ops::work> prefills_;
  std::map<std::int64_t, ops::work> steps_;  // by size
};

}  // namespace perflane::models
