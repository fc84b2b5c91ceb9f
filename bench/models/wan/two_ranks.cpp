#include "models/wan/two_ranks.hpp"

#include "ops/dry/dry_backend.hpp"

namespace perflane::models::wan {

two_rank_denoiser::two_rank_denoiser(pipeline const& first, ops::context& second,
                                     comm::transport& between, checkpoint const& model,
                                     generation const& request)
    : between_{&between}, first_{&first.denoising()} {
  between.on_rank(1, [&] { second_.emplace(second, model.shape.dit, *model.dit, request); });
  auto const like = [&](ops::tensor const& x) { return second.device.take(x.type, x.shape); };
  data_[0] = first.denoising_data();
  data_[1] = {like(first.noise()), like(first.texts()), like(first.latent())};
}

void two_rank_denoiser::denoise() const { on_both(&denoiser::denoise); }

void two_rank_denoiser::first_pass() const { on_both(&denoiser::first_pass); }

void two_rank_denoiser::on_both(stage work) const {
  comm::run_ranks(*between_, [&](comm::rank& rank) {
    bool const leads = rank.index() == 0;
    auto const& data = data_.at(rank.index());
    for (auto const& input : {data.noise, data.texts}) {
      leads ? rank.send_recv({}, input) : rank.send_recv(input, {});
    }
    std::invoke(work, leads ? *first_ : *second_, data, &rank);
  });
}

comm::per_rank<ops::memory_plan> memory_of_two_ranks(checkpoint const& model,
                                                     generation const& request) {
  ops::dry_backend dry;
  comm::dry_transport nowhere;
  ops::context first{dry, ops::dry_backend::unlimited};
  ops::context second{dry, ops::dry_backend::unlimited};
  pipeline const alone{first, model, request};
  for (auto const& stage : alone.stages()) {
    stage();
  }
  two_rank_denoiser{alone, second, nowhere, model, request}.denoise();
  return {first.peak(), second.peak()};
}

}  // namespace perflane::models::wan
