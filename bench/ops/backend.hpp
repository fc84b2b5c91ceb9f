#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "ops/decoding.hpp"
#include "ops/experts.hpp"
#include "ops/operators.hpp"
#include "ops/value_summary.hpp"

namespace perflane::ops {

/// Where a tensor's memory lies.
enum class placement {
  device,
  host,  ///< Host memory that operators can read, slowly: for weights that are offloaded.
};

/// Allocating, filling and moving tensors.
class memory_ops : public operator_family {
 public:
  /// Allocates memory that lasts as long as the back end, aligned to 256 bytes. Arenas call this.
  [[nodiscard]] virtual std::uintptr_t allocate(placement where, std::size_t bytes) = 0;

  /// Whether tensors have memory behind them. In a dry pass they have none, so the host need not
  /// compute their values.
  [[nodiscard]] virtual bool holds_values() const { return true; }

  /// Sets every byte of a dense tensor.
  virtual void fill_bytes(tensor const& out, unsigned char byte) = 0;
  virtual void fill_seeded(tensor const& out, seeded_fill values) = 0;
  /// Queues a copy to the device, from host placement or from the device. Both tensors are dense,
  /// and of one type.
  virtual void fetch(tensor const& out, tensor const& offloaded) = 0;

  // Uploads and downloads wait for the device, so they are for set-up and checks. The side that is
  // in ordinary host memory is dense; the other may have any strides and floating-point type.
  virtual void upload(tensor const& out, tensor const& host) = 0;
  virtual void download(std::span<float> out, tensor const& x) = 0;
  /// Downloads `x`, which is dense INT32.
  virtual void download_integers(std::span<std::int32_t> out, tensor const& x) = 0;
  /// Summarises a tensor of any size and strides. By default it is downloaded a part at a time.
  [[nodiscard]] virtual value_summary summarise(tensor const& x);
};

class training_ops;

/// A function that queues operators on a back end.
using work = std::function<void()>;

/// Every operator on one device. The first call of an operator at a shape plans it. Later calls
/// never allocate, synchronise or read back.
class backend : public memory_ops,
                public linear_ops,
                public attention_ops,
                public convolution_ops,
                public norm_ops,
                public pointwise_ops,
                public decoding_ops,
                public expert_ops {
 public:
  /// The operators of ops/training.hpp, on the same device and in the same queue.
  [[nodiscard]] virtual training_ops& training() = 0;

  /// Returns work that does the same as `planned` with less launch overhead: on a GPU, a CUDA
  /// graph. `planned` must have run once.
  [[nodiscard]] virtual work capture(work planned) { return planned; }

  /// Runs `queue` to its end and gives the seconds that it took.
  [[nodiscard]] virtual double time(work const& queue);

  /// Runs `queue(0)` to `queue(count - 1)` with no wait between them, and gives each one's seconds.
  [[nodiscard]] virtual std::vector<double> time_laps(
      std::size_t count, std::function<void(std::size_t)> const& queue);

  /// Device memory that the back end holds for its own use.
  [[nodiscard]] virtual std::size_t workspace_bytes() const { return 0; }

  /// The library algorithms in use, a line for each, for a record's notes.
  [[nodiscard]] virtual std::string plans() const { return {}; }
};

}  // namespace perflane::ops
