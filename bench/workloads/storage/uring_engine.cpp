#include <liburing.h>

#include <system_error>

#include "workloads/storage/io_engine.hpp"

namespace perflane::bench::storage {
namespace {

// From Linux 6.1 and liburing 2.3 on, completions can wait until we ask for them, instead of
// interrupting this thread.
#ifdef IORING_SETUP_DEFER_TASKRUN
constexpr unsigned deferred_completions =
    IORING_SETUP_COOP_TASKRUN | IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN;
#else
constexpr unsigned deferred_completions = 0;
#endif

void check_uring(int result, char const* call) {
  if (result < 0) {
    throw std::system_error{-result, std::generic_category(), call};
  }
}

class uring_engine final : public io_engine {
 public:
  explicit uring_engine(std::size_t slots) : slots_{slots} {
    auto const entries = static_cast<unsigned>(slots);
    if (io_uring_queue_init(entries, &ring_, deferred_completions) != 0) {
      check_uring(io_uring_queue_init(entries, &ring_, 0), "io_uring_setup");
    }
  }
  uring_engine(uring_engine const&) = delete;
  uring_engine& operator=(uring_engine const&) = delete;
  ~uring_engine() override { io_uring_queue_exit(&ring_); }

  /// A sandbox may allow a ring but not its use, and plain reads came with Linux 5.6.
  void try_out() {
    if ((ring_.features & IORING_FEAT_RW_CUR_POS) == 0) {
      check_uring(-ENOSYS, "IORING_OP_READ");
    }
    io_uring_prep_nop(io_uring_get_sqe(&ring_));
    check_uring(io_uring_submit_and_wait(&ring_, 1), "io_uring_enter");
  }

  void run(int file, request_source& source) override {
    std::size_t in_flight = 0;
    for (std::size_t slot = 0; slot < slots_; ++slot) {
      in_flight += start(file, source, slot) ? 1 : 0;
    }
    while (in_flight > 0) {
      io_uring_cqe* done = nullptr;
      auto const waited = io_uring_wait_cqe(&ring_, &done);
      if (waited == -EINTR) {
        continue;
      }
      check_uring(waited, "io_uring_enter");
      auto const slot = static_cast<std::size_t>(done->user_data);
      source.finish(slot, done->res);
      io_uring_cqe_seen(&ring_, done);
      in_flight -= start(file, source, slot) ? 0 : 1;
    }
  }

 private:
  /// Submits each request at once, as fio does. Batches would leave the drive idle while they form.
  bool start(int file, request_source& source, std::size_t slot) {
    auto const next = source.start(slot);
    if (!next) {
      return false;
    }
    auto const& [request, buffer] = *next;
    auto* const entry = io_uring_get_sqe(&ring_);
    io_uring_prep_rw(request.is_write ? IORING_OP_WRITE : IORING_OP_READ, entry, file, buffer,
                     static_cast<unsigned>(request.bytes), request.offset);
    entry->user_data = slot;
    check_uring(io_uring_submit(&ring_), "io_uring_enter");
    return true;
  }

  std::size_t slots_;
  io_uring ring_{};
};

}  // namespace

std::unique_ptr<io_engine> make_uring_engine(std::size_t slots) {
  return std::make_unique<uring_engine>(slots);
}

std::string uring_problem() {
  try {
    uring_engine{1}.try_out();
    return {};
  } catch (std::system_error const& error) {
    return error.what();
  }
}

}  // namespace perflane::bench::storage
