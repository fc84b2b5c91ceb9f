#include "workloads/storage/job_workload.hpp"

namespace perflane::bench::storage {
namespace {

io_job read_checkpoint_params(settings& params) {
  return with_size_params(params, {.bytes = gibibyte,
                                   .write_block = 8 * mebibyte,
                                   .read_percent = 0,
                                   .depth = 4,
                                   .end_fsync = true,
                                   .starts_empty = true});
}

/// From an empty file to one that would survive a power cut.
class checkpoint final : public job_workload {
 public:
  explicit checkpoint(workload_config& config)
      : job_workload{config, {.jobs = {read_checkpoint_params(config.params)}}} {}
};

registration<checkpoint> const checkpoint_entry{"storage-checkpoint", "storage"};

}  // namespace
}  // namespace perflane::bench::storage
