#pragma once

#include <filesystem>

#include "workloads/storage/job.hpp"

namespace perflane::bench::storage {

/// The jobs of a fio job file. Throws input_error, naming the line and the option.
[[nodiscard]] job_plan read_fio_jobs(std::filesystem::path const& file);

}  // namespace perflane::bench::storage
