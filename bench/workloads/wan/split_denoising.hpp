#pragma once

#include "models/wan/two_ranks.hpp"
#include "workloads/wan/rank_backends.hpp"

namespace perflane::bench {

/// The second rank of a video: its memory, the denoising that it shares, and the checks on that.
class split_denoising {
 public:
  /// `first` runs on the first of the `ranks`, in `first_context`; all three must outlive this.
  split_denoising(rank_backends const& ranks, ops::context& first_context,
                  models::wan::pipeline const& first, ops::memory_plan second_memory,
                  models::wan::checkpoint const& model, models::wan::generation const& request);

  void denoise() const { both_->denoise(); }

  /// Compares a pass of the DiT on two ranks with the same on one. The first rank's texts must be
  /// encoded.
  [[nodiscard]] output_check check_first_pass(double limit) const;

  /// Passes when the latents, which each rank steps for itself, are equal to the bit.
  [[nodiscard]] output_check check_ranks_agree() const;

  void poison_second_rank() const;

  [[nodiscard]] ops::context const& second_context() const { return *second_; }

 private:
  comm::transport* between_;
  ops::context* first_context_;
  models::wan::pipeline const* first_;
  std::optional<ops::context> second_;
  std::optional<models::wan::two_rank_denoiser> both_;
};

}  // namespace perflane::bench
