#pragma once

#include <functional>

#include "support/files.hpp"

namespace perflane {

/// Opens or makes a file that every user can lock. Throws std::system_error.
descriptor open_lock_file(fs::path const& file);

/// Keeps other processes out. The kernel frees the lock when its holder dies, so it is never stale.
class file_lock {
 public:
  /// Blocks until the lock is free, calling `on_wait` first if it is not.
  explicit file_lock(descriptor file, std::function<void()> const& on_wait = {});

 private:
  descriptor file_;
};

}  // namespace perflane
