#include "workloads/storage/job_workload.hpp"

namespace perflane::bench::storage {
namespace {

io_job read_io_params(settings& params) {
  auto const access = params.choice("access", "read", {"read", "write", "mixed"});
  bool const random = params.choice("order", "sequential", {"sequential", "random"}) == "random";
  io_job job{.bytes = (random ? 1U : 2U) * std::uint64_t{gibibyte},
             .read_percent = static_cast<int>(params.integer("read_percent", 70, {1, 99})),
             .random = random,
             .depth = random ? 64U : 32U,
             .runtime_s = params.number("seconds", random ? 0.3 : 0.0, {0.0, 86400.0})};
  job.read_block = job.write_block = random ? 4096 : mebibyte;
  job.time_based = job.runtime_s > 0.0;
  if (access != "mixed") {
    if (params.contains("read_percent")) {
      params.reject("read_percent", R"(has no effect unless "access" is "mixed"; remove it)");
    }
    job.read_percent = access == "read" ? 100 : 0;
  }
  return with_size_params(params, job);
}

/// Reads, writes or both, in order or at random.
class plain_io final : public job_workload {
 public:
  explicit plain_io(workload_config& config)
      : job_workload{config, {.jobs = {read_io_params(config.params)}}} {}
};

registration<plain_io> const plain_io_entry{"storage-io", "storage"};

}  // namespace
}  // namespace perflane::bench::storage
