#include <fmt/format.h>

#include "common/paths.hpp"
#include "support/error.hpp"
#include "workloads/storage/fio_jobs.hpp"
#include "workloads/storage/job_workload.hpp"

namespace perflane::bench::storage {
namespace {

job_plan read_job_file(workload_config& config) {
  auto const example = install_root() / "../share/perflane/configs/storage/training.fio";
  auto const file = path_in_config(config, config.params.text("job_file", example.string()));
  try {
    return read_fio_jobs(file);
  } catch (input_error const& error) {
    config.params.reject("job_file", fmt::format("cannot be used: {}", error.what()));
  }
}

/// The jobs of a fio job file.
class fio_workload final : public job_workload {
 public:
  explicit fio_workload(workload_config& config) : job_workload{config, read_job_file(config)} {}

  [[nodiscard]] description describe() const override {
    auto about = job_workload::describe();
    about.samples = 1;  // As fio would; a job file sets its own length.
    // What the jobs mean and not how they are written, so that a comment or a folder may change.
    for (std::size_t i = 0; i < jobs().size(); ++i) {
      about.inputs[fmt::format("{}_{}", i + 1, jobs()[i].name)] = summary_of(jobs()[i]);
    }
    return about;
  }
};

registration<fio_workload> const fio_entry{"storage-fio", "storage"};

}  // namespace
}  // namespace perflane::bench::storage
