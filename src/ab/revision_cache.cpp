#include "ab/revision_cache.hpp"

#include <sys/file.h>

#include <chrono>
#include <map>

#include "support/cache_folder.hpp"
#include "support/error.hpp"
#include "support/file_lock.hpp"
#include "support/interruption.hpp"

namespace perflane {
namespace {

/// Held while a revision is taken into use or removed.
file_lock lock_cache(fs::path const& revision) {
  return file_lock{open_lock_file(revision.parent_path() / ".lock")};
}

std::uintmax_t bytes_in(fs::path const& folder) {
  std::uintmax_t bytes = 0;
  std::error_code changing;
  for (fs::recursive_directory_iterator entry{folder, changing}, end; entry != end;
       entry.increment(changing)) {
    auto const size = entry->is_symlink(changing) ? 0 : entry->file_size(changing);
    bytes += changing ? 0 : size;
  }
  return bytes;
}

}  // namespace

cached_revision::cached_revision(std::string const& name,
                                 std::function<void(fs::path const&)> const& fill)
    : folder_{fs::weakly_canonical(cache_folder()) / "revisions" / name} {
  {
    auto const held = lock_cache(folder_);
    in_use_ = open_lock_file(folder_ / "in-use");
    ::flock(in_use_.get(), LOCK_SH);
    fs::last_write_time(folder_ / "in-use", fs::file_time_type::clock::now());
  }
  file_lock const writing{open_lock_file(folder_ / "writing")};
  if (!fs::exists(folder_ / "filled")) {
    fs::remove(folder_ / "built");
    fs::remove_all(root());
    fill(root());
    write_output(folder_ / "filled", "");
    trim();
  }
}

void cached_revision::build_once(std::function<void()> const& build) const {
  file_lock const writing{open_lock_file(folder_ / "writing")};
  auto const mark = folder_ / "built";
  if (!fs::exists(mark) ||
      fs::file_time_type::clock::now() - fs::last_write_time(mark) > std::chrono::hours{1}) {
    // A build that is killed may leave half a program, which the next would take for whole.
    fs::remove(folder_ / "filled");
    try {
      build();
    } catch (input_error const&) {
      if (!was_interrupted()) {
        write_output(folder_ / "filled", "");
      }
      throw;
    }
    write_output(folder_ / "filled", "");
    write_output(mark, "");
    trim();
  }
}

void cached_revision::trim() const {
  auto const held = lock_cache(folder_);
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  for (auto const& entry : fs::directory_iterator{folder_.parent_path()}) {
    if (auto const mark = entry.path() / "in-use"; entry.is_directory() && fs::exists(mark)) {
      newest_first.emplace(fs::last_write_time(mark), entry.path());
    }
  }
  std::size_t count = 0;
  std::uintmax_t bytes = 0;
  for (auto const& [used, folder] : newest_first) {
    bytes += bytes_in(folder);
    if ((++count > most_cached_revisions || bytes > most_cached_bytes) &&
        ::flock(open_lock_file(folder / "in-use").get(), LOCK_EX | LOCK_NB) == 0) {
      // The marks go first, so that what a kill leaves behind is not taken for whole.
      std::error_code tried_again_later;
      for (auto const* const part : {"built", "filled", "source", ""}) {
        fs::remove_all(folder / part, tried_again_later);
      }
    }
  }
}

}  // namespace perflane
