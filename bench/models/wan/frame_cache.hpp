#pragma once

#include <cstdint>

#include "ops/context.hpp"

namespace perflane::models::wan {

/// The last two input frames of each causal convolution, for layers whose frames have one shape.
///
/// A convolution needs those two directly before its new frames. Copying them there and back would
/// move as many bytes as the norm that writes the new ones, so they stay where they were written.
/// The layers' pairs lie in reverse order of use, and a gap passes through them during each chunk:
///
///     C C B B A A . . . .     A writes its new frames into the gap, and keeps the last two
///     C C B B . . . . A A     which leaves the gap after B's pair
///     . . . . C C B B A A     so that a chunk moves all pairs along by its length
///
/// Only when the memory runs out are they copied back to its start.
class frame_cache {
 public:
  static constexpr std::int64_t remembered = 2;

  /// `chunk` is the shape of the most frames that a layer gets at once. Takes its memory from the
  /// arena, and starts with frames of zeros.
  frame_cache(ops::context& context, dtype type, std::int64_t layers, ops::dims const& chunk);

  /// Returns the next layer's remembered frames, followed by room for `frames` new ones, which the
  /// caller must write. The layers must take turns in one order, all with the same count in a
  /// round.
  [[nodiscard]] ops::tensor next_window(std::int64_t frames);

 private:
  void rewind();

  ops::backend* ops_;
  ops::tensor frames_;
  std::int64_t layers_;
  std::int64_t start_ = 0;  // of the pairs, when this round began
  std::int64_t turn_ = 0;
};

}  // namespace perflane::models::wan
