// The collectives' patterns, checks and rates, on two ranks in host memory.

#include <list>

#include "bench/workloads/collective/on_pair.hpp"

namespace perflane::bench {
namespace {

using comm::message;
using testing::DoubleEq;
using testing::ElementsAre;
using testing::Pair;

/// Every launch takes a microsecond. `spoil` may change each message first.
class host_pair final : public rank_pair, comm::host_transport {
 public:
  explicit host_pair(
      std::function<void(message&)> spoil = [](message&) {}, float second_weight = 1)
      : spoil_{std::move(spoil)}, second_weight_{second_weight} {}

  std::span<float> allocate(int /*rank*/, std::size_t count) override {
    return arrays_.emplace_back(count);
  }

  void copy(int /*rank*/, std::span<float> to, std::span<float const> from) override {
    std::ranges::copy(from, to.begin());
  }

  comm::transport& between() override { return *this; }

  void sum(rank_arrays const& outputs, rank_arrays const& inputs) override {
    ++launches_;
    for (std::size_t i = 0; i < inputs[0].size(); ++i) {
      outputs[0][i] = outputs[1][i] = inputs[0][i] + second_weight_ * inputs[1][i];
    }
  }

  double time(std::function<void()> const& queue) override {
    launches_ = 0;
    queue();
    return launches_ * 1e-6;
  }

 private:
  void transfer(std::span<message const> messages) override {
    ++launches_;
    std::vector spoiled(messages.begin(), messages.end());
    std::ranges::for_each(spoiled, spoil_);
    host_transport::transfer(spoiled);
  }

  std::function<void(message&)> spoil_;
  float second_weight_;
  std::list<std::vector<float>> arrays_;
  int launches_ = 0;
};

/// 1000 bytes a microsecond are 1 GB/s.
template <typename... Faults>
std::unique_ptr<workload> on_host(std::vector<pattern> patterns, Faults... faults) {
  return std::make_unique<collective_on>([=] { return std::make_unique<host_pair>(faults...); },
                                         std::move(patterns), of_bytes(1000));
}

output_check check_of(std::unique_ptr<workload> const& work) {
  work->set_up();
  return work->check();
}

std::map<std::string, double> rates_of(std::vector<pattern> patterns) {
  auto const work = on_host(std::move(patterns));
  work->set_up();
  return work->run().metrics;
}

TEST(collectives, are_sound) {
  expect_sound(*on_host(peer_copy_patterns()));
  expect_sound(*on_host({all_reduce_pattern()}));
  expect_sound(*on_host({all_to_all_pattern()}));
}

TEST(collectives, count_bytes_as_nccl_tests_does) {
  EXPECT_THAT(rates_of({all_reduce_pattern()}),
              ElementsAre(Pair("algbw_gbps", DoubleEq(1)), Pair("busbw_gbps", DoubleEq(1))));
  EXPECT_THAT(rates_of({all_to_all_pattern()}),
              ElementsAre(Pair("algbw_gbps", DoubleEq(1)), Pair("busbw_gbps", DoubleEq(0.5))));
  EXPECT_THAT(rates_of(peer_copy_patterns()),
              ElementsAre(Pair("both_ways_gbps", DoubleEq(2)), Pair("to_first_gbps", DoubleEq(1)),
                          Pair("to_second_gbps", DoubleEq(1))));
}

TEST(collectives, an_all_to_all_transposes_the_parts) {
  std::vector<float> values{1, 2, 3, 4, 5, 6, 7, 8};
  std::vector<float> received(values.size());
  auto const halves = [](std::span<float> all) { return rank_arrays{all.first(4), all.last(4)}; };
  host_pair ranks;
  all_to_all_pattern().queue(ranks, halves(received), halves(values));
  EXPECT_THAT(received, ElementsAre(1, 2, 5, 6, 3, 4, 7, 8));
}

TEST(collectives, a_lost_value_or_a_wrong_sum_fails_the_check) {
  auto const cut_short_from = [](int from, int to) {
    return [=](message& sent) { sent.bytes -= sent.from == from && sent.to == to ? 4 : 0; };
  };
  EXPECT_THAT(check_of(on_host(peer_copy_patterns(), cut_short_from(1, 0))),
              fails_with("to_first on rank 0: value 249 is"));
  EXPECT_THAT(check_of(on_host({all_to_all_pattern()}, cut_short_from(0, 1))),
              fails_with("all_to_all on rank 1: value 124 is"));
  EXPECT_THAT(check_of(on_host({all_reduce_pattern()}, cut_short_from(0, 1), 0.999F)),
              fails_with("all_reduce on rank 0"));
}

TEST(collectives, gate_the_bus_bandwidth_of_large_sizes_only) {
  auto const gated = [](std::int64_t bytes) {
    std::vector<std::string> names;
    for (auto const& each :
         collective_on{{}, {all_reduce_pattern()}, of_bytes(bytes)}.describe().metrics) {
      if (each.gated) {
        names.push_back(each.name);
      }
    }
    return names;
  };
  EXPECT_THAT(gated(256 << 20), ElementsAre("busbw_gbps"));
  EXPECT_THAT(gated(1 << 20), ElementsAre());
}

TEST(collectives, refuse_a_size_that_does_not_split_into_values) {
  for (std::int64_t const bytes : {0, 4, 1004}) {
    EXPECT_THROW((collective_on{{}, {all_to_all_pattern()}, of_bytes(bytes)}), bad_setting);
  }
}

}  // namespace
}  // namespace perflane::bench
