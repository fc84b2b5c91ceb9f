#pragma once

#include <functional>
#include <string>

#include "support/file_lock.hpp"

namespace perflane {

/// The lock's file: `PERFLANE_LOCK`, else one path for all users and checkouts of this machine.
[[nodiscard]] fs::path machine_lock_path();

/// Throws input_error if the lock could not be opened. It neither takes the lock nor waits for it.
void check_lock_path(fs::path const& file);

/// Keeps timed work from overlapping.
class machine_lock {
 public:
  /// Blocks until the lock is free, calling `on_wait` first if it is not.
  machine_lock(fs::path const& file, std::function<void()> const& on_wait);

 private:
  file_lock held_;
};

/// Takes the lock at machine_lock_path(), and tells `notify` if it has to wait.
[[nodiscard]] machine_lock lock_machine(std::function<void(std::string const&)> const& notify);

}  // namespace perflane
