#include <limits>
#include <numbers>

#include <fmt/format.h>

#include <perflane/cuda/data.hpp>
#include <perflane/seeded.hpp>

#include "bench/workloads/linalg/linalg_reference.hpp"
#include "bench/workloads/workload_driver.hpp"
#include "fixtures/gpu_test.hpp"
#include "fixtures/scratch_cache.hpp"
#include "workloads/gemm/checked_gemm.hpp"
#include "workloads/linalg/accuracy.hpp"
#include "workloads/linalg/decomposition.hpp"
#include "workloads/linalg/kernels.hpp"
#include "workloads/linalg/matrix_job.hpp"
#include "workloads/linalg/routine_choice.hpp"

namespace perflane::bench::linalg {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Pair;

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

TEST(linalg_params, each_workload_reports_rate_bandwidth_memory_and_energy) {
  for (auto const* name : {"matrix-product", "svd", "eigen"}) {
    EXPECT_THAT(
        create_workload(name)->describe().metrics,
        ElementsAre(AllOf(Field(&metric::peak, "fp32"), Field(&metric::gated, true)),
                    Field(&metric::peak, "dram"), Field(&metric::kind, metric_kind::peak_memory),
                    Field(&metric::energy_over, "time_s")));
    EXPECT_FALSE(create_workload(name, {{"size", 100}})->describe().metrics[0].gated);
  }
  EXPECT_THAT(create_workload("svd")->describe().libraries.at("cusolver"),
              testing::MatchesRegex("1[0-9]\\.[0-9]+\\.[0-9]+"));
  EXPECT_FALSE(create_workload("matrix-product")->describe().libraries.contains("cusolver"));
}

TEST(linalg_params, the_bytes_needed_hold_past_32_bits) {
  auto const matrices = [](char const* name) {
    auto const about = create_workload(name, {{"size", 20000}})->describe();
    return static_cast<double>(about.device_bytes) / 1.6e9;
  };
  EXPECT_NEAR(matrices("matrix-product"), 4, 0.1);
  EXPECT_GT(matrices("eigen"), 4);
  EXPECT_GT(matrices("svd"), matrices("eigen") + 2);
  EXPECT_LT(matrices("svd") * 1.6, 44) << "the soak size must fit a GPU of 48 GB";
}

TEST(linalg_params, what_cannot_work_is_refused) {
  for (auto const* name : {"matrix-product", "svd", "eigen"}) {
    EXPECT_EQ(refused_key(name, {{"size", 0}}), "params.size");
    EXPECT_EQ(refused_key(name, {{"size", 50000}}), "params.size");
    EXPECT_EQ(refused_key(name, {{"seconds", -1}}), "params.seconds");
  }
  EXPECT_EQ(refused_key("svd", {{"routine", "syevd"}}), "params.routine");
  EXPECT_EQ(refused_key("svd", {{"routine", "gesvd"}, {"size", 20000}}), "params.routine");
  EXPECT_EQ(refused_key("svd", {{"routine", "gram"}, {"size", 20000}}), "");
}

TEST(linalg_rates, follow_from_the_nominal_work) {
  auto params = settings_of("params", {});
  matrix_job const job{params, 20000, 20000, 1, {.flops_per_cube = 2, .matrices_moved = 3}};
  EXPECT_THAT(
      job.sample_of(0.5, 5'000'000'000).metrics,
      ElementsAre(Pair("gbps", DoubleNear(9.6, 1e-9)), Pair("peak_memory_gb", DoubleNear(5, 1e-9)),
                  Pair("tflops", DoubleNear(32, 1e-9))));
}

TEST(linalg_host_reference, finds_known_values) {
  auto const near = [](double value) { return DoubleNear(value, 1e-10); };
  EXPECT_THAT(host_values(problem::svd, {3, 0, 4, 5}, 2),
              ElementsAre(near(std::sqrt(45.0)), near(std::sqrt(5.0))));
  EXPECT_THAT(host_values(problem::eigen, {0, 1, 0, 1, 0, 1, 0, 1, 0}, 3),
              ElementsAre(near(-std::numbers::sqrt2), near(0), near(std::numbers::sqrt2)));
}

TEST(linalg_verdict, values_must_be_finite_and_in_order) {
  auto const judge = [](problem kind, std::vector<float> const& values) {
    return check_errors(kind, {values, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}});
  };
  EXPECT_THAT(judge(problem::svd, {2, 2, 0}), passes());
  EXPECT_THAT(judge(problem::svd, {0, 0, 0}), passes());
  EXPECT_THAT(judge(problem::eigen, {-1, 2, 2}), passes());
  EXPECT_THAT(judge(problem::svd, {3, 1, 2}), fails_with("value 2 is out of order"));
  EXPECT_THAT(judge(problem::eigen, {3, 2, 1}), fails_with("value 1 is out of order"));
  EXPECT_THAT(judge(problem::svd, {3, 2, -1}), fails_with("value 2 is negative"));
  EXPECT_THAT(judge(problem::svd, {3, not_a_number, 1}), fails_with("value 1 is unwritten"));
  EXPECT_THAT(judge(problem::svd, {INFINITY, 2, 1}), fails_with("value 0 is unwritten"));
}

TEST(linalg_verdict, one_vector_past_the_limit_fails) {
  auto const limit = static_cast<float>(error_limit(2));
  auto const judge = [](float residual, float right, float left) {
    return check_errors(problem::svd, {{100, 1}, {0, residual}, {0, right}, {0, left}});
  };
  EXPECT_THAT(judge(99 * limit, 0.99F * limit, 0.99F * limit), passes());
  for (float const bad : {1.01F * limit, not_a_number}) {
    EXPECT_THAT(judge(100 * bad, 0, 0), fails_with("residual: 1 of 2 vectors"));
    EXPECT_THAT(judge(0, bad, 0), fails_with("right orthogonality: 1 of 2 vectors"));
    EXPECT_THAT(judge(0, 0, bad), fails_with("left orthogonality: 1 of 2 vectors"));
    EXPECT_THAT(check_errors(problem::eigen, {{-100, 1}, {99 * limit, 0}, {0, bad}}),
                fails_with("orthogonality: 1 of 2 vectors"));
  }
  EXPECT_LT(error_limit(max_decomposition_size), 1e-3);
}

class linalg_choice : public testing::Test {
 protected:
  /// A routine without a time is the fastest, and inaccurate.
  routine_choice choose(std::map<std::string_view, double> const& times, std::int64_t size = 100) {
    auto const trial = [&](routine const& how) {
      return times.contains(how.name) ? routine_trial{times.at(how.name), {true, ""}}
                                      : routine_trial{0.0, {false, "too far"}};
    };
    return choose_routine(routines_for(problem::svd, size), trial, cache, key);
  }

