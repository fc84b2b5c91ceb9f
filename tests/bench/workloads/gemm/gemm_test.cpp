#include <perflane/cuda/device.hpp>

#include "bench/workloads/workload_driver.hpp"
#include "fixtures/gpu_test.hpp"
#include "fixtures/scratch_cache.hpp"
#include "ops/cuda/plan_choice.hpp"
#include "workloads/gemm/checked_gemm.hpp"
#include "workloads/gemm/reference.hpp"

namespace perflane::bench {
namespace {

using testing::ElementsAre;
using testing::Field;
using texts = std::vector<std::string>;

TEST(gemm_params, a_precision_names_its_feature_and_peak) {
  auto const about = create_workload("gemm", {{"precision", "fp16"}, {"size", 8192}})->describe();
  EXPECT_THAT(about.features, ElementsAre("fp16"));
  ASSERT_THAT(about.metrics, ElementsAre(Field(&metric::name, "tflops")));
  EXPECT_EQ(about.metrics[0].peak, "fp16");
  EXPECT_TRUE(about.metrics[0].gated);
  EXPECT_GE(about.device_bytes, 8192U * 8192U * (2 + 2 + 2 + 4));
  EXPECT_THAT(about.libraries.at("cublaslt"), testing::MatchesRegex("1[0-9]\\.[0-9]+\\.[0-9]+"));
  EXPECT_THAT(create_workload("gemm", {{"precision", "fp32"}})->describe().features, ElementsAre());
}

TEST(gemm_params, a_block_scaled_precision_has_a_feature_of_its_own_and_its_values_peak) {
  for (auto const& [name, peak] : {std::pair{"nvfp4", "fp4"}, {"mxfp8", "fp8"}}) {
    auto const about = create_workload("gemm", {{"precision", name}})->describe();
    EXPECT_THAT(about.features, ElementsAre(name));
    EXPECT_THAT(about.metrics, ElementsAre(Field(&metric::peak, peak)));
    EXPECT_EQ(refused_key("gemm", {{"precision", name}, {"k", 48}}), "params.k");
  }
}

TEST(gemv_params, the_default_is_gated_and_far_larger_than_any_cache) {
  auto const about = create_workload("gemv")->describe();
  ASSERT_THAT(about.metrics, ElementsAre(Field(&metric::name, "gbps")));
  EXPECT_TRUE(about.metrics[0].gated);
  EXPECT_GE(about.device_bytes, 16ULL * 5120 * 16384 * 2);
  EXPECT_FALSE(create_workload("gemv", {{"n", 128}, {"k", 128}})->describe().metrics[0].gated);
  EXPECT_EQ(refused_key("gemv", {{"k", 200}}), "params.k");
}

TEST(gemm_params, sustained_timing_adds_efficiency) {
  EXPECT_THAT(create_workload("gemm", {{"timing", "sustained"}})->describe().metrics,
              ElementsAre(Field(&metric::name, "tflops"), Field(&metric::per_watt_of, "tflops")));
}

TEST(gemm_params, what_cannot_work_is_refused) {
  EXPECT_EQ(refused_key("gemm", {{"precision", "fp64"}}), "params.precision");
  EXPECT_EQ(refused_key("gemm", {{"size", 0}}), "params.size");
  EXPECT_EQ(refused_key("gemm", {{"precision", "fp8"}, {"k", 1000}}), "params.k");
  EXPECT_EQ(refused_key("gemm", {{"seconds", 5}}), "params.seconds");
  EXPECT_EQ(refused_key("gemm", {{"timing", "sustained"}, {"seconds", 0.5}}), "params.seconds");
}

TEST(gemm_params, each_further_shape_has_its_metric) {
  texts const shapes{"up=4096x8192x1024", "tiny_2=1x16x16"};
  auto const metrics = create_workload("gemm", {{"more_shapes", shapes}})->describe().metrics;
  ASSERT_THAT(metrics,
              ElementsAre(Field(&metric::name, "tflops"), Field(&metric::name, "up_tflops"),
                          Field(&metric::name, "tiny_2_tflops")));
  EXPECT_TRUE(metrics[1].gated);
  EXPECT_FALSE(metrics[2].gated);
  EXPECT_EQ(refused_key("gemm", {{"more_shapes", shapes}, {"timing", "sustained"}}),
            "params.more_shapes");
}

TEST(gemm_params, a_malformed_or_repeated_shape_is_refused) {
  for (auto const* text :
       {"", "b", "=1x16x16", "B=1x16x16", "b=1x16", "b=1x16x16x", "b=0x16x16", "b=1x-16x16",
        "b=1x16x8", "b=1x16x65536", "b=99999999999999999999x16x16", "a=1x16x16"}) {
    EXPECT_EQ(
        refused_key("gemm", {{"precision", "int8"}, {"more_shapes", texts{"a=1x16x16", text}}}),
        "params.more_shapes")
        << text;
  }
}

class gpu_gemm : public gpu_test {
 protected:
  /// The precisions that this GPU has.
  [[nodiscard]] static std::vector<std::string> precisions() {
    int const capability = 10 * device_attribute(cudaDevAttrComputeCapabilityMajor) +
                           device_attribute(cudaDevAttrComputeCapabilityMinor);
    std::vector<std::string> names{"fp32", "fp16", "int8"};
    if (capability >= 80) {
      names.insert(names.end(), {"tf32", "bf16"});
    }
    if (capability >= 89) {
      names.emplace_back("fp8");
    }
    if (capability >= 100) {
      names.insert(names.end(), {"nvfp4", "mxfp8"});
    }
    return names;
  }

