#include "support/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <optional>
#include <thread>

#include <fmt/format.h>

#include "support/clock.hpp"
#include "support/files.hpp"

namespace perflane {
namespace {

constexpr std::size_t max_output_bytes = std::size_t{64} << 20U;
constexpr int exit_cannot_start = 127;

/// Runs between fork and exec, where a threaded program may make only async-signal-safe calls.
[[noreturn]] void become(char* const* arguments, pid_t parent, int output, int errors) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() == parent) {
    ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    ::dup2(output, STDOUT_FILENO);
    ::dup2(errors, STDERR_FILENO);
    ::execvp(*arguments, arguments);
  }
  ::_exit(exit_cannot_start);
}

/// The child's wait status, or nothing if `give_up` comes true first.
template <typename Predicate>
std::optional<int> wait_for(pid_t child, Predicate give_up) {
  using namespace std::chrono_literals;
  int status = 0;
  for (auto pause = 1ms; ::waitpid(child, &status, WNOHANG) != child;
       pause = std::min(pause + 1ms, 10ms)) {
    if (give_up()) {
      return std::nullopt;
    }
    std::this_thread::sleep_for(pause);
  }
  return status;
}

std::string describe_ending(int status) {
  if (WIFSIGNALED(status)) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the text per thread.
    auto const* const name = ::strsignal(WTERMSIG(status));
    return fmt::format("crashed with signal {} ({})", WTERMSIG(status), name);
  }
  switch (WEXITSTATUS(status)) {
    case 0:
      return {};
    case exit_cannot_start:
      return "could not start: the program or a library that it needs is missing";
    default:
      return fmt::format("exited with status {}", WEXITSTATUS(status));
  }
}

/// A file that children inherit. A launcher may have closed a standard stream, and a file that took
/// its number would be replaced in the child.
descriptor inheritable_memory_file() {
  descriptor const created{::memfd_create("perflane", MFD_CLOEXEC)};
  return descriptor{created.is_open() ? ::fcntl(created.get(), F_DUPFD, STDERR_FILENO + 1) : -1};
}

}  // namespace

memory_file::memory_file(std::string_view contents) : file_{inheritable_memory_file()} {
  if (!file_.is_open()) {
    throw_errno("cannot create a file in memory");
  }
  write_all(file_, contents, "a file in memory");
}

std::string memory_file::path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

std::size_t memory_file::size() const {
  struct stat about {};
  return ::fstat(file_.get(), &about) == 0 ? static_cast<std::size_t>(about.st_size) : 0;
}

std::string memory_file::contents() const {
  std::string bytes(std::min(size(), max_output_bytes), '\0');
  bytes.resize(std::max<ssize_t>(::pread(file_.get(), bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

process_result run_process(std::vector<std::string> arguments,
                           std::chrono::duration<double> time_limit) {
  std::vector<char*> pointers(arguments.size() + 1, nullptr);
  std::ranges::transform(arguments, pointers.begin(), [](auto& text) { return text.data(); });
  memory_file const output;
  memory_file const errors;

  // A launcher that ignores SIGCHLD passes that on, and the kernel then discards exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  auto const parent = ::getpid();
  auto const child = ::fork();
  if (child < 0) {
    throw_errno("cannot start " + arguments.front());
  }
  if (child == 0) {
    become(pointers.data(), parent, output.number(), errors.number());
  }
  ::setpgid(child, child);  // Both sides set it, so the group exists whichever runs first.

  auto const deadline_s = monotonic_s() + time_limit.count();
  auto const flooded = [&] { return output.size() + errors.size() > max_output_bytes; };
  auto const status = wait_for(child, [&] { return monotonic_s() > deadline_s || flooded(); });
  ::kill(-child, SIGKILL);

  process_result result;
  if (status) {
    result.failure = describe_ending(*status);
    result.exit_code = WIFEXITED(*status) ? WEXITSTATUS(*status) : -1;
  } else {
    result.failure = flooded() ? fmt::format("printed over {} MiB", max_output_bytes >> 20U)
                               : fmt::format("hung: no end within {:g} s", time_limit.count());
    // A process stuck in the GPU driver survives SIGKILL, and must not hang the run as well.
    auto const last_s = monotonic_s() + 10;
    wait_for(child, [&] { return monotonic_s() > last_s; });
  }
  result.output = output.contents();
  result.errors = errors.contents();
  return result;
}

}  // namespace perflane
