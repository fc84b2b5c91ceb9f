// Two ranks that take turns and send each other tensors.

#include "comm/ranks.hpp"

#include <stdexcept>
#include <vector>

#include <gmock/gmock.h>

namespace perflane::comm {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

ops::tensor view_of(std::vector<float>& values) {
  return ops::host_view(values, {std::ssize(values)});
}

std::string failure_of(std::function<void(rank&)> const& work) {
  host_transport between;
  try {
    run_ranks(between, work);
    return "(none)";
  } catch (std::exception const& error) {
    return error.what();
  }
}

TEST(ranks, send_unequal_parts_and_may_then_overwrite_what_they_sent) {
  per_rank<std::vector<float>> sent{{{1, 2, 3}, {4}}};
  per_rank<std::vector<float>> received{{{0}, {0, 0, 0}}};
  host_transport between;
  run_ranks(between, [&](rank& self) {
    self.send_recv(view_of(received.at(self.index())), view_of(sent.at(self.index())));
    sent.at(self.index()).front() = -1;
  });
  EXPECT_THAT(received, ElementsAre(ElementsAre(4), ElementsAre(1, 2, 3)));
}

TEST(ranks, take_turns_from_one_send_recv_to_the_next) {
  std::vector<int> order;
  host_transport between;
  run_ranks(between, [&](rank& self) {
    for (int step = 0; step < 2; ++step) {
      order.push_back(10 * step + self.index());
      self.send_recv({}, {});
    }
    order.push_back(20 + self.index());
  });
  EXPECT_THAT(order, ElementsAre(0, 1, 10, 11, 20, 21));
}

TEST(ranks, a_failure_of_either_at_any_point_ends_both) {
  for (int const failing : {0, 1}) {
    for (int const trades_before : {0, 1, 2}) {
      auto const work = [&](rank& self) {
        bool const fails = self.index() == failing;
        for (int trades = 0; trades < (fails ? trades_before : 2); ++trades) {
          self.send_recv({}, {});
        }
        if (fails) {
          throw std::runtime_error{"out of memory"};
        }
      };
      EXPECT_EQ(failure_of(work), "out of memory");
    }
  }
}

TEST(ranks, a_send_recv_without_its_match_is_an_error_and_no_hang) {
  for (int const lonely : {0, 1}) {
    auto const work = [&](rank& self) {
      if (self.index() == lonely) {
        self.send_recv({}, {});
      }
    };
    EXPECT_THAT(failure_of(work),
                HasSubstr("rank " + std::to_string(lonely) + " calls send_recv, but"));
  }
}

TEST(ranks, refuse_tensors_that_do_not_match_or_are_not_dense) {
  std::vector<float> values(4);
  auto const all = view_of(values);
  EXPECT_EQ(failure_of([&](rank& self) { self.send_recv(all.slice(0, 0, 2), all); }),
            "rank 0 sends fp32[4], but rank 1 expects fp32[2]");
  EXPECT_THAT(failure_of([&](rank& self) { self.send_recv(all, {}); }), HasSubstr("sends nothing"));
  auto const column = all.reshape({2, 2}).at(1, 0);
  EXPECT_THAT(failure_of([&](rank& self) { self.send_recv(column, column); }), HasSubstr("dense"));
}

}  // namespace
}  // namespace perflane::comm
