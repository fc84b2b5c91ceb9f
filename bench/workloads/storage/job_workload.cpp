#include "workloads/storage/job_workload.hpp"

#include <algorithm>
#include <future>
#include <iterator>
#include <set>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "workloads/storage/job_metrics.hpp"

namespace perflane::bench::storage {
namespace {

/// Runs every copy of these jobs at once, and gives each job's total.
std::vector<io_stats> run_together(std::span<std::list<job_runner>> jobs, block_sink const& sink) {
  if (jobs.size() == 1 && jobs.front().size() == 1) {
    return {jobs.front().front().run(sink)};
  }
  std::vector<std::pair<std::size_t, std::future<io_stats>>> running;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    for (auto& copy : jobs[i]) {
      running.emplace_back(i, std::async(std::launch::async, &job_runner::run, &copy, sink));
    }
  }
  std::vector<io_stats> totals(jobs.size());
  for (auto& [job, result] : running) {
    totals[job].add_beside(result.get());
  }
  return totals;
}

}  // namespace

io_job with_size_params(settings& params, io_job job) {
  auto const read = [&](char const* key, std::uint64_t fallback, bounds<std::int64_t> allowed) {
    return static_cast<std::size_t>(
        params.integer(key, static_cast<std::int64_t>(fallback), allowed));
  };
  job.bytes = read("bytes", job.bytes, {sector_bytes, max_file_bytes});
  job.read_block = job.write_block =
      read("block_bytes", job.largest_block(), {sector_bytes, max_block_bytes});
  job.depth = read("depth", job.depth, {1, max_depth});
  if (job.read_block % sector_bytes != 0) {
    params.reject("block_bytes", fmt::format("is {}; O_DIRECT needs a multiple of {}",
                                             job.read_block, sector_bytes));
  }
  if (job.bytes < job.read_block) {
    params.reject("bytes",
                  fmt::format("is {}; write at least one block, {}", job.bytes, job.read_block));
  }
  return job;
}

std::string summary_of(io_job const& job) {
  std::vector<std::string> parts{job.random ? "random" : "sequential"};
  auto const add_if = [&](bool applies, std::string part) {
    if (applies) {
      parts.push_back(std::move(part));
    }
  };
  add_if(job.reads(), fmt::format("reads of {} bytes", job.read_block));
  add_if(job.writes(), fmt::format("writes of {} bytes", job.write_block));
  add_if(job.reads() && job.writes(), fmt::format("{}% reads", job.read_percent));
  parts.push_back(fmt::format("{} file(s) of {} bytes", job.copies, job.bytes));
  parts.push_back(fmt::format("depth {}", job.depth));
  add_if(job.batches != io_batches{},
         fmt::format("submitting up to {} and reaping {} to {} at once", job.batches.submit,
                     job.batches.complete_min, job.batches.complete_max));
  parts.emplace_back(job.direct ? "O_DIRECT" : "buffered");
  add_if(job.loop_bytes > 0, fmt::format("moving {} bytes", job.loop_bytes));
  add_if(job.loops > 1, fmt::format("{} loops", job.loops));
  add_if(job.runtime_s > 0.0,
         fmt::format("for {}{} s", job.time_based ? "" : "at most ", job.runtime_s));
  add_if(job.ramp_s > 0.0, fmt::format("after {} s untimed", job.ramp_s));
  add_if(job.fsync_every > 0, fmt::format("fsync every {} writes", job.fsync_every));
  add_if(job.fdatasync_every > 0, fmt::format("fdatasync every {} writes", job.fdatasync_every));
  add_if(job.end_fsync, "fsync at the end");
  add_if(job.overwrite, "overwriting");
  add_if(job.stonewall, "after the jobs before it");
  return fmt::format("{}", fmt::join(parts, ", "));
}

job_workload::job_workload(workload_config& config, job_plan plan)
    : jobs_{std::move(plan.jobs)},
      names_files_{plan.names_files},
      folder_{config, plan.folder},
      wanted_io_engine_{config.params.choice("io_engine", "auto", {"auto", "io_uring", "threads"})},
      uring_problem_{wanted_io_engine_ == "threads" ? "not asked for" : uring_problem()} {}

