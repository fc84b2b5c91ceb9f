#include "machine/machine_lock.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/interruption.hpp"
#include "support/json_text.hpp"

namespace perflane {
namespace {

descriptor open_shared(fs::path const& file) {
  try {
    return open_lock_file(file);
  } catch (std::system_error const& error) {
    throw input_error{fmt::format("{}; set PERFLANE_LOCK to a file's path", error.what())};
  }
}

/// Linux has no higher process id than 2 to this power.
constexpr int pid_bits = 22;
constexpr useconds_t pause_between_looks_us = 50'000;

/// A folder above the lock's file, and the range of its bytes that stands for that file. A holder
/// locks the byte of its process id there. A folder takes only shared locks, so a claim holds if
/// nobody else is found in the range after it is made.
struct claim {
  descriptor folder;
  off_t start = 0;

  void set(short type) const {
    struct flock byte {
      .l_type = type, .l_whence = SEEK_SET, .l_start = start + ::getpid(), .l_len = 1
    };
    ::fcntl(folder.get(), F_OFD_SETLK, &byte);
  }

  [[nodiscard]] std::optional<pid_t> rival() const {
    struct flock range {
      .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = off_t{1} << pid_bits
    };
    bool const is_taken =
        ::fcntl(folder.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
    return is_taken ? std::optional{static_cast<pid_t>(range.l_start - start)} : std::nullopt;
  }
};

/// Whether a path is a mount point, or the kernel cannot tell.
bool may_be_mount_point(fs::path const& path) {
  struct statx about {};
  return ::statx(AT_FDCWD, path.c_str(), 0, 0, &about) != 0 ||
         (about.stx_attributes_mask & ~about.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0;
}

/// A claim for each folder up to the mount point, which nobody can remove. Above that, the same
/// path may lead to another file in another container.
std::vector<claim> claims_for(fs::path const& file) {
  std::error_code unreachable;
  auto const path = fs::weakly_canonical(fs::absolute(file), unreachable);
  std::vector<claim> claims;
  for (auto folder = path; folder.has_relative_path();) {
    folder = folder.parent_path();
    auto const hash = sha256_hex(path.lexically_relative(folder).string()).substr(0, 10);
    claims.push_back({descriptor{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)},
                      std::stoll(hash, nullptr, 16) << pid_bits});
    if (may_be_mount_point(folder)) {
      break;
    }
  }
  return claims;
}

/// Makes all the claims, or else none and gives the process that has one.
std::optional<pid_t> try_to_claim(std::vector<claim> const& claims) {
  std::optional<pid_t> rival;
  for (auto const& each : claims) {
    each.set(F_RDLCK);
    rival = rival ? rival : each.rival();
  }
  if (rival) {
    std::ranges::for_each(claims, [](claim const& each) { each.set(F_UNLCK); });
  }
  return rival;
}

/// The process that has locked the file, if the kernel shows it to this one.
std::optional<pid_t> holder_of(fs::path const& file) {
  struct stat about {};
  ::stat(file.c_str(), &about);
  auto const inode = fmt::format(":{}", about.st_ino);
  auto const device = fmt::format("{:02x}:{:02x}", major(about.st_dev), minor(about.st_dev));
  std::optional<pid_t> holder;
  for (auto const& line : split(read_system_file("/proc/locks"), '\n')) {
    // "1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE 0 EOF"; a waiter's line has one more word.
    auto const words = split(line, ' ');
    // On btrfs and overlayfs, stat gives another device than this list does.
    if (words.size() > 5 && words[1] == "FLOCK" && words[5].ends_with(inode) &&
        (!holder || words[5].starts_with(device))) {
      holder = std::stoi(words[4]);
    }
  }
  return holder;
}

/// Words such as "pid 4242 (perflane, user ada)". Its arguments are left out, as they may be
/// secret.
std::string holder_in_words(std::optional<pid_t> pid) {
  if (!(pid > 0)) {
    return "a process of another container or machine";
  }
  auto const folder = fmt::format("/proc/{}", *pid);
  struct stat about {};
  if (::stat(folder.c_str(), &about) != 0) {
    return fmt::format("pid {}", *pid);
  }
  auto const* const account =
      ::getpwuid(about.st_uid);  // NOLINT(concurrency-mt-unsafe): one caller.
  return fmt::format("pid {} ({}, user {})", *pid, one_line(read_system_file(folder + "/comm")),
                     account == nullptr ? std::to_string(about.st_uid) : account->pw_name);
}

}  // namespace

fs::path machine_lock_path() {
  // Not TMPDIR, which differs between users and CI jobs.
  auto const chosen = environment("PERFLANE_LOCK");
  return chosen.empty() ? "/tmp/perflane.lock" : chosen;
}

void check_lock_path(fs::path const& file) { open_shared(file); }

machine_lock::machine_lock(fs::path const& file,
                           std::function<void(std::string const&)> const& notify) {
  bool has_told = false;
  auto const tell_of = [&](std::optional<pid_t> holder) {
    if (!std::exchange(has_told, true)) {
      notify(fmt::format("waiting for another timed run, which holds {}: {}", file.string(),
                         holder_in_words(holder)));
    }
  };
  held_.emplace(open_shared(file), [&] { tell_of(holder_of(file)); });
  auto claims = claims_for(file);
  while (auto const rival = try_to_claim(claims)) {
    tell_of(rival);
    if (::usleep(pause_between_looks_us) != 0 || was_interrupted()) {
      throw std::system_error{std::make_error_code(std::errc::interrupted), "cannot take a lock"};
    }
  }
  for (auto& each : claims) {
    claimed_folders_.push_back(std::move(each.folder));
  }
}

machine_lock lock_machine(std::function<void(std::string const&)> const& notify) {
  return {machine_lock_path(), notify};
}

}  // namespace perflane