  scratch_cache scratch;
  plan_cache cache{scratch.folder()};
  plan_key key{"GPU", "cuSOLVER", "svd"};
};

TEST_F(linalg_choice, the_fastest_accurate_routine_wins_and_is_remembered) {
  auto const first = choose({{"gram", 3}, {"gesvda", 2}, {"gesvd", 1.99}});
  EXPECT_EQ(first.chosen.name, "gesvda");
  EXPECT_EQ(first.trials, "gram 3 s; gesvda 2 s; gesvdj rejected (too far); gesvd 1.99 s");

  auto const second = choose({{"gram", 1}});
  EXPECT_EQ(second.chosen.name, "gesvda");
  EXPECT_EQ(second.trials, "");
}

TEST_F(linalg_choice, a_cached_routine_that_is_no_candidate_is_replaced) {
  cache.store(key, "gesvdj");
  EXPECT_EQ(choose({{"gesvd", 1}}, 8192).chosen.name, "gesvd");
  EXPECT_EQ(cache.find(key), "gesvd");
}

TEST_F(linalg_choice, nothing_is_remembered_when_all_are_inaccurate) {
  EXPECT_THAT(choose({}).trials, HasSubstr("gram rejected"));
  EXPECT_EQ(cache.find(key), std::nullopt);
}

TEST_F(linalg_choice, a_lone_candidate_is_not_tried) {
  auto const choice = choose({}, 20000);
  EXPECT_EQ(choice.chosen.name, "gram");
  EXPECT_EQ(choice.trials, "");
}

class gpu_linalg : public gpu_test {
 protected:
  [[nodiscard]] std::vector<float> read(std::span<float const> values) const {
    return download<float>(std::as_bytes(values));
  }

  void write(std::span<float> to, std::vector<float> const& values) const {
    upload(std::as_writable_bytes(to.first(values.size())), values);
  }

  /// The bound is loose enough for Jacobi's method, which tuning may reject. A wrong layout or
  /// order is off by about 1.
  void expect_agrees_with_host(cusolver_context const& library, routine const& how,
                               std::int64_t size) const {
    decomposition const work{library, how, size};
    work.solve();
    work.solve();  // The first must leave the matrix as it was.
    auto const result = work.result();
    auto const n = static_cast<std::size_t>(result.size);
    auto const matrix = read(work.matrix());
    auto const left = read(result.left);
    auto const right = read(result.right);
    auto const expected = host_values(result.kind, matrix, n);
    double const norm = std::max(std::abs(expected.front()), std::abs(expected.back()));
    auto const errors = measure_errors(work.matrix(), result, stream());
    for (std::size_t j = 0; j < n; ++j) {
      ASSERT_NEAR(errors.values[j], expected[j], 1e-4 * norm) << j;
      double const residual =
          host_distance(matrix, n, &right[j * n], errors.values[j], &left[j * n]);
      ASSERT_LT(residual, 1e-4 * norm) << j;
      ASSERT_NEAR(errors.residuals[j], residual, 1e-6 * norm) << j;

      std::vector<float> basis_vector(n);
      basis_vector[j] = 1;
      double const gram = host_distance(right, n, &right[j * n], 1, basis_vector.data());
      ASSERT_LT(gram, 1e-3) << j;
      ASSERT_NEAR(errors.right_gram[j], gram, 2e-6) << j;
    }
  }

