#include <unistd.h>

#include <cerrno>

#include "common/thread_pool.hpp"
#include "workloads/storage/io_engine.hpp"

namespace perflane::bench::storage {
namespace {

class thread_engine final : public io_engine {
 public:
  explicit thread_engine(std::size_t slots) : slots_{slots}, pool_{slots} {}

  void run(int file, request_source& source) override {
    pool_.for_each_chunk(slots_, 1, [&](std::size_t slot, std::size_t /*count*/) {
      while (auto const next = source.start(slot)) {
        auto const& [request, buffer] = *next;
        auto const offset = static_cast<off_t>(request.offset);
        auto const moved = request.is_write ? ::pwrite(file, buffer, request.bytes, offset)
                                            : ::pread(file, buffer, request.bytes, offset);
        source.finish(slot, moved < 0 ? -errno : moved);
      }
    });
  }

 private:
  std::size_t slots_;
  thread_pool pool_;
};

}  // namespace

std::unique_ptr<io_engine> make_thread_engine(std::size_t slots) {
  return std::make_unique<thread_engine>(slots);
}

}  // namespace perflane::bench::storage
