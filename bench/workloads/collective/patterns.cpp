#include "workloads/collective/patterns.hpp"

#include <perflane/seeded.hpp>

namespace perflane::bench {
namespace {

using comm::rank_count;

/// The share of a rank's bytes that an all-to-all sends away; an all-reduce sends it twice.
constexpr double share_sent = (rank_count - 1.0) / rank_count;

/// algbw and busbw. They are proportional, so only one is gated.
std::vector<pattern::rate> nccl_rates(double bus_factor) {
  return {{"algbw_gbps", 1.0, false}, {"busbw_gbps", bus_factor, true}};
}

pattern copy_to(std::string const& name, std::vector<int> const& receivers) {
  return {.name = name,
          .rates = {{name + "_gbps", static_cast<double>(receivers.size())}},
          .receivers = receivers,
          .queue =
              [receivers](rank_pair& ranks, rank_arrays const& outputs, rank_arrays const& inputs) {
                std::vector<comm::message> messages;
                messages.reserve(receivers.size());
                for (int const to : receivers) {
                  auto const source = inputs.at(1 - to);
                  messages.push_back(
                      {1 - to, to, source.data(), outputs.at(to).data(), source.size_bytes()});
                }
                ranks.between().transfer(messages);
              },
          .expected = [](int rank, std::size_t index,
                         std::size_t /*count*/) { return collective_input(1 - rank, index); }};
}

/// Part `to` of each rank's input becomes part `from` of that rank's output, its own part too.
void queue_all_to_all(rank_pair& ranks, rank_arrays const& outputs, rank_arrays const& inputs) {
  auto const part = inputs[0].size() / rank_count;
  std::vector<comm::message> messages;
  for (int from = 0; from < rank_count; ++from) {
    for (int to = 0; to < rank_count; ++to) {
      messages.push_back({from, to, &inputs.at(from)[to * part], &outputs.at(to)[from * part],
                          part * sizeof(float)});
    }
  }
  ranks.between().transfer(messages);
}

}  // namespace

float collective_input(int rank, std::size_t index) { return seeded_uniform(1 + rank, index); }

std::vector<pattern> peer_copy_patterns() {
  return {copy_to("to_second", {1}), copy_to("to_first", {0}), copy_to("both_ways", {0, 1})};
}

pattern all_reduce_pattern() {
  return {.name = "all_reduce",
          .rates = nccl_rates(2 * share_sent),
          .receivers = {0, 1},
          .queue = &rank_pair::sum,
          .expected = [](int /*rank*/, std::size_t index, std::size_t /*count*/) {
            return collective_input(0, index) + collective_input(1, index);
          }};
}

pattern all_to_all_pattern() {
  return {.name = "all_to_all",
          .rates = nccl_rates(share_sent),
          .receivers = {0, 1},
          .queue = queue_all_to_all,
          .expected = [](int rank, std::size_t index, std::size_t count) {
            auto const part = count / rank_count;
            return collective_input(static_cast<int>(index / part), rank * part + index % part);
          }};
}

}  // namespace perflane::bench
