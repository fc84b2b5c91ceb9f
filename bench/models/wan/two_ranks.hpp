#pragma once

#include <optional>

#include "models/wan/pipeline.hpp"

namespace perflane::models::wan {

/// A pipeline's denoising, shared with a second rank. That one holds only the DiT, and is sent the
/// noise and the texts. The pipeline can still denoise alone, with the same weights.
class two_rank_denoiser {
 public:
  /// `first` must have been made from the same model and request. It, `second` and `between` must
  /// outlive this object.
  two_rank_denoiser(pipeline const& first, ops::context& second, comm::transport& between,
                    checkpoint const& model, generation const& request);

  // Each queues the denoiser's function of that name on both ranks.
  void denoise() const;
  void first_pass() const;

  [[nodiscard]] denoising_tensors const& second_tensors() const noexcept { return data_[1]; }

 private:
  using stage = void (denoiser::*)(denoising_tensors const&, comm::rank*) const;
  void on_both(stage work) const;

  comm::transport* between_;
  denoiser const* first_;
  std::optional<denoiser> second_;
  comm::per_rank<denoising_tensors> data_;
};

/// The memory that each rank needs, from a dry pass. The first rank's has room for all of its
/// pipeline's own stages too.
[[nodiscard]] comm::per_rank<ops::memory_plan> memory_of_two_ranks(checkpoint const& model,
                                                                   generation const& request);

}  // namespace perflane::models::wan
