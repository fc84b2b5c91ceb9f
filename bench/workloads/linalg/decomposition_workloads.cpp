#include <algorithm>
#include <memory>
#include <vector>

#include <fmt/format.h>

#include <perflane/checks.hpp>

#include "workloads/linalg/decomposition.hpp"
#include "workloads/linalg/matrix_job.hpp"
#include "workloads/linalg/routine_choice.hpp"

namespace perflane::bench::linalg {
namespace {

/// Reads the param `routine`, and gives the routines among which tuning may choose.
std::vector<routine> read_candidates(settings& params, problem kind, std::int64_t size) {
  auto const known = routines_for(kind, 1);
  std::vector<std::string_view> names{"fastest"};
  for (auto const& each : known) {
    names.push_back(each.name);
  }
  auto const named =
      std::ranges::find(known, params.choice("routine", names.front(), names), &routine::name);
  if (named == known.end()) {
    return routines_for(kind, size);
  }
  if (size > named->max_size) {
    params.reject("routine", fmt::format(R"(is "{}", which takes a size up to {}; lower the size )"
                                         R"(or write "fastest")",
                                         named->name, named->max_size));
  }
  return {*named};
}

/// All values and vectors of a square FP32 matrix.
class decomposition_workload : public workload {
 public:
  decomposition_workload(settings& params, problem kind, std::int64_t default_size,
                         nominal_work work)
      : kind_{kind},
        job_{params, default_size, max_decomposition_size, 0.25, work},
        candidates_{read_candidates(params, kind, job_.size())} {}

  [[nodiscard]] description describe() const override {
    auto about = job_.describe();
    about.libraries["cusolver"] = cusolver_version();
    for (auto const& each : candidates_) {
      about.device_bytes =
          std::max(about.device_bytes, decomposition::device_bytes(each, job_.size()));
    }
    return about;
  }

  void set_up() override {
    gpu_ = std::make_unique<resources>();
    auto const trial = [&](routine const& how) {
      return try_routine(gpu_->library, how, job_.size(), gpu_->timer);
    };
    choice_ = choose_routine(candidates_, trial, plan_cache::from_environment(),
                             routine_key(kind_, job_.size()));
    gpu_->work = std::make_unique<decomposition>(gpu_->library, choice_.chosen, job_.size());
  }

  [[nodiscard]] output_check check() override {
    gpu_->work->poison_output();
    gpu_->work->solve();
    auto result = check_output();
    gpu_->work->poison_output();  // What check_after_timing finds is then the timed runs' work.
    return result;
  }

  [[nodiscard]] sample run() override {
    auto const solve = [&] { gpu_->work->solve(); };
    return job_.measure(gpu_->timer, solve, gpu_->work->held_bytes());
  }

  [[nodiscard]] output_check check_after_timing() override { return check_output(); }

  [[nodiscard]] std::vector<std::string> plans() const override {
    return {std::string{choice_.chosen.name}};
  }

  [[nodiscard]] std::map<std::string, std::string> notes() const override {
    auto facts = job_.notes();
    facts["plan"] = choice_.chosen.name;
    if (!choice_.trials.empty()) {
      facts["tuning"] = choice_.trials;
    }
    return facts;
  }

 private:
  struct resources {
    cuda_stream stream;
    gpu_timer timer{stream};
    cusolver_context library{stream};
    std::unique_ptr<decomposition> work;
  };

  [[nodiscard]] output_check check_output() const {
    return combine({{std::string{choice_.chosen.name}, gpu_->work->check_output()}});
  }

  problem kind_;
  matrix_job job_;
  std::vector<routine> candidates_;
  routine_choice choice_;
  std::unique_ptr<resources> gpu_;
};

// The counts of operations are the customary ones, of QR iteration with all vectors.

struct svd_workload final : decomposition_workload {
  explicit svd_workload(workload_config& config)
      : decomposition_workload{
            config.params, problem::svd, 2048, {.flops_per_cube = 21, .matrices_moved = 3}} {}
};

struct eigen_workload final : decomposition_workload {
  explicit eigen_workload(workload_config& config)
      : decomposition_workload{
            config.params, problem::eigen, 4096, {.flops_per_cube = 9, .matrices_moved = 2}} {}
};

registration<svd_workload> const svd_entry{"svd", "linalg"};
registration<eigen_workload> const eigen_entry{"eigen", "linalg"};

}  // namespace
}  // namespace perflane::bench::linalg
