// The subreaper is a fork of a threaded program that never execs, so nothing here may allocate.

#include "support/subreaper.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <charconv>
#include <cstddef>
#include <cstring>
#include <new>
#include <string_view>

#include "support/clock.hpp"
#include "support/files.hpp"

namespace perflane {
namespace {

/// For a program to pass SIGTERM on, as `docker run` and `mpirun` do.
constexpr double subreaper_grace_s = 2.0;
/// A process that is stuck in the GPU driver survives SIGKILL.
constexpr double subreaper_patience_s = 5.0;

pid_t leading_id(std::string_view text) {
  pid_t id = 0;
  std::from_chars(text.data(), text.data() + text.size(), id);
  return id;
}

pid_t parent_of(descriptor const& processes, char const* name) {
  descriptor const folder{::openat(processes.get(), name, O_RDONLY | O_DIRECTORY)};
  descriptor const file{::openat(folder.get(), "stat", O_RDONLY)};
  std::array<char, 256> bytes{};
  auto const count = ::read(file.get(), bytes.data(), bytes.size());
  // "12 (any name) S 7 ...", where 7 is the parent.
  std::string_view const line{bytes.data(), count < 0 ? 0 : static_cast<std::size_t>(count)};
  auto const name_end = line.rfind(") ");
  return name_end != std::string_view::npos && name_end + 4 < line.size()
             ? leading_id(line.substr(name_end + 4))
             : 0;
}

/// Only our own children, whose ids cannot pass to another process before we reap them.
void kill_own_children() {
  descriptor const processes{::open("/proc", O_RDONLY | O_DIRECTORY)};
  std::array<char, 8192> entries{};
  ssize_t size = 0;
  while ((size = ::getdents64(processes.get(), entries.data(), entries.size())) > 0) {
    decltype(dirent64::d_reclen) length = 0;
    for (auto const* entry = entries.data(); entry < entries.data() + size; entry += length) {
      std::memcpy(&length, entry + offsetof(dirent64, d_reclen), sizeof length);
      auto const* const name = entry + offsetof(dirent64, d_name);
      if (auto const id = leading_id(name); id > 0 && parent_of(processes, name) == ::getpid()) {
        ::kill(id, SIGKILL);
      }
    }
  }
}

/// Reaps all that have ended. False once there is no child at all.
bool reap_ended(pid_t program, subreaper_report const& report) {
  int status = 0;
  pid_t ended = 0;
  while ((ended = ::waitpid(-1, &status, WNOHANG)) > 0) {
    if (ended == program && !report->has_ended) {
      report->ended_s = monotonic_s();
      report->status = status;
      report->has_ended = true;
    }
  }
  return ended == 0;
}

[[noreturn]] void keep_program(pid_t program, sigset_t const& awaited,
                               subreaper_report const& report) {
  while (!report->has_ended && ::sigwaitinfo(&awaited, nullptr) != subreaper_stop_signal) {
    reap_ended(program, report);
  }
  constexpr timespec pause{.tv_sec = 0, .tv_nsec = 10'000'000};
  if (!report->has_ended) {
    ::kill(-program, SIGTERM);
    for (auto const last_s = monotonic_s() + subreaper_grace_s;
         !report->has_ended && monotonic_s() < last_s; reap_ended(program, report)) {
      ::sigtimedwait(&awaited, nullptr, &pause);
    }
  }
  ::kill(-program, SIGKILL);
  // Each generation that dies leaves us the next.
  for (auto const last_s = monotonic_s() + subreaper_patience_s;
       reap_ended(program, report) && monotonic_s() < last_s;) {
    kill_own_children();
    ::sigtimedwait(&awaited, nullptr, &pause);
  }
  ::_exit(0);
}

subreaper_report::facts* new_shared_facts() {
  auto* const memory = ::mmap(nullptr, sizeof(subreaper_report::facts), PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw_errno("cannot share memory with a child");
  }
  return new (memory) subreaper_report::facts{};
}

}  // namespace

subreaper_report::subreaper_report() : shared_{new_shared_facts()} {}

subreaper_report::~subreaper_report() { ::munmap(shared_, sizeof(facts)); }

pid_t fork_under_subreaper(pid_t parent, subreaper_report const& report) {
  // With all blocked, a signal to a whole job cannot end the subreaper before its work is done.
  sigset_t all{};
  sigset_t before{};
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  ::setpgid(0, 0);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::prctl(PR_SET_PDEATHSIG, subreaper_stop_signal);

  auto const subreaper = ::getpid();
  auto const program = ::getppid() == parent ? ::fork() : -1;
  if (program < 0) {
    ::_exit(1);
  }
  if (program == 0) {
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    report->started_s = monotonic_s();
    return subreaper;
  }
  ::setpgid(program, program);
  sigset_t awaited{};
  ::sigemptyset(&awaited);
  ::sigaddset(&awaited, SIGCHLD);
  ::sigaddset(&awaited, subreaper_stop_signal);
  keep_program(program, awaited, report);
}

}  // namespace perflane
