// The one file that includes cudnn-frontend, which takes most of a minute to compile.

#include "ops/cudnn/graph.hpp"

#include <charconv>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include <cudnn_frontend.h>
#include <fmt/format.h>

#include <perflane/cuda/device.hpp>
#include <perflane/cuda/error.hpp>

#include "ops/cuda/plan_choice.hpp"

namespace perflane {

void throw_on_failure(cudnnStatus_t status, char const* call, char const* file, int line) {
  if (status != CUDNN_STATUS_SUCCESS) {
    throw cuda_error{call, "cuDNN", cudnnGetErrorString(status), file, line};
  }
}

void throw_on_failure(cudnn_frontend::error_t status, char const* call, char const* file,
                      int line) {
  if (status.is_bad()) {
    throw cuda_error{call, "cuDNN", status.get_message(), file, line};
  }
}

namespace ops {
namespace {

namespace fe = cudnn_frontend;

/// cuDNN's first suggestion for a convolution can be less than half as fast as its best.
constexpr std::size_t max_timed_plans = 32;

fe::DataType_t cudnn_type(dtype type) {
  if (type == dtype::fp32) {
    return fe::DataType_t::FLOAT;
  }
  require(type == dtype::bf16 || type == dtype::fp16, "cuDNN is given only BF16, FP16 and FP32");
  return type == dtype::bf16 ? fe::DataType_t::BFLOAT16 : fe::DataType_t::HALF;
}

/// Marks `handle` as operand number `uid`, whose axes in cuDNN's order are those of `view`.
void describe(fe::graph::Tensor_attributes& handle, std::int64_t uid, tensor const& view) {
  handle.set_uid(uid + 1)
      .set_dim({view.shape.begin(), view.shape.end()})
      .set_stride({view.strides.begin(), view.strides.end()})
      .set_data_type(cudnn_type(view.type));
}

tensor as_batch_of_one(tensor const& x) {
  tensor batch{x.address, x.type, {1}, {x.shape[0] * x.strides[0]}};
  for (int axis = 0; axis < x.shape.rank(); ++axis) {
    batch.shape.push_back(x.shape[axis]);
    batch.strides.push_back(x.strides[axis]);
  }
  return batch;
}

/// cuDNN names the channels second, wherever they lie in memory.
tensor channels_second(tensor const& x) {
  return x.permute(x.shape.rank() == 4 ? dims{0, 3, 1, 2} : dims{0, 4, 1, 2, 3});
}

/// The operands of causal attention with cuDNN's order of axes. Gradients lie as their values do.
struct causal_views {
  explicit causal_views(causal_attention const& pass)
      : attended{pass.attended.permute({0, 2, 1, 3})},
        logsumexp{pass.logsumexp.split_width(pass.logsumexp.width())},
        third{pass.qkv.at(2, 0).permute({0, 2, 1, 3})} {}

