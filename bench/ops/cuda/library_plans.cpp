#include "ops/cuda/library_plans.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

namespace perflane::ops {
namespace {

matrix_strides strides_of(tensor const& batched) {
  return {.row = batched.strides[1] == batched.width() ? 0 : batched.strides[1],
          .batch = batched.shape[0] > 1 ? batched.strides[0] : 0};
}

/// The bytes that all addresses and batches are a multiple of. Nothing between 16 and 256 matters
/// to a kernel, and telling those apart would only make more plans.
std::uint32_t alignment_of(std::initializer_list<tensor> operands) {
  std::uintptr_t bits = 256;
  for (auto const& operand : operands) {
    bits |= operand.address;
    bits |= operand.shape.rank() == 3 ? strides_of(operand).batch * size_of(operand.type) : 0;
  }
  auto const alignment = 1U << static_cast<unsigned>(std::countr_zero(bits));
  return alignment == 256 ? alignment : std::min(alignment, 16U);
}

bool suits_fused_attention(tensor const& x) {
  if (x.shape.rank() == 4) {
    return x.strides[0] % 8 == 0 && suits_fused_attention(x[0]);
  }
  return x.type == dtype::bf16 && x.width() <= 128 && x.address % 16 == 0 &&
         (x.width() | x.strides[0] | x.strides[1]) % 8 == 0;
}

}  // namespace

tensor as_batch(tensor const& matrix) {
  if (matrix.shape.rank() == 3) {
    return matrix;
  }
  return {matrix.address,
          matrix.type,
          {1, matrix.shape[0], matrix.width()},
          {0, matrix.strides[0], matrix.strides[1]}};
}

library_plans::library_plans(cudaStream_t stream, gpu_timer& timer, std::span<std::byte> workspace,
                             tuning mode)
    : timer_{&timer}, mode_{mode}, cublaslt_{stream}, cudnn_{stream, workspace} {}

void library_plans::begin_planning(std::string const& problem) const {
  auto capture = cudaStreamCaptureStatusNone;
  PERFLANE_CUDA_CHECK(cudaStreamIsCapturing(cublaslt_.stream(), &capture));
  if (capture != cudaStreamCaptureStatusNone) {
    throw std::logic_error{problem + " is being recorded before it has run once"};
  }
}

void library_plans::gemm(tensor const& y, tensor const& x, tensor const& w, tensor const& bias,
                         matmul_options options) {
  options.bias = static_cast<bool>(bias);
  options.batches = y.shape[0];
  options.x = strides_of(x);
  options.w = strides_of(w);
  options.y = strides_of(y);
  options.alignment = alignment_of({y, x, w, bias});
  matmul_shape const shape{
      .m = y.shape[1], .n = y.width(), .k = x.shape[options.x_is_k_by_m ? 1 : 2]};
  matmul_operands const operands{.x = x.data(), .w = w.data(), .y = y.data(), .bias = bias.data()};

  auto const problem = fmt::format("matmul {} to {}, {}x{}x{}{}", name_of(x.type), name_of(y.type),
                                   shape.m, shape.n, shape.k, options.text());
  auto plan = matmuls_.find(problem);
  if (plan == matmuls_.end()) {
    begin_planning(problem);
    plan = matmuls_.try_emplace(problem, cublaslt_, shape, matmul_types{x.type, y.type}, options)
               .first;
    if (mode_ == tuning::timed) {
      tune(plan->second, operands, y, options.accumulate);
    }
  }
  plan->second.launch(operands);
}

void library_plans::tune(matmul& plan, matmul_operands operands, tensor const& y,
                         bool accumulates) {
  if (!accumulates) {
    plan.tune(operands, *timer_, cache_);
  } else if (!plan.try_cached_plan(cache_)) {
    // Every trial adds to the output. Its values wait on the host, since a second gradient of the
    // head would raise the GPU's peak by hundreds of megabytes.
    auto const last = (y.shape[0] - 1) * y.strides[0] + (y.shape[1] - 1) * y.strides[1];
    std::span const output{y.data<std::byte>(), (last + y.width()) * size_of(y.type)};
    auto const before = read_back<std::byte>(output, cublaslt_.stream());
    plan.tune(operands, *timer_, cache_);
    copy_and_wait(output, before, cublaslt_.stream());
  }
}

template <typename... Operands>
bool library_plans::try_cudnn(std::string const& problem, cudnn_graph::operands data,
                              Operands const&... operands) {
  if (!graphs_.contains(problem)) {
    begin_planning(problem);
    auto graph = std::make_unique<cudnn_graph>(cudnn_, operands...);
    bool const planned = mode_ == tuning::timed ? graph->tune(problem, data, *timer_, cache_)
                                                : graph->take_first_plan();
    graphs_[problem] = planned ? std::move(graph) : nullptr;
  }
  auto const& graph = graphs_.at(problem);
  if (graph) {
    graph->launch(data);
  }
  return graph != nullptr;
}

bool library_plans::try_fused_attention(tensor const& out, attention_inputs const& in) {
  if (in.bias ||
      !std::ranges::all_of(std::array{out, in.query, in.key, in.value}, suits_fused_attention)) {
    return false;
  }
  std::array const data{out.data(), in.query.data(), in.key.data(), in.value.data(),
                        in.sinks.data()};
  return try_cudnn(
      fmt::format("attention {}, {}, {} to {}, scale {}{}", in.query.text(), in.key.text(),
                  in.value.text(), out.text(), in.scale, in.sinks ? ", sinks" : ""),
      std::span{data}.first(in.sinks ? 5 : 4), out, in);
}

bool library_plans::try_prefill_attention(tensor const& out, cached_attention const& in,
                                          token_run const& run) {
  auto const length = run.first_position + run.count;
  auto const written = [&](tensor const& half) {
    return half[run.slot].slice(1, 0, length).permute({1, 0, 2});
  };
  auto const attended = out.slice(0, run.first_row, run.count);
  attention_inputs const seen{in.query.slice(0, run.first_row, run.count),
                              written(in.cache.keys),
                              written(in.cache.values),
                              in.scale,
                              {},
                              in.sinks};
  if (in.bias || (in.window > 0 && in.window < length) ||
      !std::ranges::all_of(std::array{attended, seen.query, seen.key}, suits_fused_attention)) {
    return false;
  }
  std::array const data{attended.data(), seen.query.data(), seen.key.data(), seen.value.data(),
                        in.sinks.data()};
  return try_cudnn(fmt::format("prefill attention {}, {}, scale {}{}", seen.query.text(),
                               seen.key.text(), in.scale, in.sinks ? ", sinks" : ""),
                   std::span{data}.first(in.sinks ? 5 : 4), attended, seen, attention_mask::causal);
}

bool library_plans::try_causal_attention(causal_attention const& pass) {
  auto const part = [&](int index) { return pass.qkv.at(2, index).data(); };
  return try_cudnn(
      fmt::format("causal attention {}, scale {}", pass.qkv.text(), pass.scale),
      std::array{pass.attended.data(), pass.logsumexp.data(), part(0), part(1), part(2)}, pass);
}

bool library_plans::try_attention_backward(tensor const& qkv_gradient, causal_attention const& pass,
                                           tensor const& attended_gradient, summation order) {
  auto const part = [](tensor const& qkv, int index) { return qkv.at(2, index).data(); };
  return try_cudnn(
      fmt::format("causal attention backward {}, scale {}, sums in {} order", pass.qkv.text(),
                  pass.scale, order == summation::fixed_order ? "a fixed" : "any"),
      std::array{pass.attended.data(), pass.logsumexp.data(), part(pass.qkv, 0), part(pass.qkv, 1),
                 part(pass.qkv, 2), attended_gradient.data(), part(qkv_gradient, 0),
                 part(qkv_gradient, 1), part(qkv_gradient, 2)},
      pass, order);
}

void library_plans::conv3d(tensor const& out, tensor const& x, tensor const& filter) {
  auto const problem = fmt::format("convolution {} with {}{}", x.text(), filter.text(),
                                   convolution_stride(out, x) == 1 ? "" : ", stride 2");
  if (!try_cudnn(problem, std::array{out.data(), x.data(), filter.data()}, out, x, filter)) {
    throw std::runtime_error{
        fmt::format("cuDNN {} has no plan on this GPU for the {}", cudnn_version(), problem)};
  }
}

std::string library_plans::text() const {
  std::string lines;
  for (auto const& [problem, plan] : matmuls_) {
    lines += fmt::format("{}: {}\n", problem, plan.plan());
  }
  for (auto const& [problem, graph] : graphs_) {
    auto const* const none =
        problem.starts_with("attention") ? "none in cuDNN, so matmuls" : "none";
    lines += fmt::format("{}: {}\n", problem, graph ? graph->plan() : none);
  }
  return lines;
}

}  // namespace perflane::ops
