#include "ops/cuda/cuda_backend.hpp"

#include <algorithm>

#include <perflane/cuda/device.hpp>

#include "ops/context.hpp"
#include "ops/cuda/graph_capture.hpp"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops {
namespace {

std::span<std::byte> bytes_of(tensor const& dense) {
  return {dense.data<std::byte>(), dense.bytes()};
}

/// Calls `visit` on matching parts of two tensors of one shape, such that the part of `dense` fits
/// in `max_bytes`.
template <typename Visit>
void in_parts(tensor const& dense, tensor const& other, std::size_t max_bytes, Visit const& visit) {
  auto const count = dense.shape[0];
  auto const fitting = static_cast<std::int64_t>(max_bytes / (dense.bytes() / count));
  for (std::int64_t first = 0; first < count; first += std::max<std::int64_t>(fitting, 1)) {
    if (fitting == 0) {
      in_parts(dense[first], other[first], max_bytes, visit);
    } else {
      auto const taken = std::min(fitting, count - first);
      visit(dense.slice(0, first, taken), other.slice(0, first, taken));
    }
  }
}

}  // namespace

std::map<std::string, std::string> cuda_backend::libraries() {
  return {{"cuda_runtime", cuda_runtime_version()},
          {"cublaslt", cublaslt_version()},
          {"cudnn", cudnn_version()}};
}

cuda_backend::cuda_backend(tuning mode) : plans_{stream_, timer_, scratch_, mode} {}

std::string cuda_backend::plans() const {
  return plans_.text() + (has_run_flash_attention_ ? "long attention: perflane's kernel\n" : "");
}

work cuda_backend::capture(work planned) { return capture_graph(stream_, planned); }

std::vector<double> cuda_backend::time_laps(std::size_t count,
                                            std::function<void(std::size_t)> const& queue) {
  lap_marks_.resize(std::max(lap_marks_.size(), count + 1));
  lap_marks_[0].record(stream_);
  for (std::size_t lap = 0; lap < count; ++lap) {
    queue(lap);
    lap_marks_[lap + 1].record(stream_);
  }
  std::vector<double> laps(count);
  for (std::size_t lap = 0; lap < count; ++lap) {
    laps[lap] = lap_marks_[lap + 1].seconds_since(lap_marks_[lap]);
  }
  return laps;
}

std::size_t cuda_backend::workspace_bytes() const {
  // The last term is the timer's, which it overwrites to flush the cache.
  return scratch_bytes + cublaslt_context::workspace_bytes +
         device_attribute(cudaDevAttrL2CacheSize);
}

std::uintptr_t cuda_backend::allocate(placement where, std::size_t bytes) {
  auto const kind = where == placement::device ? memory_kind::device : memory_kind::pinned;
  return reinterpret_cast<std::uintptr_t>(
      allocations_.emplace_back(kind, bytes + over_read_bytes).data());
}

tensor cuda_backend::scratch(dtype type, dims const& shape) const {
  return tensor::dense(reinterpret_cast<std::uintptr_t>(scratch_.data()), type, shape);
}

void cuda_backend::fill_bytes(tensor const& out, unsigned char byte) {
  PERFLANE_CUDA_CHECK(cudaMemsetAsync(out.data(), byte, out.bytes(), stream_));
}

void cuda_backend::fill_seeded(tensor const& out, seeded_fill values) {
  kernels::fill_seeded(out, values, stream_);
}

void cuda_backend::fetch(tensor const& out, tensor const& offloaded) {
  copy_async(bytes_of(out), bytes_of(offloaded), stream_);
}

void cuda_backend::upload(tensor const& out, tensor const& host) {
  if (out.type == host.type && out.is_dense()) {
    fetch(out, host);
  } else {
    in_parts(host, out, scratch_bytes, [&](tensor const& from, tensor const& to) {
      auto const staged = scratch(from.type, from.shape);
      fetch(staged, from);
      copy(to, staged);
    });
  }
  stream_.synchronize();
}

