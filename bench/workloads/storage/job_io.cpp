#include "workloads/storage/job_io.hpp"

#include <fcntl.h>

#include <algorithm>
#include <limits>
#include <random>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <perflane/timing.hpp>

namespace perflane::bench::storage {
namespace {

[[noreturn]] void throw_failed(io_request const& request, std::int64_t result,
                               scratch_file const& file) {
  auto cause = result < 0 ? std::generic_category().message(static_cast<int>(-result))
                          : fmt::format("only {} were moved", result);
  if (result == -EINVAL) {
    cause += "; with O_DIRECT the block size must be a multiple of the drive's sector, so try 4096";
  }
  throw std::runtime_error{fmt::format("cannot {} {} bytes at offset {} of {}: {}",
                                       request.is_write ? "write" : "read", request.bytes,
                                       request.offset, file.name(), cause)};
}

}  // namespace

void io_stats::add_beside(io_stats const& other) {
  time_s = std::max(time_s, other.time_s);
  end_fsync_s = std::max(end_fsync_s, other.end_fsync_s);
  read_bytes += other.read_bytes;
  written_bytes += other.written_bytes;
  latencies.add(other.latencies);
}

job_io::job_io(io_job const& job, scratch_file const& file, file_contents& contents,
               verify_mode checking)
    : job_{job},
      file_{file},
      contents_{contents},
      checking_{checking},
      memory_{job.depth * job.largest_block()},
      order_{job, std::random_device{}()} {
  for (std::size_t i = 0; i < job.depth; ++i) {
    auto& slot = slots_.emplace_back();
    slot.buffer = memory().subspan(i * job.largest_block(), job.largest_block());
    contents_.fill_noise(slot.buffer, 0);
    slot.noise_phase = 0;
  }
}

io_stats job_io::run(io_engine_kind kind, block_sink const& sink) {
  auto const engine = kind == io_engine_kind::io_uring ? make_uring_engine(job_.depth, job_.batches)
                                                       : make_thread_engine(job_.depth);
  if (!job_.direct) {
    file_.evict();
    file_.advise(job_.random ? POSIX_FADV_RANDOM : POSIX_FADV_SEQUENTIAL);
  }
  sink_ = sink;
  stats_ = {};
  auto const loop_bytes = job_.loop_bytes > 0 ? job_.loop_bytes : job_.file_bytes();
  bytes_left_ =
      job_.time_based ? std::numeric_limits<std::uint64_t>::max() : loop_bytes * job_.loops;

  auto const began = clock::now();
  deadline_ = job_.runtime_s > 0.0
                  ? began + std::chrono::duration_cast<clock::duration>(seconds{job_.runtime_s})
                  : clock::time_point::max();
  while (bytes_left_ > 0) {
    pass_is_over_ = false;
    engine->run(file_.number(), *this);
    if (!job_.direct && bytes_left_ > 0 && stats_.latencies.count() > 0) {
      file_.evict();
    }
  }
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  // A buffered write has measured only memory until it is synced.
  if (job_.writes() && (job_.end_fsync || !job_.direct)) {
    stats_.end_fsync_s = time_on_host([&] { file_.sync(); });
  }
  stats_.time_s = seconds{clock::now() - began}.count();
  return std::move(stats_);
}

std::optional<io_request> job_io::take_request() {
  std::scoped_lock const lock{mutex_};
  if (bytes_left_ == 0 || pass_is_over_) {
    return std::nullopt;
  }
  auto request = order_.next();
  // The next pass waits for this one only where they could race for a block, or share a cache.
  if (!request && job_.direct && !job_.writes()) {
    request = order_.next();
  }
  pass_is_over_ = !request;
  if (request) {
    bytes_left_ -= std::min<std::uint64_t>(bytes_left_, request->bytes);
  }
  return request;
}

std::optional<request_source::transfer> job_io::start(std::size_t slot) noexcept {
  auto const request = take_request();
  if (!request) {
    return std::nullopt;
  }
  auto& state = slots_[slot];
  state.request = *request;
  if (request->is_write) {
    auto const block = state.buffer.first(request->bytes);
    auto const phase = request->offset % file_contents::period;
    if (std::exchange(state.noise_phase, phase) != phase) {
      contents_.fill_noise(block, request->offset);
    }
    contents_.stamp(block, request->offset);
  } else {
    state.noise_phase.reset();
  }
  state.started = clock::now();
  return transfer{*request, state.buffer.data()};
}

void job_io::finish(std::size_t slot, std::int64_t result) noexcept {
  try {
    accept(slots_[slot], result);
  } catch (...) {
    std::scoped_lock const lock{mutex_};
    failure_ = failure_ ? failure_ : std::current_exception();
    bytes_left_ = 0;
  }
}

void job_io::accept(slot_state const& slot, std::int64_t result) {
  auto const now = clock::now();
  auto const& request = slot.request;
  if (std::cmp_not_equal(result, request.bytes)) {
    throw_failed(request, result, file_);
  }
  auto const block = slot.buffer.first(request.bytes);
  auto const wrong =
      request.is_write ? std::nullopt : contents_.first_wrong(block, request.offset, checking_);

  std::unique_lock lock{mutex_};
  stats_.latencies.add(now - slot.started);
  (request.is_write ? stats_.written_bytes : stats_.read_bytes) += request.bytes;
  auto const written_bytes = stats_.written_bytes;
  first_wrong_ = first_wrong_ ? first_wrong_ : wrong;
  if (now >= deadline_) {
    bytes_left_ = 0;
  }
  lock.unlock();

  if (request.is_write) {
    sync_if_due(written_bytes / request.bytes);
  } else if (sink_) {
    sink_(block, request.offset);
  }
}

void job_io::sync_if_due(std::uint64_t writes) const {
  auto const is_due = [&](int every) { return every > 0 && writes % every == 0; };
  if (is_due(job_.fsync_every)) {
    file_.sync();
  } else if (is_due(job_.fdatasync_every) && ::fdatasync(file_.number()) != 0) {
    throw_errno("cannot sync " + file_.name());
  }
}

}  // namespace perflane::bench::storage
