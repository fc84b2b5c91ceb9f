#include "support/atomic_file.hpp"

#include <fcntl.h>

#include <cstdio>
#include <random>

#include <fmt/format.h>

namespace perflane {

atomic_file::atomic_file(fs::path const& file, std::string_view bytes, flush when) {
  fs::create_directories(file.parent_path());
  thread_local std::random_device random;
  path_ = file.parent_path() / fmt::format(".draft-{:08x}{:08x}", random(), random());
  descriptor const target{::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
  if (!target.is_open()) {
    throw_errno("cannot write in " + file.parent_path().string());
  }
  try {
    write_all(target, bytes, file.string());
    if (when == flush::now && ::fsync(target.get()) != 0) {
      throw_errno("cannot write " + file.string());
    }
  } catch (...) {
    ::unlink(path_.c_str());
    throw;
  }
}

atomic_file::~atomic_file() { ::unlink(path_.c_str()); }

bool atomic_file::publish_as(fs::path const& file) const {
  // NFS has links but no RENAME_NOREPLACE, and exFAT the reverse.
  if (::link(path_.c_str(), file.c_str()) == 0 ||
      (errno != EEXIST &&
       ::renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, file.c_str(), RENAME_NOREPLACE) == 0)) {
    return true;
  }
  if (errno != EEXIST) {
    throw_errno("cannot create " + file.string());
  }
  return false;
}

void atomic_file::replace(fs::path const& file) const { fs::rename(path_, file); }

void flush_disk_of(fs::path const& folder) {
  descriptor const opened{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!opened.is_open() || ::syncfs(opened.get()) != 0) {
    throw_errno("cannot write in " + folder.string());
  }
}

}  // namespace perflane
