#include "gemm/gemm_workload.hpp"

namespace perflane::bench {
namespace {

/// One GEMM, square unless m, n or k says otherwise.
class single_gemm final : public gemm_workload {
 public:
  explicit single_gemm(workload_config& config) : gemm_workload{read_precision(config.params)} {
    auto& params = config.params;
    auto const size = read_row_length(params, "size", 8192, format());
    add_shape("", {.m = params.integer("m", size, {1, 1'000'000}),
                   .n = read_row_length(params, "n", size, format()),
                   .k = read_row_length(params, "k", size, format())});

    bool const sustained =
        params.choice("timing", "rested", {"rested", "sustained"}) == "sustained";
    seconds const window{params.number("seconds", 2, {2, 600})};
    if (sustained) {
      sustain_for(window);
    } else if (params.contains("seconds")) {
      params.reject("seconds", R"(has no effect here; remove it or add "timing": "sustained")");
    }
  }
};

registration<single_gemm> const single_gemm_entry{"gemm", "gemm"};

}  // namespace
}  // namespace perflane::bench
