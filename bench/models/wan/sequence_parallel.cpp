#include "models/wan/sequence_parallel.hpp"

namespace perflane::models::wan {
namespace {

ops::tensor share_of(int rank, ops::tensor const& x, int axis) {
  auto const count = x.shape[axis];
  ops::require(count >= comm::rank_count, "each rank needs a token and a head");
  auto const firsts = (count + 1) / 2;
  return rank == 0 ? x.slice(axis, 0, firsts) : x.slice(axis, firsts, count - firsts);
}

}  // namespace

ops::tensor sequence_parallel::own(ops::tensor const& x, int axis) const {
  return share_of(rank_->index(), x, axis);
}

ops::tensor sequence_parallel::others(ops::tensor const& x, int axis) const {
  return share_of(1 - rank_->index(), x, axis);
}

void sequence_parallel::attend(ops::tensor const& out, ops::tensor const& qkv, float scale) const {
  auto& ops = context_->ops;
  auto& memory = context_->device;
  ops::arena::scope const temporaries{memory};
  auto const own_heads = own(qkv, 2).shape[2];
  // Tokens come first in these two, so a rank's rows are dense, and travel where they lie.
  auto const gathered = memory.take(qkv.type, {tokens_, 3, own_heads, qkv.width()});
  auto const attended = memory.take(out.type, {tokens_, own_heads, out.width()});
  auto const outgoing = memory.take(qkv.type, others(qkv, 2).shape);
  auto const incoming = memory.take(out.type, others(out, 1).shape);

  ops.copy(own(gathered), own(qkv, 2));
  ops.copy(outgoing, others(qkv, 2));
  rank_->send_recv(others(gathered), outgoing);

  ops.attention(attended, {.query = gathered.at(1, 0),
                           .key = gathered.at(1, 1),
                           .value = gathered.at(1, 2),
                           .scale = scale});

  rank_->send_recv(incoming, others(attended));
  ops.copy(own(out, 1), own(attended));
  ops.copy(others(out, 1), incoming);
}

void sequence_parallel::complete(ops::tensor const& by_token) const {
  rank_->send_recv(others(by_token), own(by_token));
}

}  // namespace perflane::models::wan
