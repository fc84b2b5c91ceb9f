#include "models/wan/scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace perflane::models::wan {

std::vector<double> flow_sigmas(int steps, double shift) {
  auto const shifted = [&](double sigma) { return shift * sigma / (1 + (shift - 1) * sigma); };
  std::vector<double> sigmas(steps + 1);
  for (int i = 0; i < steps; ++i) {
    // FastVideo shifts the highest level twice; Wan's own code starts from 0.999.
    sigmas[i] = shifted(shifted(0.999) * (1 - static_cast<double>(i) / steps));
  }
  return sigmas;
}

std::vector<int> timesteps_of(std::vector<double> const& sigmas) {
  std::vector<int> timesteps(sigmas.size() - 1);
  std::transform(sigmas.begin(), sigmas.end() - 1, timesteps.begin(),
                 [](double sigma) { return static_cast<int>(1000 * sigma); });
  return timesteps;
}

unipc::unipc(ops::context& context, std::vector<double> sigmas, ops::dims const& latent)
    : ops_{&context.ops},
      sigmas_{std::move(sigmas)},
      corrected_{context.device.take(dtype::fp32, latent)} {
  for (auto& estimate : clean_) {
    estimate = context.device.take(dtype::fp32, latent);
  }
}

double unipc::lambda(int index) const { return std::log((1 - sigmas_[index]) / sigmas_[index]); }

void unipc::step(int index, ops::tensor const& x, std::vector<ops::weighted> velocity) const {
  for (auto& term : velocity) {
    term.weight *= -sigmas_[index];
  }
  velocity.push_back({1.0, x});
  ops_->weighted_sum(clean(index), velocity);

  if (index + 2 == std::ssize(sigmas_)) {
    ops_->copy(x, clean(index));  // No noise is left after the last step.
    return;
  }
  if (index == 0) {
    ops_->copy(corrected_, x);
  } else {
    correct(index);
  }
  predict(index, x);
}

/// Redoes the previous step now that its end's estimate is known, at that step's order.
void unipc::correct(int index) const {
  double const h = lambda(index) - lambda(index - 1);
  double const p = std::expm1(-h);
  double newer = 0.5;  // weight of clean(index) - clean(index - 1)
  double older = 0.0;  // weight of clean(index - 2) - clean(index - 1)
  if (index >= 2) {
    double const r = (lambda(index - 2) - lambda(index - 1)) / h;
    double const g1 = -p / h - 1;
    double const g2 = -g1 / h - 0.5;
    double const w = (g1 - 2 * g2) / (p * (1 - r));
    older = w / r;
    newer = g1 / p - w;
  }
  double const gain = -(1 - sigmas_[index]) * p;
  std::vector<ops::weighted> terms{{sigmas_[index] / sigmas_[index - 1], corrected_},
                                   {gain * (1 - newer - older), clean(index - 1)},
                                   {gain * newer, clean(index)}};
  if (index >= 2) {
    terms.push_back({gain * older, clean(index - 2)});
  }
  ops_->weighted_sum(corrected_, terms);
}

void unipc::predict(int index, ops::tensor const& x) const {
  double const h = lambda(index + 1) - lambda(index);
  double const gain = -(1 - sigmas_[index + 1]) * std::expm1(-h);
  double const older = index == 0 ? 0.0 : h / (2 * (lambda(index - 1) - lambda(index)));
  std::vector<ops::weighted> terms{{sigmas_[index + 1] / sigmas_[index], corrected_},
                                   {gain * (1 - older), clean(index)}};
  if (index > 0) {
    terms.push_back({gain * older, clean(index - 1)});
  }
  ops_->weighted_sum(x, terms);
}

}  // namespace perflane::models::wan