  void expect_accurate_at_soak_size(problem kind) const {
    cusolver_context const library{stream()};
    gpu_timer timer{stream()};
    decomposition const work{library, routines_for(kind, 20000).front(), 20000};
    RecordProperty("solve_s", std::to_string(timer.elapsed([&] { work.solve(); })));
    auto const verdict = work.check_output();
    RecordProperty("check", verdict.detail);
    EXPECT_THAT(verdict, passes());
  }

  scratch_cache scratch;
};

TEST_F(gpu_linalg, every_routine_agrees_with_the_host) {
  cusolver_context const library{stream()};
  for (auto const kind : {problem::svd, problem::eigen}) {
    for (std::int64_t const size : {1, 2, 32, 67}) {
      for (auto const& how : routines_for(kind, size)) {
        SCOPED_TRACE(fmt::format("{} at {}", how.name, size));
        EXPECT_NO_THROW(expect_agrees_with_host(library, how, size));
      }
    }
  }
}

TEST_F(gpu_linalg, every_workload_is_sound) {
  for (auto const* name : {"matrix-product", "svd", "eigen"}) {
    for (int const size : {1, 131, 600}) {
      SCOPED_TRACE(fmt::format("{} at {}", name, size));
      auto const work = create_workload(name, {{"size", size}, {"seconds", 0.01}});
      expect_sound(*work);
      EXPECT_LE(work->run().metrics.at("peak_memory_gb") * 1e9, work->describe().device_bytes);
    }
  }
}

TEST_F(gpu_linalg, a_second_run_takes_its_routine_from_the_cache) {
  auto const notes_of_a_run = [] {
    auto const work = create_workload("svd", {{"size", 100}});
    work->set_up();
    return work->notes();
  };
  auto first = notes_of_a_run();
  EXPECT_THAT(first["tuning"], HasSubstr(first["plan"]));
  first.erase("tuning");
  EXPECT_EQ(notes_of_a_run(), first);
}

TEST_F(gpu_linalg, no_workspace_exceeds_its_allowance) {
  cusolver_context const library{stream()};
  for (auto const kind : {problem::svd, problem::eigen}) {
    for (std::int64_t const size : {1, 2048, 4096, 8192, 10000, 16384, 20000, 23000}) {
      for (auto const& how : routines_for(kind, size)) {
        auto const name = fmt::format("{}_{}", how.name, size);
        workspace_bytes bytes;
        EXPECT_NO_THROW(bytes = how.workspace(library, {.size = size})) << name;
        EXPECT_LE(bytes.device, how.workspace_allowance(size)) << name;
        RecordProperty(name, fmt::format("device {}, host {}", bytes.device, bytes.host));
      }
    }
  }
}

TEST_F(gpu_linalg, a_spoiled_result_fails) {
  constexpr std::size_t n = 131;
  cusolver_context const library{stream()};
  for (auto const kind : {problem::svd, problem::eigen}) {
    SCOPED_TRACE(problem_name(kind));
    decomposition const work{library, routines_for(kind, n).front(), n};
    auto const result = work.result();
    EXPECT_THAT(work.check_output(), fails_with("value 0 is unwritten"));
    work.solve();
    EXPECT_THAT(work.check_output(), passes());

    write(result.values, {1.001F * read(result.values)[0]});
    EXPECT_THAT(work.check_output(), fails_with("residual: 1 of 131"));

    for (auto const vectors : {result.left, result.right}) {
      for (float const change : {0.001F, not_a_number}) {
        work.solve();
        write(vectors.subspan(n - 1), {read(vectors)[n - 1] + change});
        EXPECT_THAT(work.check_output(), fails_with("residual: 1 of 131"));
      }
    }

    work.solve();  // A true pair given twice has no residual.
    write(result.values.subspan(1), read(result.values.first(1)));
    write(result.left.subspan(n), read(result.left.first(n)));
    write(result.right.subspan(n), read(result.right.first(n)));
    EXPECT_THAT(work.check_output(), fails_with("orthogonality: 2 of 131"));
  }
}

TEST_F(gpu_linalg, each_side_has_its_own_orthogonality_check) {
  // The second value is 0, so the length of its vectors is in no residual.
  auto const check = [&](float left_length, float right_length) {
    buffer const matrix = on_device<float>({3, 0, 0, 0});
    buffer const values = on_device<float>({3, 0});
    buffer const left = on_device<float>({1, 0, 0, left_length});
    buffer const right = on_device<float>({1, 0, 0, right_length});
    factors const result{problem::svd, 2, values.as<float>(), left.as<float>(), right.as<float>()};
    return check_errors(problem::svd, measure_errors(matrix.as<float>(), result, stream()));
  };
  EXPECT_THAT(check(1, -1), passes());
  EXPECT_THAT(check(1.001F, 1), fails_with("left orthogonality"));
  EXPECT_THAT(check(1, 1.001F), fails_with("right orthogonality"));
}

TEST_F(gpu_linalg, a_routine_that_reports_failure_is_rejected) {
  cusolver_context const library{stream()};
  gpu_timer timer{stream()};
  auto broken = routines_for(problem::eigen, 8).front();
  broken.solve = [](auto const& context, auto const& x, auto const&) {
    PERFLANE_CUDA_CHECK(cudaMemsetAsync(x.status, 1, 1, context.stream()));
  };
  EXPECT_THAT(try_routine(library, broken, 8, timer).accuracy, fails_with("did not converge"));
  broken.solve = [](auto const&, auto const&, auto const&) {
    PERFLANE_CUDA_CHECK(CUSOLVER_STATUS_NOT_SUPPORTED);
  };
  EXPECT_THAT(try_routine(library, broken, 8, timer).accuracy, fails_with("not supported"));
}

class gpu_linalg_past_2_gib : public gpu_linalg {
 protected:
  void SetUp() override {
    gpu_linalg::SetUp();
    std::size_t free = 0;
    std::size_t total = 0;
    if (!IsSkipped() && cudaMemGetInfo(&free, &total) == cudaSuccess && free < 6'000'000'000) {
      GTEST_SKIP() << "needs 6 GB of GPU memory";
    }
  }
};

TEST_F(gpu_linalg_past_2_gib, the_kernels_reach_the_last_row) {
  constexpr std::size_t n = 23200;
  constexpr std::size_t last_row = (n - 1) * n;
  static_assert(last_row * sizeof(float) > 1U << 31U);
  buffer const memory{memory_kind::device, square_bytes(n)};
  buffer const distances{memory_kind::device, n * sizeof(float)};
  auto const matrix = memory.as<float>();
  auto const at = [&](std::size_t index) { return read(matrix.subspan(index, 1))[0]; };

  fill_uniform(matrix, 1, stream());
  transpose_in_place(matrix, n, stream());
  EXPECT_EQ(at(last_row), seeded_uniform(1, n - 1));
  EXPECT_EQ(at(n - 1), seeded_uniform(1, last_row));
  make_symmetric(matrix, n, stream());
  EXPECT_EQ(at(n - 1), seeded_uniform(1, n - 1));

  PERFLANE_CUDA_CHECK(cudaMemsetAsync(memory.data(), 0, memory.size(), stream()));
  write(matrix.last(2), {4, 4});
  distances_from_identity(matrix, distances.as<float>(), stream());
  EXPECT_THAT(read(distances.as<float>().last(2)), ElementsAre(1, 5));
  buffer const scales = on_device(std::vector<float>(n, 3));
  write(matrix.last(2), {3, 4});
  distances_from_scaled(matrix, scales.as<float>(), matrix, distances.as<float>(), stream());
  EXPECT_THAT(read(distances.as<float>().last(2)), ElementsAre(0, 10));
}

TEST_F(gpu_linalg_past_2_gib, a_product_is_checked_to_its_last_byte) {
  auto const& fp32 = precision_named("fp32");
  ops::cublaslt_context const context{stream()};
  checked_gemm const work{context, fp32, {.m = 23200, .n = 23200, .k = 64}};
  work.launch();
  EXPECT_THAT(work.check_output(fp32), passes());
  flip_bits(work.output(), work.output().size() - 1, std::byte{0x40});
  EXPECT_THAT(work.check_output(fp32), fails_with("first at index 538239999"));
}

// These two take up to minutes; ask for them with --gtest_also_run_disabled_tests.

TEST_F(gpu_linalg, DISABLED_the_svd_is_accurate_at_soak_size) {
  expect_accurate_at_soak_size(problem::svd);
}

TEST_F(gpu_linalg, DISABLED_the_eigenvectors_are_accurate_at_soak_size) {
  expect_accurate_at_soak_size(problem::eigen);
}

}  // namespace
}  // namespace perflane::bench::linalg
