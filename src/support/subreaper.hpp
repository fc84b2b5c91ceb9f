#pragma once

// A subreaper is a process that stands between us and a program that we did not write. The kernel
// hands it every descendant that loses its parent, so none gets away by leaving its process group
// or session.

#include <sys/types.h>

#include <csignal>

namespace perflane {

/// What a subreaper tells the process that started it, through memory that they share.
class subreaper_report {
 public:
  struct facts {
    double started_s = 0.0;
    double ended_s = 0.0;
    int status = 0;  ///< The program's wait status, once `has_ended`.
    bool has_ended = false;
  };

  subreaper_report();
  subreaper_report(subreaper_report const&) = delete;
  subreaper_report& operator=(subreaper_report const&) = delete;
  ~subreaper_report();

  [[nodiscard]] facts* operator->() const noexcept { return shared_; }

 private:
  facts* shared_;
};

/// Asks a subreaper to end its program. It gets this too when the process that started it dies.
inline constexpr int subreaper_stop_signal = SIGTERM;

/// Turns a process fresh from a fork of `parent` into a subreaper, which forks again. Returns only
/// in that second child, which is to exec the program; the result is the subreaper's id. The
/// subreaper exits once the program and all that it started are gone.
[[nodiscard]] pid_t fork_under_subreaper(pid_t parent, subreaper_report const& report);

}  // namespace perflane
