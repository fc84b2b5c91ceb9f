#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace perflane {

/// Owns a file descriptor.
class descriptor {
 public:
  explicit descriptor(int number = -1) noexcept : number_{number} {}
  descriptor(descriptor const&) = delete;
  descriptor& operator=(descriptor const&) = delete;
  descriptor(descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor() {
    if (is_open()) {
      ::close(number_);
    }
  }

  [[nodiscard]] int get() const noexcept { return number_; }
  [[nodiscard]] bool is_open() const noexcept { return number_ >= 0; }

 private:
  int number_;
};

/// Throws for the system call that just failed.
[[noreturn]] inline void throw_errno(std::string const& what) {
  throw std::system_error{errno, std::generic_category(), what};
}

namespace fs = std::filesystem;

/// Throws input_error when the file cannot be read or is longer than `max_bytes`.
[[nodiscard]] std::string read_file(fs::path const& file, std::size_t max_bytes);

/// A small file of /proc or /sys, trimmed; empty when it is not there.
[[nodiscard]] std::string read_system_file(fs::path const& file);

void write_all(descriptor const& target, std::string_view bytes, std::string const& name);

/// Makes `file` appear whole or not at all, even if the process is killed or the disk fills.
/// Returns false, and changes nothing, when it exists.
[[nodiscard]] bool create_atomically(fs::path const& file, std::string_view bytes);

/// Writes a file that the user asked for, in place of any that is there. A reader, such as a web
/// server or a metrics collector, sees the old one or the new. Throws input_error.
void write_output(fs::path const& file, std::string_view bytes);

/// The files at any depth that have one of these extensions in any letter case, sorted, leaving out
/// all that lies under a dot-name. Linked folders are entered, each once.
[[nodiscard]] std::vector<fs::path> find_files(fs::path const& folder,
                                               std::set<std::string> const& extensions);

[[nodiscard]] inline std::vector<fs::path> find_json_files(fs::path const& folder) {
  return find_files(folder, {".json"});
}

/// The folder above the running program's own: bin/.., in a build folder or an installed tree.
[[nodiscard]] fs::path install_root();

/// A new folder under TMPDIR, removed with all that it holds.
class temporary_folder {
 public:
  temporary_folder() : path_{fs::absolute(fs::temp_directory_path()) / "perflane-XXXXXX"} {
    if (::mkdtemp(path_.data()) == nullptr) {
      throw_errno("cannot make " + path_);
    }
  }
  temporary_folder(temporary_folder const&) = delete;
  temporary_folder& operator=(temporary_folder const&) = delete;
  ~temporary_folder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] fs::path path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace perflane
