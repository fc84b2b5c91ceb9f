#include "workloads/wan/split_denoising.hpp"

#include <perflane/checks.hpp>

#include "ops/agreement.hpp"

namespace perflane::bench {

split_denoising::split_denoising(rank_backends const& ranks, ops::context& first_context,
                                 models::wan::pipeline const& first, ops::memory_plan second_memory,
                                 models::wan::checkpoint const& model,
                                 models::wan::generation const& request)
    : between_{ranks.between.get()}, first_context_{&first_context}, first_{&first} {
  between_->on_rank(1, [&] { second_.emplace(*ranks.of_rank[1], second_memory); });
  both_.emplace(first, *second_, *between_, model, request);
  poison_second_rank();
}

output_check split_denoising::check_first_pass(double limit) const {
  auto const velocity_after = [&](ops::work const& pass) {
    // Otherwise a rank that received nothing could find the other pass's values still there.
    for (auto const& scratch : {first_->latent(), first_context_->device.unused()}) {
      first_context_->ops.fill_bytes(scratch, poison_byte);
    }
    pass();
    return first_context_->values_of(first_->latent());
  };
  auto const alone =
      velocity_after([&] { first_->denoising().first_pass(first_->denoising_data()); });
  return ops::check_against_reference(velocity_after([&] { both_->first_pass(); }), alone, limit);
}

output_check split_denoising::check_ranks_agree() const {
  std::vector<float> seconds;
  between_->on_rank(1, [&] { seconds = second_->values_of(both_->second_tensors().latent); });
  bool const equal = seconds == first_context_->values_of(first_->latent());
  return {equal, equal ? "their latents are equal" : "their latents differ, or are not finite"};
}

void split_denoising::poison_second_rank() const {
  auto const& data = both_->second_tensors();
  between_->on_rank(1, [&] {
    for (auto const& written : {data.noise, data.texts, data.latent, second_->device.unused()}) {
      second_->ops.fill_bytes(written, poison_byte);
    }
  });
}

}  // namespace perflane::bench
