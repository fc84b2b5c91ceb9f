// The workload `text-generation`: prompts through a decoder, and greedy decoding with its cache.

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <optional>

#include <fmt/format.h>

#include "common/metrics.hpp"
#include "text/model_tokenizer.hpp"
#include "workloads/llm/loaded_decoder.hpp"
#include "workloads/llm/text_settings.hpp"

namespace perflane::bench {
namespace {

/// How much of the first prompt's answer a record keeps.
constexpr std::size_t sample_tokens = 128;

/// A percentile by nearest rank, so that it is a time that occurred.
double percentile(std::vector<double> values, double share) {
  auto const rank = std::ceil(share * static_cast<double>(values.size()));
  auto const place = values.begin() + static_cast<std::ptrdiff_t>(rank) - 1;
  std::ranges::nth_element(values, place);
  return *place;
}

class text_generation final : public workload {
 public:
  explicit text_generation(workload_config& config) : settings_{config} {}

  [[nodiscard]] description describe() const override {
    auto about = settings_.describe();
    about.metrics = metrics();
    if (settings_.backend.on_gpu() &&
        std::ssize(settings_.request.prompts) == settings_.request.batch) {
      about.samples = 15;  // Over a second in all, which a reading of energy needs.
    }
    if (settings_.tokenizer) {
      about.inputs["data"] = identity_of(settings_.request.prompts);
    }
    return about;
  }

  void set_up() override {
    loaded_.emplace(settings_, settings_.request.cache());
    generator_.emplace(loaded_->context, loaded_->model, settings_.request).capture_passes();
  }

  [[nodiscard]] output_check check() override {
    loaded_->backend->fill_bytes(generator_->logits(0), poison_byte);
    loaded_->poison_free_memory();
    first_batch_ = generator_->generate(0).tokens;
    auto const tokens = check_tokens(first_batch_);
    if (!loaded_->miniature.passed || !tokens.passed) {
      return combine({{"miniature", loaded_->miniature}, {"tokens", tokens}});
    }
    return combine(
        {{"miniature", loaded_->miniature},
         {"cache against recomputing",
          check_recomputation(loaded_->context, loaded_->model, settings_.request.prompts,
                              first_batch_, generator_->logits(0))}});
  }

  [[nodiscard]] sample run() override {
    std::vector<double> first_token_s;
    std::vector<double> token_s;
    double decoding_bytes = 0;
    generated_.clear();
    for (std::size_t i = 0; i < generator_->batches(); ++i) {
      auto batch = generator_->generate(i);
      first_token_s.push_back(batch.laps_s.front());
      token_s.insert(token_s.end(), batch.laps_s.begin() + 1, batch.laps_s.end());
      decoding_bytes += batch.decoding_bytes;
      std::ranges::move(batch.tokens, std::back_inserter(generated_));
    }
    double const decoding_s = std::reduce(token_s.begin(), token_s.end());
    double const time_s = std::reduce(first_token_s.begin(), first_token_s.end(), decoding_s);
    double const samples_per_s = static_cast<double>(generated_.size()) / time_s;
    return {
        time_s,
        {{"tokens_per_second", samples_per_s * static_cast<double>(settings_.request.new_tokens)},
         {"throughput", samples_per_s},
         {"first_token_p50_s", percentile(first_token_s, 0.5)},
         {"first_token_p99_s", percentile(first_token_s, 0.99)},
         {"token_p50_s", percentile(token_s, 0.5)},
         {"token_p99_s", percentile(token_s, 0.99)},
         {"decoding_gbps", decoding_bytes / decoding_s * 1e-9},
         {"peak_memory_gb", peak_device_bytes(loaded_->context) * 1e-9}}};
  }

  [[nodiscard]] output_check check_after_timing() override {
    auto verdict = check_tokens(generated_);
    if (verdict.passed &&
        !std::equal(first_batch_.begin(), first_batch_.end(), generated_.begin())) {
      return {false, "the first batch's tokens differ from those that were checked"};
    }
    return verdict;
  }

  [[nodiscard]] std::optional<std::uint64_t> digest() override {
    return digest_of_tokens(generated_);
  }

  [[nodiscard]] std::vector<std::string> plans() const override {
    return {loaded_->backend->plans()};
  }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    auto const& request = settings_.request;
    auto const [shortest, longest] =
        std::ranges::minmax_element(request.prompts, {}, &models::token_list::size);
    std::map<std::string, std::string> all{
        {"timing", settings_.timing_note()},
        {"prompts", fmt::format("{} of {} to {} {}tokens", request.prompts.size(), shortest->size(),
                                longest->size(), settings_.tokenizer ? "" : "stand-in ")},
        {"plan", loaded_->backend->plans()}};
    if (settings_.tokenizer && !first_batch_.empty()) {
      std::span const answer{first_batch_.front()};
      all["sample_text"] =
          settings_.tokenizer->decode(answer.first(std::min(answer.size(), sample_tokens)));
    }
    return all;
  }

 private:
  [[nodiscard]] std::vector<metric> metrics() const {
    std::vector all{model_rate_metric("tokens_per_second", "tokens/s", true),
                    model_rate_metric("throughput", "samples/s", false),
                    time_metric("first_token_p50_s", true),
                    time_metric("first_token_p99_s", false),
                    time_metric("token_p50_s", true),
                    time_metric("token_p99_s", false),
                    bandwidth_metric("decoding_gbps", false, settings_.backend.peak("dram")),
                    peak_memory_metric(true)};
    if (settings_.backend.on_gpu()) {
      all.push_back({.name = "tokens_per_wh",
                     .unit = "tokens/Wh",
                     .direction = better::higher,
                     .kind = metric_kind::efficiency,
                     .gated = false,
                     .per_watt_of = "tokens_per_second"});
    }
    return all;
  }

  text_settings settings_;
  std::optional<loaded_decoder> loaded_;
  std::optional<models::generator> generator_;
  std::vector<models::token_list> first_batch_;
  std::vector<models::token_list> generated_;
};

registration<text_generation> const text_generation_entry{"text-generation", "llm"};

}  // namespace
}  // namespace perflane::bench
