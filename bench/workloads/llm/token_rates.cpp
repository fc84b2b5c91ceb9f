// The workload `token-rates`: llama-bench's two tests, of the prefill and of generation, each on
// top of a context that is already in the cache.

#include <algorithm>
#include <numeric>
#include <optional>

#include <fmt/format.h>

#include "common/metrics.hpp"
#include "workloads/llm/loaded_decoder.hpp"

namespace perflane::bench {
namespace {

/// llama-bench's -d, -p and -n. Either test is left out if it has no tokens.
struct test_lengths {
  std::int64_t depth = 0;
  std::int64_t prompt_tokens = 0;
  std::int64_t new_tokens = 0;

  [[nodiscard]] std::string prefill_name() const { return fmt::format("pp{}", prompt_tokens); }
  [[nodiscard]] std::string generation_name() const { return fmt::format("tg{}", new_tokens); }

  /// Generation reads one token before its steps.
  [[nodiscard]] models::cache_size cache() const {
    return {1, depth + std::max(prompt_tokens, new_tokens + 1)};
  }
};

test_lengths read_lengths(settings& params) {
  test_lengths const lengths{params.integer("depth", 0, {0, max_text_tokens}),
                             params.integer("prompt_tokens", 2048, {0, max_text_tokens}),
                             params.integer("new_tokens", 128, {0, max_text_tokens})};
  if (lengths.prompt_tokens == 0 && lengths.new_tokens == 0) {
    params.reject("new_tokens",
                  "is 0, and so is \"prompt_tokens\"; give one of them tokens to time");
  }
  return lengths;
}

/// The context and the two tests. All three read the start of one seeded text into one slot.
class token_tests {
 public:
  token_tests(ops::context& context, models::decoder const& model, test_lengths lengths)
      : context_{&context}, model_{&model}, lengths_{lengths} {
    auto const request = [&](std::int64_t cached, std::int64_t read, std::int64_t sampled) {
      return models::text_request{.prompts = {text(cached + read)},
                                  .new_tokens = sampled,
                                  .row_multiple = 1,
                                  .cached_tokens = cached};
    };
    if (lengths.depth > 0) {
      depth_.emplace(context, model, request(0, lengths.depth, 1)).read_prompts(0);
    }
    if (lengths.prompt_tokens > 0) {
      prefill_.emplace(context, model, request(lengths.depth, lengths.prompt_tokens, 1))
          .capture_passes();
    }
    if (lengths.new_tokens > 0) {
      generation_.emplace(context, model, request(lengths.depth, 1, lengths.new_tokens + 1))
          .capture_passes();
    }
  }

  /// Times the tests, and keeps what each sampled.
  [[nodiscard]] sample run() {
    sample taken;
    sampled_.clear();
    if (prefill_) {
      auto const read = prefill_->generate(0);
      sampled_.push_back(read.tokens.front());
      taken.time_s = read.laps_s.front();
      taken.metrics[lengths_.prefill_name()] =
          static_cast<double>(lengths_.prompt_tokens) / taken.time_s;
    }
    if (generation_) {
      auto const written = generation_->generate(0);
      sampled_.push_back(written.tokens.front());
      double const steps_s = std::reduce(written.laps_s.begin() + 1, written.laps_s.end());
      taken.time_s += steps_s;
      taken.metrics[lengths_.generation_name()] =
          static_cast<double>(lengths_.new_tokens) / steps_s;
      taken.metrics["decoding_gbps"] = written.decoding_bytes / steps_s * 1e-9;
    }
    return taken;
  }

  [[nodiscard]] std::vector<models::token_list> const& sampled() const noexcept { return sampled_; }

  void poison_logits() const {
    for (auto const* const test : {&prefill_, &generation_}) {
      if (*test) {
        context_->ops.fill_bytes((*test)->logits(0), poison_byte);
      }
    }
  }

