// The workload `wan-kernel`: one of Wan's hot kernels alone, so that a regression names its kernel.

#include <algorithm>
#include <optional>

#include <perflane/checks.hpp>

#include "common/metrics.hpp"
#include "common/units.hpp"
#include "ops/agreement.hpp"
#include "ops/cuda/cuda_backend.hpp"
#include "ops/dry/dry_backend.hpp"
#include "ops/reference/reference_backend.hpp"
#include "workloads/wan/kernel_cases.hpp"
#include "workloads/wan/stage_comparison.hpp"

namespace perflane::bench {
namespace {

struct kernel_cost {
  std::size_t bytes = 0;  // of all operands, each of which is read or written once
  double flops = 0.0;
};

kernel_case read_case(settings& params) {
  auto const cases = wan_kernel_cases();
  std::vector<std::string_view> names(cases.size());
  std::ranges::transform(cases, names.begin(), &kernel_case::name);
  return *std::ranges::find(cases, params.choice("kernel", names.front(), names),
                            &kernel_case::name);
}

kernel_call make_call(kernel_case const& chosen, ops::context& context, dtype type,
                      kernel_size size) {
  operand_maker maker{context, type, size};
  auto call = chosen.make(maker);
  context.ops.fill_bytes(call.out, poison_byte);
  return call;
}

kernel_cost cost_of(kernel_case const& chosen, dtype type, kernel_size size) {
  ops::dry_backend counter;
  ops::context context{counter, ops::dry_backend::unlimited};
  make_call(chosen, context, type, size).launch();
  return {context.device.peak_bytes(), counter.take_flops()};
}

std::vector<float> small_output(kernel_case const& chosen, ops::backend&& device, dtype type) {
  ops::context context{device, {cost_of(chosen, type, kernel_size::small).bytes}};
  auto const call = make_call(chosen, context, type, kernel_size::small);
  call.launch();
  return context.values_of(call.out);
}

class wan_kernel final : public workload {
 public:
  explicit wan_kernel(workload_config& config)
      : case_{read_case(config.params)}, cost_{cost_of(case_, dtype::bf16, kernel_size::full)} {}

  [[nodiscard]] description describe() const override {
    return {.features = {"bf16"},
            .device_bytes = cost_.bytes + ops::cuda_backend::scratch_bytes,
            .metrics = {cost_.flops > 0 ? compute_metric("tflops", true, "bf16")
                                        : bandwidth_metric("gbps", true, "dram")},
            .warmups = 2,
            .samples = 15,
            .libraries = ops::cuda_backend::libraries(),
            .engine = "perflane-cuda"};
  }

  void set_up() override {
    small_ = ops::check_against_reference(
        small_output(case_, ops::cuda_backend{ops::tuning::first_plan}, dtype::bf16),
        small_output(case_, ops::reference_backend{}, dtype::fp32), bf16_kernel_limit);
    context_.emplace(backend_.emplace(ops::tuning::timed), ops::memory_plan{cost_.bytes});
    call_ = make_call(case_, *context_, dtype::bf16, kernel_size::full);
  }

  [[nodiscard]] output_check check() override {
    call_.launch();
    first_.emplace(*context_, call_.out.rows());
    backend_->fill_bytes(call_.out, poison_byte);
    return combine({{"small shape", small_}, {"full shape", first_->check_varied()}});
  }

  [[nodiscard]] sample run() override {
    double const time_s = backend_->timer().rested(call_.launch);
    if (cost_.flops > 0) {
      return {time_s, {{"tflops", cost_.flops / time_s * 1e-12}}};
    }
    return {time_s, {{"gbps", gigabytes_per_second(cost_.bytes, time_s)}}};
  }

  [[nodiscard]] output_check check_after_timing() override {
    return ops::output_digest{*context_, call_.out.rows()}.check_repeats(*first_);
  }

  [[nodiscard]] std::optional<std::uint64_t> digest() override { return first_->hash(); }

  [[nodiscard]] std::vector<std::string> plans() const override { return {backend_->plans()}; }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    return {{"timing", "one launch after 10 ms of rest, L2 flushed"},
            cost_.flops > 0 ? std::pair{"plan", backend_->plans()}
                            : std::pair{"bytes_counted",
                                        std::string{"every byte read and every byte written"}}};
  }

 private:
  kernel_case case_;
  kernel_cost cost_;
  output_check small_;
  std::optional<ops::cuda_backend> backend_;
  std::optional<ops::context> context_;
  kernel_call call_;
  std::optional<ops::output_digest> first_;
};

registration<wan_kernel> const wan_kernel_entry{"wan-kernel", "wan"};

}  // namespace
}  // namespace perflane::bench