void cuda_backend::download(std::span<float> out, tensor const& x) {
  in_parts(host_view(out, x.shape), x, scratch_bytes, [&](tensor const& to, tensor const& from) {
    auto const staged = scratch(dtype::fp32, to.shape);
    copy(staged, from);
    fetch(to, staged);
  });
  stream_.synchronize();
}

void cuda_backend::download_integers(std::span<std::int32_t> out, tensor const& x) {
  fetch(host_view(out), x);
  stream_.synchronize();
}

value_summary cuda_backend::summarise(tensor const& x) {
  if (!x.is_dense()) {
    return backend::summarise(x);
  }
  auto const total = scratch_.first(sizeof(value_summary));
  kernels::summarise(reinterpret_cast<value_summary*>(total.data()), x, stream_);
  return read_back<value_summary>(total, stream_).front();
}

void cuda_backend::linear(tensor const& out, tensor const& x, linear_weights const& weights,
                          activation after) {
  bool const fuses = after == activation::gelu && !weights.is_quantised();
  if (!weights.is_quantised()) {
    plans_.gemm(as_batch(out), as_batch(x), as_batch(weights.matrix), weights.bias,
                {.gelu = fuses});
  } else if (try_fused_linear(out, x, weights, {.then = {after}})) {
    return;
  } else {
    linear_by_expanding(out, x, weights);
  }
  if (after != activation::none && !fuses) {
    kernels::activate_forward(out, out, after, stream_);
  }
}

bool cuda_backend::try_fused_linear(tensor const& out, tensor const& x,
                                    linear_weights const& weights, linear_fusion const& fusion) {
  return kernels::try_fused_linear(out, x, weights, fusion, stream_);
}

/// A quantised product of many rows. It expands as much of the matrix at a time as the scratch
/// memory holds, for cuBLASLt.
void cuda_backend::linear_by_expanding(tensor const& out, tensor const& x,
                                       linear_weights const& weights) {
  constexpr std::int64_t alignment = 64;  // in rows, so that each part's output starts aligned
  auto const fitting =
      static_cast<std::int64_t>(scratch_bytes / x[0].bytes()) / alignment * alignment;
  for (std::int64_t first = 0; first < out.width(); first += fitting) {
    auto const count = std::min(fitting, out.width() - first);
    auto const part = weights.slice(first, count);
    auto const expanded = scratch(x.type, {count, x.width()});
    kernels::dequantise(expanded, part, stream_);
    linear(out.slice(1, first, count), x, {expanded, part.bias}, activation::none);
  }
}

void cuda_backend::quantise(linear_weights const& out, tensor const& x) {
  kernels::quantise(out, x, stream_);
}

void cuda_backend::attention(tensor const& out, attention_inputs const& in) {
  if (kernels::try_flash_attention(out, in, stream_)) {
    has_run_flash_attention_ = true;
    return;
  }
  if (plans_.try_fused_attention(out, in)) {
    return;
  }
  if (out.shape.rank() == 3) {
    attend_by_matmuls(out, in);
    return;
  }
  for (std::int64_t i = 0; i < out.shape[0]; ++i) {
    attention(out[i], in.of_batch(i));
  }
}

/// Unfused attention, for a bias, FP32, or a head too wide for cuDNN. It takes as many queries at a
/// time as the scratch memory holds.
void cuda_backend::attend_by_matmuls(tensor const& out, attention_inputs const& in) {
  auto const by_head = [](tensor const& x) { return x.permute({1, 0, 2}); };
  auto const heads = out.shape[1];
  auto const keys = in.key.shape[0];
  auto const padded_keys = (keys + 7) / 8 * 8;  // Tensor cores want rows of 16 bytes.
  auto const bytes_per_query = heads * padded_keys * (sizeof(float) + size_of(out.type));
  auto const fitting = static_cast<std::int64_t>((scratch_bytes - 512) / bytes_per_query);
  require(fitting > 0, "one query's scores do not fit in the scratch memory");

  for (std::int64_t first = 0; first < out.shape[0]; first += fitting) {
    auto const count = std::min(fitting, out.shape[0] - first);
    arena memory{reinterpret_cast<std::uintptr_t>(scratch_.data()), scratch_bytes};
    auto const scores = memory.take(dtype::fp32, {heads, count, padded_keys}).slice(2, 0, keys);
    auto const probs = memory.take(out.type, {heads, count, padded_keys}).slice(2, 0, keys);
    plans_.gemm(scores, by_head(in.query.slice(0, first, count)), by_head(in.key), {}, {});
    kernels::softmax(probs, scores, in.scale, in.bias ? in.bias.slice(1, first, count) : tensor{},
                     in.sinks, stream_);
    plans_.gemm(by_head(out.slice(0, first, count)), probs, by_head(in.value), {},
                {.w_is_k_by_n = true});
  }
}