  scratch_cache scratch;
};

TEST_F(gpu_gemm, the_reference_agrees_with_the_host_in_double_precision) {
  constexpr std::size_t m = 67;
  constexpr std::size_t n = 131;
  constexpr std::size_t k = 45;
  buffer const x{memory_kind::device, m * k * sizeof(float)};
  buffer const w{memory_kind::device, n * k * sizeof(float)};
  buffer const y{memory_kind::device, m * n * sizeof(float)};
  fill_uniform(x.as<float>(), 1, stream());
  fill_uniform(w.as<float>(), 2, stream());
  reference_matmul({x.bytes()}, {w.bytes()}, k, y.as<float>(), stream());

  auto const xs = download<float>(x.bytes());
  auto const ws = download<float>(w.bytes());
  auto const ys = download<float>(y.bytes());
  for (std::size_t i = 0; i < ys.size(); ++i) {
    double sum = 0.0;
    for (std::size_t at = 0; at < k; ++at) {
      sum += double{xs[i / n * k + at]} * ws[i % n * k + at];
    }
    ASSERT_NEAR(ys[i], sum, 5e-6) << i;
  }
}

TEST_F(gpu_gemm, every_precision_is_sound_at_odd_shapes) {
  for (auto const& name : precisions()) {
    SCOPED_TRACE(name);
    auto const step = precision_named(name).row_multiple;
    expect_sound(
        *create_workload("gemm", {{"precision", name},
                                  {"m", 131},
                                  {"n", 17 * step},
                                  {"k", 67 * step},
                                  {"more_shapes", texts{"wide=77x224x96", "row=1x96x224"}}}));
  }
}

TEST_F(gpu_gemm, gemv_is_sound_and_counts_every_operand_once) {
  if (device_attribute(cudaDevAttrComputeCapabilityMajor) < 8) {
    GTEST_SKIP() << "this GPU has no BF16";
  }
  auto const work = create_workload("gemv", {{"m", 3}, {"n", 384}, {"k", 640}});
  expect_sound(*work);
  auto const taken = work->run();
  EXPECT_NEAR(taken.metrics.at("gbps") * taken.time_s * 1e9,
              16 * 2 * (384 * 640 + 3 * 640 + 3 * 384), 1);
}

TEST_F(gpu_gemm, tuning_goes_on_without_a_plan_that_refuses_and_then_caches_none) {
  gpu_timer timer{stream()};
  plan_cache const cache{scratch.folder()};
  plan_key const key{"a GPU", "a library", "a problem"};
  texts const names{"refuses", "runs"};
  auto const launch = [](std::size_t index) {
    PERFLANE_CUDA_CHECK(index == 0 ? cudaErrorMemoryAllocation : cudaSuccess);
  };
  EXPECT_EQ(ops::choose_plan(names, launch, stream(), timer, cache, key), 1U);
  EXPECT_EQ(cache.find(key), std::nullopt);
}

TEST_F(gpu_gemm, a_hopeless_candidate_is_launched_only_once) {
  gpu_timer timer{stream()};
  std::vector<std::string> const names{"hopeless", "quick"};
  buffer const memory{memory_kind::device, std::size_t{1} << 30U};
  int hopeless_launches = 0;
  auto const launch = [&](std::size_t index) {
    hopeless_launches += index == 0 ? 1 : 0;
    for (int i = 0; index == 0 && i < 200; ++i) {
      PERFLANE_CUDA_CHECK(cudaMemsetAsync(memory.data(), i, memory.size(), stream()));
    }
  };
  EXPECT_EQ(ops::choose_plan(names, launch, stream(), timer, plan_cache{scratch.folder()},
                             {.gpu = "a GPU", .library = "a library", .problem = "a problem"}),
            1U);
  EXPECT_EQ(hopeless_launches, 1);
}

TEST_F(gpu_gemm, a_tf32_result_fails_the_fp32_check) {
  if (device_attribute(cudaDevAttrComputeCapabilityMajor) < 8) {
    GTEST_SKIP() << "this GPU has no TF32";
  }
  ops::cublaslt_context const context{stream()};
  for (auto const shape : {ops::matmul_shape{515, 260, 132}, {512, 512, 8192}, {256, 256, 32768}}) {
    SCOPED_TRACE(shape.k);
    checked_gemm const tf32{context, precision_named("tf32"), shape};
    checked_gemm const fp32{context, precision_named("fp32"), shape};
    tf32.launch();
    fp32.launch();
    EXPECT_THAT(tf32.check_output(precision_named("tf32")), passes());
    EXPECT_THAT(tf32.check_output(precision_named("fp32")), fails_with("0 are unwritten"));
    EXPECT_THAT(fp32.check_output(precision_named("fp32")), passes());
  }
}

TEST_F(gpu_gemm, one_wrong_byte_or_an_unwritten_part_fails) {
  ops::cublaslt_context const context{stream()};
  for (auto const& name : precisions()) {
    SCOPED_TRACE(name);
    auto const& format = precision_named(name);
    checked_gemm const work{context, format, {.m = 131, .n = 288, .k = 96}};
    EXPECT_THAT(work.check_output(format), fails_with("first at index 0"));

    work.launch();
    EXPECT_THAT(work.check_output(format), passes());
    flip_bits(work.output(), work.output().size() - 1, std::byte{0x40});
    EXPECT_THAT(work.check_output(format), fails_with("1 of 37728 values"));

    work.launch();
    auto const width = size_of(format.types.output);
    poison(work.output().subspan(20000 * width, 8 * width), stream());
    EXPECT_THAT(work.check_output(format), fails_with("8 of 37728 values"));
  }
}

TEST_F(gpu_gemm, a_cached_plan_is_used_only_if_the_library_offers_it) {
  ops::cublaslt_context const context{stream()};
  gpu_timer timer{stream()};
  plan_cache const cache{scratch.folder()};
  buffer const inputs = on_device(std::vector<float>(256 * 256, 1.0F));
  buffer const output{memory_kind::device, inputs.size()};

  ops::matmul tuned{context, {256, 256, 256}, {}};
  cache.store(tuned.key(), "no such algorithm");
  tuned.tune({inputs.data(), inputs.data(), output.data()}, timer, cache);
  EXPECT_THAT(tuned.plan(), testing::StartsWith("algo "));
  EXPECT_EQ(cache.find(tuned.key()), tuned.plan());

  ops::matmul recalled{context, {256, 256, 256}, {}};
  recalled.tune({}, timer, cache);  // With no operands, any launch would fail.
  EXPECT_EQ(recalled.plan(), tuned.plan());
}

}  // namespace
}  // namespace perflane::bench
