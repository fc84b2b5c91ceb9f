#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "ops/operand_maker.hpp"

namespace perflane::bench {

/// One call of an operator, on seeded inputs.
struct kernel_call {
  ops::tensor out;
  ops::work launch;
};

struct kernel_case {
  std::string_view name;
  std::function<kernel_call(operand_maker&)> make;
};

/// The kernels in which Wan spends its time.
[[nodiscard]] std::vector<kernel_case> wan_kernel_cases();

}  // namespace perflane::bench