description job_workload::describe() const {
  description about{.gpus = 0,
                    .warmups = 0,  // The check has woken the drive, and writes wear it.
                    .engine = io_engine_names(),
                    .skip_reason = obstacle(),
                    .storage = folder_.identity(),
                    .only_moves_data = true};
  for (auto const& job : jobs_) {
    about.host_bytes += job.copies * job_runner::host_bytes(job);
    std::ranges::move(metrics_of(job), std::back_inserter(about.metrics));
  }
  return about;
}

void job_workload::set_up() {
  if (auto const problem = obstacle(); !problem.empty()) {
    throw std::runtime_error{problem};
  }
  runners_.resize(jobs_.size());
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    while (std::ssize(runners_[i]) < jobs_[i].copies) {
      runners_[i].emplace_back(jobs_[i], folder_.path(), io_engine_for(jobs_[i]));
    }
  }
}

output_check job_workload::check() {
  return check_each([](job_runner& copy) { return copy.trial_run(); });
}

output_check job_workload::check_after_timing() {
  return check_each(&job_runner::check_after_runs);
}

sample job_workload::run_into(block_sink const& sink) {
  sample taken;
  for (std::size_t first = 0; first < jobs_.size();) {
    auto end = first + 1;
    while (end < jobs_.size() && !jobs_[end].stonewall) {
      ++end;
    }
    auto const totals = run_together(std::span{runners_}.subspan(first, end - first), sink);
    taken.time_s += std::ranges::max_element(totals, {}, &io_stats::time_s)->time_s;
    for (auto const& total : totals) {
      for (auto const& [about, value] : readings_of(jobs_[first++], total)) {
        taken.metrics[about.name] = value;
      }
    }
  }
  return taken;
}

std::map<std::string, std::string> job_workload::notes() const {
  std::map<std::string, std::string> facts{
      {"timing", "host clock, from the first request to the last completion or fsync"},
      {"io_engine", io_engine_names()}};
  facts.merge(folder_.notes());
  if (wanted_io_engine_ == "auto" && !uring_problem_.empty()) {
    facts["io_uring"] = "unavailable: " + uring_problem_;
  }
  if (names_files_) {
    facts["filename"] = "not opened or shared: each job and clone has a scratch file of its own";
  }
  for (auto const& job : jobs_) {
    facts[job.name.empty() ? "job" : "job_" + job.name] = summary_of(job);
    if (job.batches != io_batches{} && io_engine_for(job) == io_engine_kind::threads) {
      facts["batches"] = "none: without io_uring, each request has a thread and a call of its own";
    }
  }
  return facts;
}

io_engine_kind job_workload::io_engine_for(io_job const& job) const {
  return job.blocking || !uring_problem_.empty() ? io_engine_kind::threads
                                                 : io_engine_kind::io_uring;
}

std::string job_workload::io_engine_names() const {
  std::set<std::string> names;
  for (auto const& job : jobs_) {
    names.insert(
        fmt::format("{}{}", job.direct ? "" : "buffered ",
                    io_engine_for(job) == io_engine_kind::io_uring ? "io_uring" : "threads"));
  }
  return fmt::format("{}", fmt::join(names, " and "));
}

std::string job_workload::obstacle() const {
  // Threads keep the drive as busy as any batches do, but for those that wait for several requests.
  bool const lets_queue_drain =
      std::ranges::any_of(jobs_, [](io_job const& job) { return job.batches.complete_min > 1; });
  if ((wanted_io_engine_ == "io_uring" || lets_queue_drain) && !uring_problem_.empty()) {
    return fmt::format("needs io_uring, which is unavailable ({})", uring_problem_);
  }
  std::uint64_t bytes = 0;
  for (auto const& job : jobs_) {
    bytes += job.copies * job.file_bytes();
  }
  return folder_.obstacle(bytes);
}

output_check job_workload::check_each(std::function<output_check(job_runner&)> const& check_one) {
  output_check result;
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    for (auto& copy : runners_[i]) {
      result = check_one(copy);
      if (!result.passed) {
        result.detail.insert(0, jobs_[i].name.empty() ? "" : jobs_[i].name + ": ");
        return result;
      }
    }
  }
  return result;
}

}  // namespace perflane::bench::storage
