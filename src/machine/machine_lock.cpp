#include "machine/machine_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <fmt/format.h>

#include "support/environment.hpp"
#include "support/error.hpp"

namespace perflane {
namespace {

descriptor open_shared(fs::path const& file) {
  std::error_code reported_below;
  fs::create_directories(file.parent_path(), reported_below);
  descriptor created{::open(file.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
  if (created.is_open()) {
    ::fchmod(created.get(), 0666);  // Whatever the umask, other users must be able to wait on it.
    return created;
  }
  // Linux refuses O_CREAT on another user's file in /tmp. NFS needs write access to lock.
  for (int const access : {O_RDWR, O_RDONLY}) {
    if (errno == EEXIST || (errno == EACCES && fs::exists(file, reported_below))) {
      if (descriptor opened{::open(file.c_str(), access | O_CLOEXEC)}; opened.is_open()) {
        return opened;
      }
    }
  }
  throw input_error{fmt::format("cannot open the lock {}: {}; set PERFLANE_LOCK to a file's path",
                                file.string(), std::generic_category().message(errno))};
}

}  // namespace

fs::path machine_lock_path() {
  // Not TMPDIR, which differs between users and CI jobs.
  auto const chosen = environment("PERFLANE_LOCK");
  return chosen.empty() ? "/tmp/perflane.lock" : chosen;
}

void check_lock_path(fs::path const& file) { open_shared(file); }

machine_lock::machine_lock(fs::path const& file, std::function<void()> const& on_wait)
    : file_{open_shared(file)} {
  if (::flock(file_.get(), LOCK_EX | LOCK_NB) == 0) {
    return;
  }
  on_wait();
  if (::flock(file_.get(), LOCK_EX) != 0) {
    throw_errno("cannot lock " + file.string());
  }
}

}  // namespace perflane