void cuda_backend::conv3d(tensor const& out, tensor const& x, tensor const& filter) {
  plans_.conv3d(out, x, filter);
}

void cuda_backend::add_norm(tensor const& out, tensor const& sum, residual const& in,
                            norm const& how) {
  kernels::normalise_rows(out, sum, in, how, {}, stream_);
}

void cuda_backend::norm_rope(tensor const& out, tensor const& x, norm const& how,
                             tensor const& cos_sin) {
  kernels::normalise_rows(out, {}, {.x = x}, how, cos_sin, stream_);
}

void cuda_backend::group_norm(tensor const& out, grouped_images const& in, norm const& how) {
  kernels::group_norm(out, in, how, scratch_, stream_);
}

void cuda_backend::copy(tensor const& out, tensor const& x) { kernels::copy(out, x, stream_); }

void cuda_backend::weighted_sum(tensor const& out, std::span<weighted const> terms) {
  kernels::weighted_sum(out, terms, stream_);
}

void cuda_backend::gather(tensor const& out, tensor const& table, tensor const& ids) {
  kernels::gather(out, table, ids, stream_);
}

void cuda_backend::glu(tensor const& out, tensor const& x, activation kind) {
  kernels::glu(out, x, kind, stream_);
}

void cuda_backend::append_to_cache(kv_cache const& cache, tensor const& qkv,
                                   token_places const& places, qk_transform const& how) {
  kernels::append_to_cache(cache, qkv, places, how, stream_);
}

/// cuDNN's flash attention takes the long runs, and our kernels the rows between them.
void cuda_backend::attend_to_cache(tensor const& out, cached_attention const& in) {
  std::int64_t done = 0;
  auto const attend_up_to = [&](std::int64_t end) {
    if (end > done) {
      auto part = in;
      part.query = in.query.slice(0, done, end - done);
      part.places = in.places.slice(done, end - done);
      auto const attended = out.slice(0, done, end - done);
      if (!kernels::try_tiled_attention(attended, part, scratch_, stream_)) {
        kernels::attend_to_cache(attended, part, stream_);
      }
    }
  };
  for (auto const& run : in.places.long_runs) {
    if (plans_.try_prefill_attention(out, in, run)) {
      attend_up_to(run.first_row);
      done = run.first_row + run.count;
    }
  }
  attend_up_to(out.shape[0]);
}

void cuda_backend::argmax_sample(tensor const& tokens, tensor const& output_ids,
                                 token_places const& places, tensor const& logits) {
  kernels::argmax_sample(tokens, output_ids, places, logits, stream_);
}

void cuda_backend::route(routing const& out, tensor const& visits, tensor const& logits) {
  kernels::route(out, visits, logits, stream_);
}

void cuda_backend::expert_linear(tensor const& out, tensor const& x, linear_weights const& weights,
                                 routing const& chosen, epilogue then) {
  if (!kernels::try_grouped_gemm(out, x, weights, chosen, then, scratch_, stream_)) {
    kernels::expert_linear(out, x, weights, chosen, then, stream_);
  }
}

void cuda_backend::mix_experts(tensor const& out, tensor const& x, tensor const& probs) {
  kernels::mix_experts(out, x, probs, stream_);
}

}  // namespace perflane::ops
