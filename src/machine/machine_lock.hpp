#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/file_lock.hpp"

namespace perflane {

/// The lock's file: `PERFLANE_LOCK`, else one path for all users and checkouts of this machine.
[[nodiscard]] fs::path machine_lock_path();

/// Throws input_error if the lock could not be opened. It neither takes the lock nor waits for it.
void check_lock_path(fs::path const& file);

/// Keeps timed work from overlapping. It locks the file, and also claims the file's name in the
/// folders above it, so that it still holds when a cleaner of /tmp removes the file.
class machine_lock {
 public:
  /// Blocks until the lock is free, and first tells `notify` who holds it if it is not. A signal
  /// that is caught ends the wait with std::system_error.
  machine_lock(fs::path const& file, std::function<void(std::string const&)> const& notify);

 private:
  std::optional<file_lock> held_;
  std::vector<descriptor> claimed_folders_;  ///< Given up first, so the next holder need not wait.
};

/// Takes the lock at machine_lock_path(), and tells `notify` if it has to wait.
[[nodiscard]] machine_lock lock_machine(std::function<void(std::string const&)> const& notify);

}  // namespace perflane
