#include "gemm/gemm_workload.hpp"

namespace perflane::bench {
namespace {

/// The three GEMM shapes of a diffusion transformer's block. The defaults are Wan2.1-T2V-1.3B's
/// for 45 frames of 480 x 832.
class dit_gemm final : public gemm_workload {
 public:
  explicit dit_gemm(workload_config& config) : gemm_workload{read_precision(config.params)} {
    auto const tokens = config.params.integer("tokens", 18720, {1, 1'000'000});
    auto const width = read_row_length(config.params, "width", 1536, format());
    auto const ffn_width = read_row_length(config.params, "ffn_width", 8960, format());
    add_shape("projection_", {.m = tokens, .n = width, .k = width});
    add_shape("ffn_up_", {.m = tokens, .n = ffn_width, .k = width});
    add_shape("ffn_down_", {.m = tokens, .n = width, .k = ffn_width});
  }
};

registration<dit_gemm> const dit_gemm_entry{"dit-gemm", "gemm"};

}  // namespace
}  // namespace perflane::bench
