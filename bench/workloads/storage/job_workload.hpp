#pragma once

#include <functional>
#include <list>
#include <string>
#include <vector>

#include <perflane/workload.hpp>

#include "workloads/storage/job_runner.hpp"
#include "workloads/storage/test_folder.hpp"

namespace perflane::bench::storage {

/// Reads the params `bytes`, `block_bytes` and `depth`, whose defaults are those of `job`.
[[nodiscard]] io_job with_size_params(settings& params, io_job job);

/// What a job does, in words and exact numbers.
[[nodiscard]] std::string summary_of(io_job const& job);

/// The base of every storage workload: jobs on files in one folder. It reads the params
/// `scratch_dir` and `io_engine`.
class job_workload : public workload {
 public:
  job_workload(workload_config& config, job_plan plan);

  [[nodiscard]] description describe() const override;
  void set_up() override;
  [[nodiscard]] output_check check() override;
  [[nodiscard]] sample run() override { return run_into({}); }
  [[nodiscard]] output_check check_after_timing() override;
  [[nodiscard]] std::map<std::string, std::string> notes() const override;

 protected:
  [[nodiscard]] std::vector<io_job> const& jobs() const noexcept { return jobs_; }
  [[nodiscard]] job_runner& first_runner() { return runners_.front().front(); }
  [[nodiscard]] sample run_into(block_sink const& sink);

 private:
  [[nodiscard]] io_engine_kind io_engine_for(io_job const& job) const;
  [[nodiscard]] std::string io_engine_names() const;
  [[nodiscard]] std::string obstacle() const;
  [[nodiscard]] output_check check_each(std::function<output_check(job_runner&)> const& check_one);

  std::vector<io_job> jobs_;
  bool names_files_;
  test_folder folder_;
  std::string wanted_io_engine_;
  std::string uring_problem_;
  std::vector<std::list<job_runner>> runners_;  ///< For each job, its copies.
};

}  // namespace perflane::bench::storage
