#include "workloads/storage/scratch_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace perflane::bench::storage {
namespace {

std::size_t page_bytes() { return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)); }

descriptor open_unnamed(fs::path const& folder) {
  descriptor file{::open(folder.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600)};
  if (file.is_open()) {
    return file;
  }
  // NFS and some others lack O_TMPFILE. There the file has a name for a moment, while still empty.
  auto path = (folder / ".perflane-XXXXXX").string();
  file = descriptor{::mkostemp(path.data(), O_CLOEXEC)};
  if (!file.is_open() || ::unlink(path.c_str()) != 0) {
    throw_errno("cannot make a file in " + folder.string());
  }
  return file;
}

}  // namespace

scratch_file::scratch_file(fs::path const& folder, bool direct)
    : file_{open_unnamed(folder)}, name_{"the scratch file in " + folder.string()} {
  if (direct && ::fcntl(number(), F_SETFL, O_DIRECT) != 0) {
    throw_errno("the file system of " + folder.string() + " refuses O_DIRECT");
  }
}

void scratch_file::allocate(std::uint64_t bytes) const {
  auto const size = static_cast<off_t>(bytes);
  if (::fallocate(number(), 0, 0, size) != 0 &&
      (errno != EOPNOTSUPP || ::ftruncate(number(), size) != 0)) {
    throw_errno("cannot allocate " + name_);
  }
}

void scratch_file::empty() const {
  if (::ftruncate(number(), 0) != 0) {
    throw_errno("cannot empty " + name_);
  }
  sync();
}

void scratch_file::sync() const {
  if (::fsync(number()) != 0) {
    throw_errno("cannot sync " + name_);
  }
}

void scratch_file::evict() const {
  sync();  // Dirty pages would stay.
  advise(POSIX_FADV_DONTNEED);
}

void scratch_file::advise(int advice) const { ::posix_fadvise(number(), 0, 0, advice); }

bool scratch_file::is_cached() const {
  auto const bytes = static_cast<std::size_t>(std::max<off_t>(::lseek(number(), 0, SEEK_END), 0));
  std::vector<unsigned char> pages((bytes + page_bytes() - 1) / page_bytes());
  void* const mapped = ::mmap(nullptr, bytes, PROT_READ, MAP_SHARED, number(), 0);
  if (mapped == MAP_FAILED) {
    return false;  // A file system that cannot map a file keeps none of its pages.
  }
  ::mincore(mapped, bytes, pages.data());
  ::munmap(mapped, bytes);
  auto const held = std::ranges::count_if(pages, [](unsigned page) { return (page & 1U) != 0; });
  return 100 * held > std::ssize(pages);
}

}  // namespace perflane::bench::storage
