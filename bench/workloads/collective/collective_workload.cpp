#include "workloads/collective/collective_workload.hpp"

#include <fmt/format.h>

#include <perflane/checks.hpp>

#include "common/bandwidth.hpp"

namespace perflane::bench {
namespace {

std::size_t read_input_bytes(settings& params) {
  constexpr std::int64_t multiple = comm::rank_count * sizeof(float);
  auto const bytes = read_bytes(params, min_gated_bytes, multiple);
  if (bytes % multiple != 0) {
    params.reject("bytes", fmt::format("is {}; write a multiple of {}, such as {}", bytes, multiple,
                                       bytes / multiple * multiple));
  }
  return bytes;
}

output_check check_received(std::span<float const> values, pattern const& done, int rank) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (auto const expected = done.expected(rank, i, values.size()); values[i] != expected) {
      return {false, fmt::format("value {} is {}, not {}", i, values[i], expected)};
    }
  }
  return {true, fmt::format("all {} values are exact", values.size())};
}

}  // namespace

collective_workload::collective_workload(settings& params, std::vector<pattern> patterns)
    : bytes_{read_input_bytes(params)}, patterns_{std::move(patterns)} {}

description collective_workload::describe() const {
  description about{.gpus = comm::rank_count,
                    .device_bytes = (1 + patterns_.size()) * bytes_,
                    .host_bytes = bytes_,
                    .samples = 7,
                    .uses_gpu_link = true};
  for (auto const& each : patterns_) {
    for (auto const& rate : each.rates) {
      about.metrics.push_back(
          bandwidth_metric(rate.metric, rate.gated && bytes_ >= min_gated_bytes));
    }
  }
  return about;
}

void collective_workload::set_up() {
  ranks_ = open_ranks();
  on_host_.resize(count());
  for (int rank = 0; rank < comm::rank_count; ++rank) {
    for (std::size_t i = 0; i < on_host_.size(); ++i) {
      on_host_[i] = collective_input(rank, i);
    }
    inputs_.at(rank) = ranks_->allocate(rank, count());
    ranks_->copy(rank, inputs_.at(rank), on_host_);
  }
  for (auto const& each : patterns_) {
    auto& outputs = outputs_.emplace_back();
    for (int const rank : each.receivers) {
      outputs.at(rank) = ranks_->allocate(rank, count());
    }
  }
}

output_check collective_workload::check() {
  poison_outputs();
  for (std::size_t i = 0; i < patterns_.size(); ++i) {
    patterns_[i].queue(*ranks_, outputs_[i], inputs_);
  }
  auto result = check_outputs();
  poison_outputs();
  return result;
}

sample collective_workload::run() {
  sample taken;
  for (std::size_t i = 0; i < patterns_.size(); ++i) {
    auto const launch_all = [&] {
      for (int launch = 0; launch < launches; ++launch) {
        patterns_[i].queue(*ranks_, outputs_[i], inputs_);
      }
    };
    double const time_s = ranks_->time(launch_all) / launches;
    taken.time_s += time_s;
    for (auto const& rate : patterns_[i].rates) {
      taken.metrics[rate.metric] = rate.factor * gigabytes_per_second(bytes_, time_s);
    }
  }
  return taken;
}

output_check collective_workload::check_after_timing() { return check_outputs(); }

std::map<std::string, std::string> collective_workload::notes() const {
  return {{"timing",
           fmt::format("the mean of {} launches back to back, until both GPUs are done", launches)},
          {"route", ranks_->between().route()}};
}

void collective_workload::poison_outputs() {
  poison(std::as_writable_bytes(std::span{on_host_}));
  for (std::size_t i = 0; i < patterns_.size(); ++i) {
    for (int const rank : patterns_[i].receivers) {
      ranks_->copy(rank, outputs_[i].at(rank), on_host_);
    }
  }
}

output_check collective_workload::check_outputs() {
  std::vector<named_check> parts;
  for (std::size_t i = 0; i < patterns_.size(); ++i) {
    for (int const rank : patterns_[i].receivers) {
      ranks_->copy(rank, on_host_, outputs_[i].at(rank));
      parts.push_back({fmt::format("{} on rank {}", patterns_[i].name, rank),
                       check_received(on_host_, patterns_[i], rank)});
    }
  }
  return combine(parts);
}

}  // namespace perflane::bench