  /// Compares each test's last logits with a prefill of the whole text, in other parts than its
  /// own.
  [[nodiscard]] std::vector<named_check> check_by_recomputing() const {
    auto const check = [&](models::generator const& test, std::int64_t read,
                           models::token_list const& sampled) {
      auto const length = lengths_.depth + read;
      auto const rows =
          std::min((length + std::ssize(sampled)) / 2, models::default_prefill_rows * 3 / 4);
      return check_recomputation(*context_, *model_, std::array{text(length)}, {&sampled, 1},
                                 test.logits(0), rows);
    };
    std::vector<named_check> checks;
    if (prefill_) {
      checks.push_back({"prefill against recomputing",
                        check(*prefill_, lengths_.prompt_tokens, sampled_.front())});
    }
    if (generation_) {
      checks.push_back({"cache against recomputing", check(*generation_, 1, sampled_.back())});
    }
    if (depth_) {  // Those have overwritten the context, and may have rounded it differently.
      depth_->read_prompts(0);
    }
    return checks;
  }

 private:
  [[nodiscard]] models::token_list text(std::int64_t length) const {
    return seeded_prompt(0, length, model_->shape().vocab_size);
  }

  ops::context* context_;
  models::decoder const* model_;
  test_lengths lengths_;
  std::optional<models::generator> depth_;
  std::optional<models::generator> prefill_;
  std::optional<models::generator> generation_;
  std::vector<models::token_list> sampled_;
};

class token_rates final : public workload {
 public:
  explicit token_rates(workload_config& config)
      : settings_{config, "qwen3-8b"}, lengths_{read_lengths(config.params)} {
    auto const length = lengths_.cache().capacity;
    char const* const longer =
        lengths_.prompt_tokens > lengths_.new_tokens ? "prompt_tokens" : "new_tokens";
    settings_.fit_length(length, config.params, lengths_.depth > length / 2 ? "depth" : longer,
                         fmt::format("makes a text of {} tokens", length), "write fewer");
    settings_.plan_memory(config.params, lengths_.cache(),
                          [&](ops::context& context, models::decoder const& model) {
                            token_tests const rehearsal{context, model, lengths_};
                          });
  }

  [[nodiscard]] description describe() const override {
    auto about = settings_.describe();
    if (lengths_.prompt_tokens > 0) {
      about.metrics.push_back(model_rate_metric(lengths_.prefill_name(), "tokens/s", true));
    }
    if (lengths_.new_tokens > 0) {
      about.metrics.push_back(model_rate_metric(lengths_.generation_name(), "tokens/s", true));
      about.metrics.push_back(
          bandwidth_metric("decoding_gbps", false, settings_.backend.peak("dram")));
    }
    about.metrics.push_back(peak_memory_metric(true));
    about.samples = 5;  // As llama-bench takes.
    return about;
  }

  void set_up() override {
    loaded_.emplace(settings_, lengths_.cache());
    tests_.emplace(loaded_->context, loaded_->model, lengths_);
  }

  [[nodiscard]] output_check check() override {
    tests_->poison_logits();
    loaded_->poison_free_memory();
    std::ignore = tests_->run();
    checked_ = tests_->sampled();
    auto const tokens = check_tokens(checked_, "test");
    if (!loaded_->miniature.passed || !tokens.passed) {
      return combine({{"miniature", loaded_->miniature}, {"tokens", tokens}});
    }
    auto checks = tests_->check_by_recomputing();
    checks.insert(checks.begin(), {"miniature", loaded_->miniature});
    return combine(checks);
  }

  [[nodiscard]] sample run() override {
    auto taken = tests_->run();
    timed_ = tests_->sampled();
    taken.metrics["peak_memory_gb"] = peak_device_bytes(loaded_->context) * 1e-9;
    return taken;
  }

  [[nodiscard]] output_check check_after_timing() override {
    auto verdict = check_tokens(timed_, "test");
    if (verdict.passed && timed_ != checked_) {
      return {false, "the tokens differ from those that were checked"};
    }
    return verdict;
  }

  [[nodiscard]] std::optional<std::uint64_t> digest() override { return digest_of_tokens(timed_); }

  [[nodiscard]] std::vector<std::string> plans() const override {
    return {loaded_->backend->plans()};
  }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return {{"timing", settings_.timing_note()}, {"plan", loaded_->backend->plans()}};
  }

 private:
  decoder_settings settings_;
  test_lengths lengths_;
  std::optional<loaded_decoder> loaded_;
  std::optional<token_tests> tests_;
  std::vector<models::token_list> checked_;
  std::vector<models::token_list> timed_;
};

registration<token_rates> const token_rates_entry{"token-rates", "llm"};

}  // namespace
}  // namespace perflane::bench
