#include "ops/dry/dry_backend.hpp"
#include "ops/dry/expect.hpp"

namespace perflane::ops {
namespace {

using dry::expect_dense;

void expect_places(token_places const& places, std::int64_t rows) {
  expect_dense("the slots", places.slots, dtype::int32, {rows});
  expect_dense("the positions", places.positions, dtype::int32, {rows});
}

/// `heads` is [rows, any number of heads, head_dim].
void expect_cache_for(kv_cache const& cache, tensor const& heads) {
  auto const& shape = cache.keys.shape;
  expect_dense("the cached keys", cache.keys, heads.type,
               {shape[0], shape[1], shape[2], heads.width()});
  expect_dense("the cached values", cache.values, heads.type, shape);
  require(heads.width() % 8 == 0 && heads.width() <= max_cached_head_dim,
          "a cached head must be a multiple of 8 wide, and at most 256");
}

}  // namespace

void dry_backend::append_to_cache(kv_cache const& cache, tensor const& qkv,
                                  token_places const& places, qk_transform const& how) {
  expect_dense("the queries, keys and values", qkv, qkv.type,
               {qkv.shape[0], qkv.shape[1], qkv.width()});
  expect_cache_for(cache, qkv);
  expect_places(places, qkv.shape[0]);
  require(qkv.shape[1] >= 2 * cache.keys.shape[1], "a row lacks some keys or values");
  for (auto const& own : {how.q_norm, how.k_norm}) {
    require(own.kind == norm_kind::none || own.is_plain_rms(),
            "a head's norm must be a plain RMS norm");
    dry::expect_if_present("the scale of a head's norm", own.scale, dtype::fp32, {qkv.width()});
  }
  if (auto const& cos_sin = how.cos_sin) {
    expect_dense("the rotations", cos_sin, dtype::fp32, {cache.keys.shape[2], cos_sin.shape[1], 2});
    require(2 * cos_sin.shape[1] <= qkv.width(), "RoPE rotates more channels than a head has");
  }
}

// How many keys there are is known only on the device, so these FLOPs are not counted.
void dry_backend::attend_to_cache(tensor const& out, cached_attention const& in) {
  auto const heads = out.shape[1];
  expect_dense("attention's output", out, out.type, {out.shape[0], heads, out.width()});
  dry::expect("attention's query", in.query, out.type, out.shape);
  require(in.query.address % 16 == 0 && (in.query.strides[0] | in.query.strides[1]) % 8 == 0,
          "a query's heads must be aligned to 8 channels");
  expect_cache_for(in.cache, out);
  expect_places(in.places, out.shape[0]);
  require(heads % in.cache.keys.shape[1] == 0, "the heads must share the KV heads evenly");
  dry::expect_if_present("attention's bias", in.bias, dtype::fp32, {in.cache.keys.shape[2], heads},
                         dry::packing::dense);
  dry::expect_if_present("attention's sinks", in.sinks, dtype::fp32, {heads});
}

void dry_backend::argmax_sample(tensor const& tokens, tensor const& output_ids,
                                token_places const& places, tensor const& logits) {
  auto const rows = logits.shape[0];
  expect_dense("the logits", logits, logits.type, {rows, logits.width()});
  expect_dense("the tokens", tokens, dtype::int32, {rows});
  expect_dense("the output ids", output_ids, dtype::int32,
               {output_ids.shape[0], output_ids.width()});
  expect_places(places, rows);
}

}  // namespace perflane::ops