  tensor attended;
  tensor logsumexp;
  tensor third;  ///< The queries, the keys or the values.
};

}  // namespace

std::string cudnn_version() {
  auto const version = cudnnGetVersion();
  return fmt::format("{}.{}.{}", version / 10'000, version / 100 % 100, version % 100);
}

cudnn_context::cudnn_context(cudaStream_t stream, std::span<std::byte> workspace)
    : workspace_{workspace} {
  cudnnHandle_t handle = nullptr;
  PERFLANE_CUDA_CHECK(cudnnCreate(&handle));
  handle_.reset(handle, cudnnDestroy);
  PERFLANE_CUDA_CHECK(cudnnSetStream(handle, stream));
}

struct cudnn_graph::state {
  explicit state(cudnn_context const& shared) : context{&shared} {
    graph.set_intermediate_data_type(fe::DataType_t::FLOAT)
        .set_compute_data_type(fe::DataType_t::FLOAT);
  }

  auto input(std::int64_t uid, tensor const& view) {
    fe::graph::Tensor_attributes attributes;
    describe(attributes, uid, view);
    return graph.tensor(attributes);
  }

  /// Lists cuDNN's suggestions, without building any.
  void ask_heuristics(dtype type, summation order = summation::fixed_order) {
    if (graph.validate().is_bad() || graph.build_operation_graph(context->handle()).is_bad() ||
        graph.create_execution_plans({fe::HeurMode_t::A, fe::HeurMode_t::FALLBACK}).is_bad()) {
      return;
    }
    graph.deselect_workspace_greater_than(std::ssize(context->workspace()));
    if (order == summation::fixed_order) {
      graph.deselect_numeric_notes({fe::NumericalNote_t::NONDETERMINISTIC,
                                    fe::NumericalNote_t::REDUCED_PRECISION_REDUCTION});
    }
    if (type == dtype::fp32) {
      graph.deselect_numeric_notes({fe::NumericalNote_t::TENSOR_CORE});  // That would be TF32.
    }
    suggestions = graph.get_execution_plan_count();
  }

  bool build(std::int64_t index) {
    // The front end adds a workspace of its own to the one that the heuristics have seen.
    return index >= 0 && index < suggestions && graph.build_plan_at_index(index).is_good() &&
           graph.get_workspace_size_plan_at_index(index) <= std::ssize(context->workspace());
  }

  std::vector<std::int64_t> build_up_to(std::size_t count) {
    std::vector<std::int64_t> built;
    for (std::int64_t index = 0; index < suggestions && built.size() < count; ++index) {
      if (build(index)) {
        built.push_back(index);
      }
    }
    return built;
  }

  /// It starts with the index, so that a cached plan is found without building the others.
  [[nodiscard]] std::string name(std::int64_t index) const {
    std::string tag;
    PERFLANE_CUDA_CHECK(graph.get_plan_name_at_index(index, tag));
    return fmt::format("{} {}", index, tag);
  }

  void launch(std::int64_t index, operands data) const {
    std::unordered_map<std::int64_t, void*> by_uid;
    for (auto* const pointer : data) {
      by_uid.emplace(std::ssize(by_uid) + 1, pointer);
    }
    PERFLANE_CUDA_CHECK(
        graph.execute_plan_at_index(context->handle(), by_uid, context->workspace().data(), index));
  }

  cudnn_context const* context;
  fe::graph::Graph graph;
  std::int64_t suggestions = 0;
  std::int64_t chosen = -1;
};

cudnn_graph::cudnn_graph(cudnn_context const& context, tensor const& out,
                         attention_inputs const& in, attention_mask mask)
    : state_{std::make_unique<state>(context)} {
  auto const heads_first = [](tensor const& x) {
    return (x.shape.rank() == 4 ? x : as_batch_of_one(x)).permute({0, 2, 1, 3});
  };
  state_->graph.set_io_data_type(fe::DataType_t::BFLOAT16);
  fe::graph::SDPA_attributes options;
  options.set_generate_stats(false).set_attn_scale(in.scale).set_causal_mask_bottom_right(
      mask == attention_mask::causal);
  if (in.sinks) {
    options.set_sink_token(state_->input(4, in.sinks.reshape({1, in.sinks.size(), 1, 1})));
  }
  auto const results = state_->graph.sdpa(state_->input(1, heads_first(in.query)),
                                          state_->input(2, heads_first(in.key)),
                                          state_->input(3, heads_first(in.value)), options);
  describe(results[0]->set_output(true), 0, heads_first(out));
  state_->ask_heuristics(out.type);
}

cudnn_graph::cudnn_graph(cudnn_context const& context, tensor const& out, tensor const& x,
                         tensor const& filter)
    : state_{std::make_unique<state>(context)} {
  // A filter that sees one frame is a 2D convolution over a batch of frames.
  bool const flat = filter.shape[1] == 1;
  auto const frames = [&](tensor const& video) {
    return channels_second(flat ? video : as_batch_of_one(video));
  };
  std::vector<std::int64_t> padding{filter.shape[2] / 2, filter.shape[3] / 2};
  std::vector<std::int64_t> strides(2, convolution_stride(out, x));
  if (!flat) {
    padding.insert(padding.begin(), 0);
    strides.insert(strides.begin(), 1);
  }
  std::vector<std::int64_t> const ones(padding.size(), 1);
  auto const result = state_->graph.conv_fprop(
      state_->input(1, frames(x)),
      state_->input(2, channels_second(flat ? filter.at(1, 0) : filter)),
      fe::graph::Conv_fprop_attributes{}.set_padding(padding).set_stride(strides).set_dilation(
          ones));
  describe(result->set_output(true), 0, frames(out));
  state_->ask_heuristics(out.type);
  if (state_->suggestions > 0) {
    // Those take a second each to build, in every process.
    state_->graph.deselect_behavior_notes({fe::BehaviorNote_t::RUNTIME_COMPILATION});
  }
}

cudnn_graph::cudnn_graph(cudnn_context const& context, causal_attention const& pass)
    : state_{std::make_unique<state>(context)} {
  causal_views const views{pass};
  state_->graph.set_io_data_type(cudnn_type(pass.qkv.type));
  auto const results = state_->graph.sdpa(
      state_->input(2, views.third), state_->input(3, views.third), state_->input(4, views.third),
      fe::graph::SDPA_attributes{}.set_generate_stats(true).set_causal_mask(true).set_attn_scale(
          pass.scale));
  describe(results[0]->set_output(true), 0, views.attended);
  describe(results[1]->set_output(true), 1, views.logsumexp);
  state_->ask_heuristics(pass.qkv.type);
}

cudnn_graph::cudnn_graph(cudnn_context const& context, causal_attention const& pass,
                         summation order)
    : state_{std::make_unique<state>(context)} {
  causal_views const views{pass};
  state_->graph.set_io_data_type(cudnn_type(pass.qkv.type));
  auto const gradients = state_->graph.sdpa_backward(
      state_->input(2, views.third), state_->input(3, views.third), state_->input(4, views.third),
      state_->input(0, views.attended), state_->input(5, views.attended),
      state_->input(1, views.logsumexp),
      fe::graph::SDPA_backward_attributes{}
          .set_causal_mask(true)
          .set_attn_scale(pass.scale)
          .set_deterministic_algorithm(order == summation::fixed_order));
  for (std::int64_t uid = 6; auto const& gradient : gradients) {
    describe(gradient->set_output(true), uid++, views.third);
  }
  state_->ask_heuristics(pass.qkv.type, order);
}

cudnn_graph::~cudnn_graph() = default;

bool cudnn_graph::take_first_plan() {
  auto const built = state_->build_up_to(1);
  state_->chosen = built.empty() ? -1 : built.front();
  return !built.empty();
}

bool cudnn_graph::tune(std::string const& problem, operands data, gpu_timer& timer,
                       plan_cache const& cache) {
  plan_key const key{
      .gpu = device_model(), .library = "cuDNN " + cudnn_version(), .problem = problem};
  auto const cached = cache.find(key).value_or("");
  std::from_chars(cached.data(), cached.data() + cached.size(), state_->chosen);
  if (state_->build(state_->chosen) && plan() == cached) {
    return true;
  }

  auto const built = state_->build_up_to(max_timed_plans);
  if (built.empty()) {
    return false;
  }
  std::vector<std::string> names;
  names.reserve(built.size());
  for (auto const index : built) {
    names.push_back(state_->name(index));
  }
  cudaStream_t stream = nullptr;
  PERFLANE_CUDA_CHECK(cudnnGetStream(state_->context->handle(), &stream));
  auto const launch_one = [&](std::size_t i) { state_->launch(built[i], data); };
  state_->chosen = built[choose_plan(names, launch_one, stream, timer, cache, key)];
  return true;
}

void cudnn_graph::launch(operands data) const { state_->launch(state_->chosen, data); }

std::string cudnn_graph::plan() const { return state_->name(state_->chosen); }

}  // namespace ops
}  // namespace perflane
