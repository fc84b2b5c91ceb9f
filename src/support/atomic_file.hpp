#pragma once

#include <string_view>

#include "support/files.hpp"

namespace perflane {

/// Writes a file atomically: to a hidden temporary file, then under its name, so that it appears
/// whole or not at all. Methods throw std::system_error.
class atomic_file {
 public:
  /// `later` is for many files at once: the caller runs flush_disk_of before it publishes them.
  enum class flush { now, later };

  atomic_file(fs::path const& file, std::string_view bytes, flush when = flush::now);
  atomic_file(atomic_file const&) = delete;
  atomic_file& operator=(atomic_file const&) = delete;
  ~atomic_file();

  /// False, with nothing changed, if the name is taken.
  [[nodiscard]] bool publish_as(fs::path const& file) const;
  void replace(fs::path const& file) const;

 private:
  fs::path path_;
};

/// Waits until all that was written to the folder's file system is on the disk.
void flush_disk_of(fs::path const& folder);

}  // namespace perflane
