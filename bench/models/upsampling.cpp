#include "models/upsampling.hpp"

#include <vector>

namespace perflane::models {

using ops::tensor;

upsampling_conv load_upsampling_conv(ops::context& context, weight_loader const& load,
                                     char const* name, dtype type, std::int64_t in,
                                     std::int64_t out) {
  upsampling_conv const made{context.device.take(type, {4 * out, 1, 2, 2, in}),
                             load.fp32_bias(name, out)};
  ops::arena::scope const temporaries{context.device};
  auto const taps = context.device.take(dtype::fp32, {3, 3, out, in});
  auto const sum = context.device.take(dtype::fp32, {out, in});
  load.fill_matrix(taps.permute({2, 3, 0, 1}), name, {out, in, 3, 3});

  // Along each axis, an even output has the taps (w0, w1 + w2) and an odd one (w0 + w1, w2).
  auto const folded_tap = [](int tap, int parity) { return (tap + 1 - parity) / 2; };
  auto const folded = made.filter.reshape({4, out, 4, in});
  for (int phase = 0; phase < 4; ++phase) {
    for (int target = 0; target < 4; ++target) {
      std::vector<ops::weighted> terms;
      for (int tap = 0; tap < 9; ++tap) {
        if (2 * folded_tap(tap / 3, phase / 2) + folded_tap(tap % 3, phase % 2) == target) {
          terms.push_back({1.0, taps[tap / 3][tap % 3]});
        }
      }
      context.ops.weighted_sum(sum, terms);
      context.ops.copy(folded[phase].at(1, target), sum);
    }
  }
  return made;
}

void upsample_and_convolve(ops::context& context, tensor const& out, tensor const& x,
                           upsampling_conv const& layer) {
  ops::arena::scope const temporaries{context.device};
  auto const phases = context.device.take(
      x.type, {x.shape[0], x.shape[1] + 1, x.shape[2] + 1, 4 * layer.outputs()});
  context.ops.conv3d(phases, x, layer.filter);
  interleave_phases(context.ops, out, phases);
}

void interleave_phases(ops::backend& ops, tensor const& out, tensor const& phases) {
  auto const channels = out.width();
  ops::dims const shape{out.shape[0], out.shape[1] / 2, 2, out.shape[2] / 2, 2, channels};
  auto const& step = phases.strides;
  // An odd row or column is the next filter's result, one place further on.
  ops.copy(out.reshape(shape),
           {phases.address,
            phases.type,
            shape,
            {step[0], step[1], step[1] + 2 * channels, step[2], step[2] + channels, 1}});
}

}  // namespace perflane::models
