#include "models/wan/frame_cache.hpp"

#include <algorithm>

namespace perflane::models::wan {
namespace {

/// Each costs a chunk's frames of memory: 0.5 GB in all for a video of 480 x 832.
constexpr std::int64_t chunks_between_copies = 3;

}  // namespace

frame_cache::frame_cache(ops::context& context, dtype type, std::int64_t layers,
                         ops::dims const& chunk)
    : ops_{&context.ops}, layers_{layers} {
  auto shape = chunk;
  shape[0] = remembered * layers + chunks_between_copies * chunk[0];
  frames_ = context.device.take(type, shape);
  ops_->fill_bytes(frames_.slice(0, 0, remembered * layers), 0);
}

ops::tensor frame_cache::next_window(std::int64_t frames) {
  if (turn_ == 0 && start_ + remembered * layers_ + frames > frames_.shape[0]) {
    rewind();
  }
  auto const window =
      frames_.slice(0, start_ + remembered * (layers_ - 1 - turn_), remembered + frames);
  if (++turn_ == layers_) {
    turn_ = 0;
    start_ += frames;
  }
  return window;
}

void frame_cache::rewind() {
  // In parts no longer than the distance, since a copy may not overlap itself.
  auto const kept = remembered * layers_;
  for (std::int64_t first = 0; first < kept; first += start_) {
    auto const count = std::min(start_, kept - first);
    ops_->copy(frames_.slice(0, first, count), frames_.slice(0, start_ + first, count));
  }
  start_ = 0;
}

}  // namespace perflane::models::wan
