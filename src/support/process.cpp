#include "support/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include <fmt/format.h>

#include "support/clock.hpp"
#include "support/interruption.hpp"
#include "support/secrets.hpp"
#include "support/subreaper.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr int exit_cannot_start = 127;
/// A secret that no child inherits. The one that needs it gets it on its standard input.
constexpr std::string_view withheld_variable = "PERFLANE_WEBHOOK_URL";

/// Texts as exec takes them.
class text_array {
 public:
  explicit text_array(std::vector<std::string> texts)
      : texts_{std::move(texts)}, pointers_(texts_.size() + 1, nullptr) {
    std::ranges::transform(texts_, pointers_.begin(), [](auto& text) { return text.data(); });
  }

  [[nodiscard]] char* const* get() const noexcept { return pointers_.data(); }

 private:
  std::vector<std::string> texts_;
  std::vector<char*> pointers_;
};

std::vector<std::string> variables_for(process_setting const& setting) {
  std::vector<std::string> entries;
  for (auto* const* entry = ::environ; *entry != nullptr; ++entry) {
    std::string text{*entry};
    if (auto const name = text.substr(0, text.find('='));
        !setting.variables.contains(name) && name != withheld_variable) {
      entries.push_back(std::move(text));
    }
  }
  for (auto const& [name, value] : setting.variables) {
    if (value) {
      entries.push_back(fmt::format("{}={}", name, *value));
    }
  }
  return entries;
}

/// All that a child needs, made before the fork.
struct launch {
  text_array arguments;
  text_array variables;
  std::string folder;
  echo shown;
  memory_file input;
  memory_file output{};
  memory_file errors{};
  subreaper_report report{};
  pid_t parent = ::getpid();
};

/// Runs between fork and exec, where a threaded program may make only async-signal-safe calls.
[[noreturn]] void become(launch const& child, pid_t parent) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() == parent && (child.folder.empty() || ::chdir(child.folder.c_str()) == 0)) {
    ::lseek(child.input.number(), 0, SEEK_SET);
    ::dup2(child.input.number(), STDIN_FILENO);
    ::dup2(child.shown == echo::everything ? STDERR_FILENO : child.output.number(), STDOUT_FILENO);
    ::dup2(child.shown == echo::nothing ? child.errors.number() : STDERR_FILENO, STDERR_FILENO);
    ::execvpe(*child.arguments.get(), child.arguments.get(), child.variables.get());
  }
  ::_exit(exit_cannot_start);
}

/// The child's wait status, or nothing if `give_up` comes true first.
template <typename Predicate>
std::optional<int> wait_for(pid_t child, rusage& used, Predicate give_up) {
  using namespace std::chrono_literals;
  int status = 0;
  for (auto pause = 1ms; ::wait4(child, &status, WNOHANG, &used) != child;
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

std::string memory_file::contents(std::size_t max_bytes) const {
  std::string bytes(std::min(size(), max_bytes), '\0');
  bytes.resize(std::max<ssize_t>(::pread(file_.get(), bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

double cpu_seconds(rusage const& used) {
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

std::string process_result::log(std::size_t max_bytes_of_each) const {
  return tail(without_secrets(output), max_bytes_of_each) +
         tail(without_secrets(errors), max_bytes_of_each);
}

std::string process_result::failure_with_log() const {
  return trimmed(failure + '\n' + quoted_log(log(2000)));
}

process_result run_process(std::vector<std::string> arguments,
                           std::chrono::duration<double> time_limit,
                           process_setting const& setting) {
  launch const planned{.arguments = text_array{std::move(arguments)},
                       .variables = text_array{variables_for(setting)},
                       .folder = setting.folder,
                       .shown = setting.shown,
                       .input = memory_file{setting.input}};
  auto const& output = planned.output;
  auto const& errors = planned.errors;

  // A launcher that ignores SIGCHLD passes that on, and the kernel then discards exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  auto const child = ::fork();
  if (child < 0) {
    throw_errno(fmt::format("cannot start {}", *planned.arguments.get()));
  }
  if (child == 0) {
    become(planned, setting.has_subreaper ? fork_under_subreaper(planned.parent, planned.report)
                                          : planned.parent);
  }
  ::setpgid(child, child);  // Both sides set it, so the group exists whichever runs first.

  auto const deadline_s = monotonic_s() + time_limit.count();
  auto const flooded = [&] { return output.size() + errors.size() > setting.max_output_bytes; };
  auto const interrupted = [&] { return was_interrupted() && !setting.outlasts_interruption; };
  rusage used{};
  auto status = wait_for(child, used,
                         [&] { return monotonic_s() > deadline_s || flooded() || interrupted(); });
  if (!setting.has_subreaper) {
    ::kill(-child, SIGKILL);
  } else if (!status) {
    ::kill(child, subreaper_stop_signal);
  } else if (planned.report->has_ended) {
    status = planned.report->status;
  }

  process_result result;
  if (status) {
    result.wall_s = planned.report->ended_s - planned.report->started_s;
    result.cpu_s = cpu_seconds(used);
    result.failure = describe_ending(*status);
    result.exit_code = WIFEXITED(*status) ? WEXITSTATUS(*status) : -1;
  } else {
    result.failure = flooded() ? fmt::format("printed over {} MiB", setting.max_output_bytes >> 20U)
                               : fmt::format("hung: no end within {:g} s", time_limit.count());
    if (interrupted()) {
      result.failure = "was interrupted";
    }
    // A process stuck in the GPU driver survives SIGKILL, and must not hang the run as well.
    auto const last_s = monotonic_s() + 10;
    wait_for(child, used, [&] { return monotonic_s() > last_s; });
  }
  result.output = output.contents(setting.max_output_bytes);
  result.errors = errors.contents();
  return result;
}

}  // namespace perflane
